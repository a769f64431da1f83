//! Builds an ONNX graph layer by layer from a checkpoint's weights.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use memmap2::Mmap;
use prost::Message;
use safetensors::{Dtype, SafeTensors};

use super::proto::{self, Attribute, Element, Node, OperatorSet, Port, Tensor};

const MICROSOFT: &str = "com.microsoft";
/// Weights in a row share one scale. A block keeps an outlier from coarsening the whole row.
const BLOCK: usize = 128;

/// A safetensors file, mapped so that a model larger than memory can be converted.
pub struct Checkpoint(Mmap);

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        // SAFETY: the file is a finished download or the operator's, and nothing writes to it.
        Ok(Self(unsafe { Mmap::map(&file) }?))
    }
}

/// The name of a value that flows between nodes.
pub type Wire = String;

pub struct Graph<'a> {
    weights: SafeTensors<'a>,
    proto: proto::Graph,
}

impl<'a> Graph<'a> {
    pub fn new(checkpoint: &'a Checkpoint) -> Result<Self> {
        let proto = proto::Graph { name: "krawl".into(), ..Default::default() };
        Ok(Self { weights: SafeTensors::deserialize(&checkpoint.0)?, proto })
    }

    pub fn input(&mut self, name: &str, element: Element) -> Wire {
        self.proto.inputs.push(Port::new(name, element));
        name.to_owned()
    }

    pub fn output(&mut self, name: &str, value: &str) {
        let (inputs, outputs) = (vec![value.into()], vec![name.into()]);
        self.proto.nodes.push(Node {
            operator: "Identity".into(),
            inputs,
            outputs,
            ..Node::default()
        });
        self.proto.outputs.push(Port::new(name, Element::Float));
    }

    /// A node with one output. `ms.` before the name means one of ONNX Runtime's own operators.
    pub fn op(&mut self, operator: &str, inputs: &[&str], attributes: Vec<Attribute>) -> Wire {
        let [output] = self.node(operator, inputs, attributes);
        output
    }

    pub fn node<const N: usize>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: Vec<Attribute>,
    ) -> [Wire; N] {
        let (domain, operator) =
            operator.strip_prefix("ms.").map_or(("", operator), |name| (MICROSOFT, name));
        let outputs = std::array::from_fn(|n| format!("{operator}_{}_{n}", self.proto.nodes.len()));
        self.proto.nodes.push(Node {
            domain: domain.into(),
            operator: operator.into(),
            inputs: inputs.iter().map(ToString::to_string).collect(),
            outputs: outputs.to_vec(),
            attributes,
        });
        outputs
    }

    pub fn add(&mut self, a: &str, b: &str) -> Wire {
        self.op("Add", &[a, b], vec![])
    }

    pub fn reshape(&mut self, value: &str, shape: &[i64]) -> Wire {
        let shape = self.longs(shape);
        self.op("Reshape", &[value, &shape], vec![])
    }

    pub fn longs(&mut self, values: &[i64]) -> Wire {
        self.constant(
            Element::Long,
            &[values.len()],
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        )
    }

    /// A tensor of the checkpoint, in full precision.
    pub fn weight(&mut self, name: &str) -> Result<Wire> {
        let (shape, values) = self.read(name)?;
        Ok(self.floats(&shape, &values))
    }

    pub fn layer_norm(&mut self, value: &str, layer: &str, epsilon: f32) -> Result<Wire> {
        let (scale, bias) =
            (self.weight(&format!("{layer}.weight"))?, self.weight(&format!("{layer}.bias"))?);
        Ok(self.op(
            "LayerNormalization",
            &[value, &scale, &bias],
            vec![Attribute::float("epsilon", epsilon)],
        ))
    }

    /// PyTorch's `Linear`, computed in 8 bits.
    pub fn linear(&mut self, value: &str, layer: &str) -> Result<Wire> {
        let Quantised { weights, scales, rows, columns } = self.quantised(layer)?;
        let bias = format!("{layer}.bias");
        let bias =
            if self.weights.tensor(&bias).is_ok() { self.weight(&bias)? } else { Wire::new() };
        let sizes = [
            ("K", columns),
            ("N", rows),
            ("bits", 8),
            ("block_size", BLOCK),
            ("accuracy_level", 4),
        ];
        let attributes = sizes.map(|(name, size)| Attribute::int(name, size as i64));
        Ok(self.op("ms.MatMulNBits", &[value, &weights, &scales, "", "", &bias], attributes.into()))
    }

    /// PyTorch's `Linear`, with one scale for all of its input: twice as fast, and coarser.
    pub fn coarse_linear(&mut self, value: &str, layer: &str) -> Result<Wire> {
        // With a full eight bits, sums of products overflow on processors without VNNI.
        const LEVELS: f32 = 63.0;
        let (rows, columns, values) = self.matrix(layer)?;
        let scales: Vec<f32> = values.chunks(columns).map(|row| largest(row) / LEVELS).collect();
        let level = |(row, column): (usize, usize)| {
            ((values[row * columns + column] / scales[row]).round() as i8).cast_unsigned()
        };
        let transposed = (0..columns).flat_map(|column| (0..rows).map(move |row| (row, column)));
        let weights =
            self.constant(Element::SignedByte, &[columns, rows], transposed.map(level).collect());
        let (scales, bias) =
            (self.floats(&[rows], &scales), self.weight(&format!("{layer}.bias"))?);
        Ok(self.op("ms.DynamicQuantizeMatMul", &[value, &weights, &scales, "", &bias], vec![]))
    }

    /// PyTorch's `Embedding`, stored in 8 bits. `ids` is `[batch, tokens]`.
    pub fn embedding(&mut self, ids: &str, layer: &str) -> Result<Wire> {
        let Quantised { weights, scales, columns, .. } = self.quantised(layer)?;
        let bytes = self.op("Gather", &[&weights, ids], vec![]);
        let levels = self.op("Cast", &[&bytes], vec![Attribute::int("to", Element::Float as i64)]);
        let zero = self.floats(&[1], &[128.0]);
        let centred = self.op("Sub", &[&levels, &zero], vec![]);
        let scales = self.op("Gather", &[&scales, ids], vec![]);
        let scales = self.reshape(&scales, &[0, 0, -1, 1]);
        let blocks = self.op("Mul", &[&centred, &scales], vec![]);
        Ok(self.reshape(&blocks, &[0, 0, columns as i64]))
    }

    pub fn save(self, path: &Path) -> Result<()> {
        let operator_sets = [("", 17), (MICROSOFT, 1)]
            .map(|(domain, version)| OperatorSet { domain: domain.into(), version });
        let model =
            proto::Model { ir_version: 8, graph: self.proto, operator_sets: operator_sets.into() };
        Ok(std::fs::write(path, model.encode_to_vec())?)
    }

    fn quantised(&mut self, layer: &str) -> Result<Quantised> {
        let (rows, columns, values) = self.matrix(layer)?;
        ensure!(
            columns % BLOCK == 0,
            "{layer} has a width of {columns}, which is not a multiple of {BLOCK}"
        );
        let (mut bytes, mut scales) = (Vec::with_capacity(values.len()), Vec::new());
        for block in values.chunks(BLOCK) {
            let scale = largest(block) / 127.0;
            bytes.extend(block.iter().map(|value| (value / scale + 128.5) as u8));
            scales.push(scale);
        }
        let weights = self.constant(Element::Byte, &[rows, columns / BLOCK, BLOCK], bytes);
        Ok(Quantised {
            weights,
            scales: self.floats(&[rows, columns / BLOCK], &scales),
            rows,
            columns,
        })
    }

    /// The rows, columns and values of a layer's weights.
    pub fn matrix(&self, layer: &str) -> Result<(usize, usize, Vec<f32>)> {
        let (shape, values) = self.read(&format!("{layer}.weight"))?;
        let &[rows, columns] = shape.as_slice() else { bail!("{layer} is not a matrix") };
        Ok((rows, columns, values))
    }

    fn read(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>)> {
        let tensor =
            self.weights.tensor(name).with_context(|| format!("the checkpoint has no {name}"))?;
        let bytes = tensor.data();
        let values = match tensor.dtype() {
            Dtype::F32 => {
                bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value)).collect()
            }
            Dtype::F16 => bytes
                .as_chunks()
                .0
                .iter()
                .map(|value| f16::from_le_bytes(*value).to_f32())
                .collect(),
            Dtype::BF16 => bytes
                .as_chunks()
                .0
                .iter()
                .map(|value| bf16::from_le_bytes(*value).to_f32())
                .collect(),
            other => bail!("{name} holds {other} numbers, and not floats"),
        };
        Ok((tensor.shape().to_vec(), values))
    }

    fn floats(&mut self, shape: &[usize], values: &[f32]) -> Wire {
        self.constant(
            Element::Float,
            shape,
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        )
    }

    fn constant(&mut self, element: Element, shape: &[usize], data: Vec<u8>) -> Wire {
        let name = format!("constant_{}", self.proto.constants.len());
        let shape = shape.iter().map(|size| *size as i64).collect();
        self.proto.constants.push(Tensor {
            name: name.clone(),
            element: element as i32,
            shape,
            data,
        });
        name
    }
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()))
}

struct Quantised {
    weights: Wire,
    scales: Wire,
    rows: usize,
    columns: usize,
}
