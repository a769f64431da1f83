//! BERT and XLM-RoBERTa sentence encoders: written as an ONNX graph, and run.
//!
//! Nine tenths of a multilingual model is its table of tokens. That stays out of the graph, in a
//! mapped file, so only the rows that are used take memory or time to load.

use std::{
    fs::{self, File},
    path::Path,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, ensure};
use half::f16;
use kitoken::{Definition, Kitoken};
use memmap2::Mmap;
use ort::{session::Session, value::Tensor};
use serde::{Deserialize, de::DeserializeOwned};

use tokio::sync::Semaphore;

use super::Vector;
use crate::{
    config::Config,
    domain::Progress,
    inference::{
        onnx::{Attribute, Checkpoint, Element, Graph, Precision, Runtime, cores},
        published::Published,
    },
};

const SHAPE: &str = "config.json";
const POOLING: &str = "1_Pooling/config.json";
const TOKENIZER: &str = "tokenizer.json";
/// The same in a form that loads ten times as fast.
const COMPACT_TOKENIZER: &str = "tokenizer.kit";
const GRAPH: &str = "encoder.onnx";
const TOKEN_TABLE: &str = "tokens.f16";
const MAX_TOKENS: usize = 256;

#[derive(Deserialize)]
struct Shape {
    model_type: String,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: i64,
    layer_norm_eps: f32,
}

#[derive(Deserialize)]
struct Pooling {
    pooling_mode_cls_token: bool,
}

fn read<T: DeserializeOwned>(folder: &Path, file: &str) -> Result<T> {
    serde_json::from_slice(&fs::read(folder.join(file))?)
        .with_context(|| format!("{file} is not a sentence encoder's"))
}

fn convert(weights: &Path, folder: &Path, precision: Precision) -> Result<()> {
    let (shape, pooling): (Shape, Pooling) = (read(folder, SHAPE)?, read(folder, POOLING)?);
    let kind = shape.model_type.as_str();
    ensure!(["bert", "xlm-roberta"].contains(&kind), "a {kind} model cannot be run here");
    let checkpoint = Checkpoint::open(weights)?;
    let mut graph = Graph::new(&checkpoint, precision)?;

    Definition::from_tokenizers_file(folder.join(TOKENIZER))?
        .to_file(folder.join(COMPACT_TOKENIZER))?;
    let (.., table) = graph.matrix("embeddings.word_embeddings")?;
    let halves = table.into_iter().flat_map(|value| f16::from_f32(value).to_le_bytes());
    fs::write(folder.join(TOKEN_TABLE), halves.collect::<Vec<u8>>())?;

    let mut x = graph.input("tokens", Element::Float);
    let positions = graph.input("positions", Element::Long);
    let first = graph.longs(&[0]);
    for (table, rows) in [("position", &positions), ("token_type", &first)] {
        let table = graph.weight(&format!("embeddings.{table}_embeddings.weight"))?;
        let picked = graph.op("Gather", &[&table, rows], vec![]);
        x = graph.add(&x, &picked);
    }
    x = graph.layer_norm(&x, "embeddings.LayerNorm", shape.layer_norm_eps)?;
    let add_back = |graph: &mut Graph, x: &str, result: &str, layer: &str| {
        let projected = graph.linear(result, &format!("{layer}.output.dense"))?;
        let sum = graph.add(x, &projected);
        graph.layer_norm(&sum, &format!("{layer}.output.LayerNorm"), shape.layer_norm_eps)
    };
    for n in 0..shape.num_hidden_layers {
        let layer = format!("encoder.layer.{n}");
        // If the first token is the result, the last layer need not compute the others.
        let wanted = if pooling.pooling_mode_cls_token && n + 1 == shape.num_hidden_layers {
            graph.op("Gather", &[&x, &first], vec![Attribute::int("axis", 1)])
        } else {
            x.clone()
        };
        let mut project =
            |x: &str, part: &str| graph.linear(x, &format!("{layer}.attention.self.{part}"));
        let [q, k, v] = [project(&wanted, "query")?, project(&x, "key")?, project(&x, "value")?];
        let heads = Attribute::int("num_heads", shape.num_attention_heads);
        let attended = graph.op("ms.MultiHeadAttention", &[&q, &k, &v], vec![heads]);
        x = add_back(&mut graph, &wanted, &attended, &format!("{layer}.attention"))?;
        let wide = graph.linear(&x, &format!("{layer}.intermediate.dense"))?;
        let active = graph.op("ms.Gelu", &[&wide], vec![]);
        x = add_back(&mut graph, &x, &active, &layer)?;
    }
    let mean = graph.op("ReduceMean", &[&x], vec![Attribute::ints("axes", &[1])]);
    graph.output("vector", &mean);
    graph.save(&folder.join(GRAPH))
}

pub struct Bert {
    shape: Shape,
    tokenizer: Kitoken,
    /// The tokens that open and close a text.
    ends: [u32; 2],
    table: Mmap,
    /// One for each core. A short text does not divide well among threads, and needs no padding
    /// when it runs alone.
    idle: Mutex<Vec<Session>>,
    /// First come, first served, so a question waits for a few passages and not for a book.
    turns: Arc<Semaphore>,
}

impl Bert {
    pub async fn load(name: &str, config: &Config, progress: &Progress) -> Result<Self> {
        let descriptions = &[SHAPE, POOLING, TOKENIZER];
        let model = Published {
            name,
            setting: "KRAWL_EMBEDDING_MODEL",
            descriptions,
            convert,
            precision: Precision::Coarse,
            version: 2,
        };
        let folder = model.prepare(config, progress).await?;
        let runtime = Runtime::get(config, progress).await?;
        tokio::task::spawn_blocking(move || Self::open(&runtime, &folder)).await?
    }

    fn open(runtime: &Runtime, folder: &Path) -> Result<Self> {
        let definition = Definition::from_file(folder.join(COMPACT_TOKENIZER))?;
        let special = |spellings: [&str; 2]| {
            let found = definition
                .specials
                .iter()
                .find(|token| spellings.map(str::as_bytes).contains(&&token.bytes[..]));
            found
                .map(|token| token.id)
                .with_context(|| format!("the tokenizer has no {}", spellings[0]))
        };
        let sessions = (0..cores()).map(|_| runtime.open_on_one_core(&folder.join(GRAPH)));
        Ok(Self {
            shape: read(folder, SHAPE)?,
            ends: [special(["<s>", "[CLS]"])?, special(["</s>", "[SEP]"])?],
            tokenizer: Kitoken::from_definition(definition)?,
            // SAFETY: the file was written once, before its folder was marked complete.
            table: unsafe { Mmap::map(&File::open(folder.join(TOKEN_TABLE))?) }?,
            idle: Mutex::new(sessions.collect::<Result<_>>()?),
            turns: Arc::new(Semaphore::new(cores())),
        })
    }

    pub async fn embed(self: Arc<Self>, text: String) -> Result<Vector> {
        let turn = Arc::clone(&self.turns).acquire_owned().await?;
        let work = move || {
            let idle = || self.idle.lock().expect("not poisoned");
            let mut session = idle().pop().context("no session is idle")?;
            let vector = self.run(&mut session, &text);
            idle().push(session);
            drop(turn);
            vector
        };
        tokio::task::spawn_blocking(work).await?
    }

    fn run(&self, session: &mut Session, text: &str) -> Result<Vector> {
        let words =
            self.tokenizer.encode(&text[..text.floor_char_boundary(MAX_TOKENS * 16)], false)?;
        let ids =
            [&self.ends[..1], &words[..words.len().min(MAX_TOKENS)], &self.ends[1..]].concat();
        let width = self.shape.hidden_size;
        let mut tokens = Vec::with_capacity(ids.len() * width);
        for id in &ids {
            let row = self.table.as_chunks().0.chunks(width).nth(*id as usize);
            let row = row.context("the tokenizer is not this model's")?;
            tokens.extend(row.iter().map(|half| f16::from_le_bytes(*half).to_f32()));
        }
        // RoBERTa keeps its first two positions for padding.
        let first: i64 = if self.shape.model_type == "bert" { 0 } else { 2 };
        let positions: Vec<i64> = (first..).take(ids.len()).collect();
        let outputs = session.run(ort::inputs![
            Tensor::from_array(([1, ids.len(), width], tokens))?,
            Tensor::from_array(([ids.len()], positions))?
        ])?;
        Ok(Vector::along(outputs["vector"].try_extract_tensor::<f32>()?.1.to_vec()))
    }
}
