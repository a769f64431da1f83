//! Whisper's encoder and decoder: written as ONNX graphs, and run.

use std::path::Path;

use anyhow::{Context, Result};
use ort::{
    session::{Session, SessionInputValue, SessionOutputs},
    value::{DynValue, Tensor},
};
use serde::Deserialize;

use super::mel::FRAMES;
use crate::inference::onnx::{Attribute, Checkpoint, Element, Graph, Runtime, Wire, cores};

const ENCODER: &str = "encoder.onnx";
const DECODER: &str = "decoder.onnx";
const EPSILON: f32 = 1e-5;

/// The fields of `config.json` that the graphs depend on.
#[derive(Clone, Copy, Deserialize)]
pub struct Shape {
    pub num_mel_bins: usize,
    d_model: i64,
    encoder_layers: usize,
    encoder_attention_heads: i64,
    decoder_layers: usize,
    decoder_attention_heads: i64,
}

impl Shape {
    fn read(folder: &Path) -> Result<Self> {
        serde_json::from_slice(&std::fs::read(folder.join("config.json"))?)
            .context("config.json is not a Whisper model's")
    }

    /// `[batch, heads, positions, features]`, as attention wants its keys and values.
    fn by_head(self, positions: i64) -> [i64; 4] {
        [1, self.decoder_attention_heads, positions, self.d_model / self.decoder_attention_heads]
    }

    /// The names of each decoder layer's keys and values, for one kind of attention.
    fn caches(self, kind: &str) -> impl Iterator<Item = String> {
        (0..self.decoder_layers).flat_map(move |layer| cache_names(kind, layer))
    }
}

fn cache_names(kind: &str, layer: usize) -> [String; 2] {
    ["k", "v"].map(|part| format!("{kind}_{part}{layer}"))
}

pub fn convert(weights: &Path, folder: &Path) -> Result<()> {
    let (checkpoint, shape) = (Checkpoint::open(weights)?, Shape::read(folder)?);
    encoder(Graph::new(&checkpoint)?, shape)?.save(&folder.join(ENCODER))?;
    decoder(Graph::new(&checkpoint)?, shape)?.save(&folder.join(DECODER))
}

/// From a spectrogram to the keys and values through which each decoder layer hears it.
fn encoder(mut graph: Graph, shape: Shape) -> Result<Graph> {
    let mut x = graph.input("mel", Element::Float);
    for stride in [1, 2] {
        let layer = format!("model.encoder.conv{stride}");
        let (weight, bias) =
            (graph.weight(&format!("{layer}.weight"))?, graph.weight(&format!("{layer}.bias"))?);
        x = graph.op(
            "Conv",
            &[&x, &weight, &bias],
            vec![Attribute::ints("pads", &[1, 1]), Attribute::ints("strides", &[stride])],
        );
        x = graph.op("ms.Gelu", &[&x], vec![]);
    }
    x = graph.op("Transpose", &[&x], vec![Attribute::ints("perm", &[0, 2, 1])]);
    let positions = graph.weight("model.encoder.embed_positions.weight")?;
    x = graph.add(&x, &positions);
    for layer in (0..shape.encoder_layers).map(|n| format!("model.encoder.layers.{n}")) {
        let [q, k, v] = projections(&mut graph, &x, &layer)?;
        let attended = graph.op(
            "ms.MultiHeadAttention",
            &[&q, &k, &v],
            vec![Attribute::int("num_heads", shape.encoder_attention_heads)],
        );
        x = add_back(&mut graph, &x, &attended, &format!("{layer}.self_attn.out_proj"))?;
        x = feed_forward(&mut graph, &x, &layer)?;
    }
    x = graph.layer_norm(&x, "model.encoder.layer_norm", EPSILON)?;
    for n in 0..shape.decoder_layers {
        for (part, name) in ["k", "v"].into_iter().zip(cache_names("sound", n)) {
            let projected =
                graph.linear(&x, &format!("model.decoder.layers.{n}.encoder_attn.{part}_proj"))?;
            let split = graph.reshape(&projected, &[0, 0, shape.decoder_attention_heads, -1]);
            let by_head =
                graph.op("Transpose", &[&split], vec![Attribute::ints("perm", &[0, 2, 1, 3])]);
            graph.output(&name, &by_head);
        }
    }
    Ok(graph)
}

/// From new tokens, and the cache of those before, to the scores of the next.
fn decoder(mut graph: Graph, shape: Shape) -> Result<Graph> {
    let heads = || Attribute::int("num_heads", shape.decoder_attention_heads);
    let (tokens, positions) =
        (graph.input("tokens", Element::Long), graph.input("positions", Element::Long));
    let meanings = graph.embedding(&tokens, "model.decoder.embed_tokens")?;
    let places = graph.weight("model.decoder.embed_positions.weight")?;
    let places = graph.op("Gather", &[&places, &positions], vec![]);
    let mut x = graph.add(&meanings, &places);
    for n in 0..shape.decoder_layers {
        let layer = format!("model.decoder.layers.{n}");
        let [past_k, past_v] =
            cache_names("past", n).map(|name| graph.input(&name, Element::Float));
        let [q, k, v] = projections(&mut graph, &x, &layer)?;
        let inputs = [&q, &k, &v, "", "", "", &past_k, &past_v];
        let [attended, present @ ..] = graph.node::<3>(
            "ms.MultiHeadAttention",
            &inputs,
            vec![heads(), Attribute::int("unidirectional", 1)],
        );
        for (name, cache) in cache_names("present", n).iter().zip(&present) {
            graph.output(name, cache);
        }
        x = add_back(&mut graph, &x, &attended, &format!("{layer}.self_attn.out_proj"))?;

        let [sound_k, sound_v] =
            cache_names("sound", n).map(|name| graph.input(&name, Element::Float));
        let normal = graph.layer_norm(&x, &format!("{layer}.encoder_attn_layer_norm"), EPSILON)?;
        let q = graph.linear(&normal, &format!("{layer}.encoder_attn.q_proj"))?;
        let heard = graph.op("ms.MultiHeadAttention", &[&q, &sound_k, &sound_v], vec![heads()]);
        x = add_back(&mut graph, &x, &heard, &format!("{layer}.encoder_attn.out_proj"))?;
        x = feed_forward(&mut graph, &x, &layer)?;
    }
    let last = graph.longs(&[-1]);
    x = graph.op("Gather", &[&x, &last], vec![Attribute::int("axis", 1)]);
    x = graph.layer_norm(&x, "model.decoder.layer_norm", EPSILON)?;
    let scores = graph.linear(&x, "model.decoder.embed_tokens")?;
    graph.output("scores", &scores);
    Ok(graph)
}

fn projections(graph: &mut Graph, x: &str, layer: &str) -> Result<[Wire; 3]> {
    let normal = graph.layer_norm(x, &format!("{layer}.self_attn_layer_norm"), EPSILON)?;
    let mut project = |part: &str| graph.linear(&normal, &format!("{layer}.self_attn.{part}_proj"));
    Ok([project("q")?, project("k")?, project("v")?])
}

fn feed_forward(graph: &mut Graph, x: &str, layer: &str) -> Result<Wire> {
    let normal = graph.layer_norm(x, &format!("{layer}.final_layer_norm"), EPSILON)?;
    let wide = graph.linear(&normal, &format!("{layer}.fc1"))?;
    let active = graph.op("ms.Gelu", &[&wide], vec![]);
    add_back(graph, x, &active, &format!("{layer}.fc2"))
}

/// Projects a sublayer's result and adds it to the stream that it read.
fn add_back(graph: &mut Graph, x: &str, result: &str, projection: &str) -> Result<Wire> {
    let projected = graph.linear(result, projection)?;
    Ok(graph.add(x, &projected))
}

pub struct Network {
    pub shape: Shape,
    encoder: Session,
    decoder: Session,
}

/// One window, as the decoder hears it.
pub struct Sound(Vec<DynValue>);

impl Network {
    pub fn open(runtime: &Runtime, folder: &Path) -> Result<Self> {
        Ok(Self {
            shape: Shape::read(folder)?,
            encoder: runtime.open(&folder.join(ENCODER), cores())?,
            decoder: runtime.open(&folder.join(DECODER), cores())?,
        })
    }

    pub fn encode(&mut self, mel: Vec<f32>) -> Result<Sound> {
        let mel = Tensor::from_array(([1, self.shape.num_mel_bins, FRAMES], mel))?;
        Ok(Sound(take(&mut self.encoder.run(ort::inputs![mel])?, self.shape.caches("sound"))?))
    }

    pub fn decoder<'a>(&'a mut self, sound: &'a Sound) -> Result<Decoder<'a>> {
        let empty =
            |_| Ok(Tensor::from_array((self.shape.by_head(0), Vec::<f32>::new()))?.into_dyn());
        let past = self.shape.caches("past").map(empty).collect::<Result<_>>()?;
        Ok(Decoder { network: self, sound, past, position: 0 })
    }
}

/// One pass over a window, which remembers the tokens that it was fed.
pub struct Decoder<'a> {
    network: &'a mut Network,
    sound: &'a Sound,
    past: Vec<DynValue>,
    position: i64,
}

impl Decoder<'_> {
    /// The score of each token that could come next.
    pub fn feed(&mut self, tokens: &[u32]) -> Result<Vec<f32>> {
        let shape = self.network.shape;
        let row = |values: Vec<i64>| Tensor::from_array(([1, tokens.len()], values));
        let mut inputs: Vec<(String, SessionInputValue)> = vec![
            ("tokens".into(), row(tokens.iter().copied().map(i64::from).collect())?.into()),
            ("positions".into(), row((self.position..).take(tokens.len()).collect())?.into()),
        ];
        inputs.extend(shape.caches("sound").zip(self.sound.0.iter().map(Into::into)));
        inputs.extend(shape.caches("past").zip(self.past.drain(..).map(Into::into)));
        let mut outputs = self.network.decoder.run(inputs)?;
        self.past = take(&mut outputs, shape.caches("present"))?;
        self.position += tokens.len() as i64;
        Ok(outputs["scores"].try_extract_tensor::<f32>()?.1.to_vec())
    }
}

fn take(
    outputs: &mut SessionOutputs,
    names: impl Iterator<Item = String>,
) -> Result<Vec<DynValue>> {
    names
        .map(|name| {
            outputs.remove(&name).with_context(|| format!("the graph has no output {name}"))
        })
        .collect()
}
