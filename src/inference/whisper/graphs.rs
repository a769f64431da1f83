//! Writes Whisper's encoder and decoder as ONNX graphs.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::attention::{self, HEAD};
use crate::inference::onnx::{Attribute, Checkpoint, Element, Graph, Precision, Wire};

pub const ENCODER: &str = "encoder.onnx";
pub const DECODER: &str = "decoder.onnx";
const EPSILON: f32 = 1e-5;

/// The fields of `config.json` that the graphs depend on.
#[derive(Clone, Copy, Deserialize)]
pub struct Shape {
    pub num_mel_bins: usize,
    d_model: usize,
    encoder_layers: usize,
    encoder_attention_heads: i64,
    pub decoder_layers: usize,
    pub decoder_attention_heads: usize,
}

impl Shape {
    pub fn read(folder: &Path) -> Result<Self> {
        let shape: Self = serde_json::from_slice(&std::fs::read(folder.join("config.json"))?)
            .context("config.json is not a Whisper model's")?;
        ensure!(
            shape.d_model == shape.decoder_attention_heads * HEAD,
            "its heads are not Whisper's"
        );
        Ok(shape)
    }
}

/// The encoder is computed with `precision`.
pub fn write(weights: &Path, folder: &Path, precision: Precision) -> Result<()> {
    let (checkpoint, shape) = (Checkpoint::open(weights)?, Shape::read(folder)?);
    encoder(Graph::new(&checkpoint, precision)?, shape)?.save(&folder.join(ENCODER))?;
    // Being fine, a window's text does not depend on which others are in its batch.
    decoder(Graph::new(&checkpoint, Precision::Fine)?, shape)?.save(&folder.join(DECODER))
}

/// From a spectrogram to the keys and values through which each decoder layer hears it.
fn encoder(mut graph: Graph, shape: Shape) -> Result<Graph> {
    let mut x = graph.input("mel", Element::Float);
    let positions = graph.input("positions", Element::Long);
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
    x = add_positions(&mut graph, &x, &positions, "model.encoder")?;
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
        for part in ["k", "v"] {
            let projected = graph
                .uneven_linear(&x, &format!("model.decoder.layers.{n}.encoder_attn.{part}_proj"))?;
            graph.output(&format!("{part}{n}"), &projected);
        }
    }
    Ok(graph)
}

/// From the new tokens of several passes, end to end, to the scores of what follows the `last` of each.
fn decoder(mut graph: Graph, shape: Shape) -> Result<Graph> {
    let [tokens, positions, last] =
        ["tokens", "positions", "last"].map(|name| graph.input(name, Element::Long));
    let meanings = graph.embedding(&tokens, "model.decoder.embed_tokens")?;
    let mut x = add_positions(&mut graph, &meanings, &positions, "model.decoder")?;
    for n in 0..shape.decoder_layers {
        let layer = format!("model.decoder.layers.{n}");
        let attend = |graph: &mut Graph, inputs: &[&str]| {
            let operator = format!("krawl.{}", attention::OPERATOR);
            graph.op(&operator, inputs, vec![Attribute::int("layer", n as i64)])
        };
        let [q, k, v] = projections(&mut graph, &x, &layer)?;
        let read = attend(&mut graph, &[&q, &k, &v]);
        x = add_back(&mut graph, &x, &read, &format!("{layer}.self_attn.out_proj"))?;

        let normal = graph.layer_norm(&x, &format!("{layer}.encoder_attn_layer_norm"), EPSILON)?;
        let q = graph.linear(&normal, &format!("{layer}.encoder_attn.q_proj"))?;
        let heard = attend(&mut graph, &[&q]);
        x = add_back(&mut graph, &x, &heard, &format!("{layer}.encoder_attn.out_proj"))?;
        x = feed_forward(&mut graph, &x, &layer)?;
    }
    x = graph.op("Gather", &[&x, &last], vec![Attribute::int("axis", 1)]);
    x = graph.layer_norm(&x, "model.decoder.layer_norm", EPSILON)?;
    let scores = graph.linear(&x, "model.decoder.embed_tokens")?;
    graph.output("scores", &scores);
    Ok(graph)
}

fn add_positions(graph: &mut Graph, x: &str, positions: &str, half: &str) -> Result<Wire> {
    let table = graph.weight(&format!("{half}.embed_positions.weight"))?;
    let places = graph.op("Gather", &[&table, positions], vec![]);
    Ok(graph.add(x, &places))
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
    let narrow = graph.uneven_linear(&active, &format!("{layer}.fc2"))?;
    Ok(graph.add(x, &narrow))
}

/// Projects a sublayer's result and adds it to the stream that it read.
fn add_back(graph: &mut Graph, x: &str, result: &str, projection: &str) -> Result<Wire> {
    let projected = graph.linear(result, projection)?;
    Ok(graph.add(x, &projected))
}
