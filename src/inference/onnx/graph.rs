//! Builds an ONNX graph layer by layer from a checkpoint's weights.

use std::{fs::File, os::unix::fs::FileExt, path::Path};

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use memmap2::Mmap;
use prost::Message;
use safetensors::{Dtype, SafeTensors};

use super::proto::{self, Attribute, Element, Entry, Node, OperatorSet, Port, Tensor};

const MICROSOFT: &str = "com.microsoft";
pub const OWN_DOMAIN: &str = "krawl";
const PAGE: usize = 4096;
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

/// How a graph multiplies by its weights.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Precision {
    /// In floats, for a GPU.
    Full,
    /// In 8 bits, with a scale for each block of each input.
    Fine,
    /// In 8 bits, with one scale for all inputs: twice as fast where they are many.
    Coarse,
}

pub struct Graph<'a> {
    weights: SafeTensors<'a>,
    precision: Precision,
    proto: proto::Graph,
}

impl<'a> Graph<'a> {
    pub fn new(checkpoint: &'a Checkpoint, precision: Precision) -> Result<Self> {
        let proto = proto::Graph { name: "krawl".into(), ..Default::default() };
        Ok(Self { weights: SafeTensors::deserialize(&checkpoint.0)?, precision, proto })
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

    /// `ms.` before the name means one of ONNX Runtime's own operators, and `krawl.` one of Krawl's.
    pub fn op(&mut self, operator: &str, inputs: &[&str], attributes: Vec<Attribute>) -> Wire {
        let (domain, operator) = match operator.split_once('.') {
            Some(("ms", name)) => (MICROSOFT, name),
            named => named.unwrap_or(("", operator)),
        };
        let output = format!("{operator}_{}", self.proto.nodes.len());
        self.proto.nodes.push(Node {
            domain: domain.into(),
            operator: operator.into(),
            inputs: inputs.iter().map(ToString::to_string).collect(),
            outputs: vec![output.clone()],
            attributes,
        });
        output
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

    /// PyTorch's `Linear`.
    pub fn linear(&mut self, value: &str, layer: &str) -> Result<Wire> {
        let bias = self.bias(layer)?;
        match self.precision {
            Precision::Full => self.full_linear(value, layer, &bias),
            Precision::Fine => self.fine_linear(value, layer, &bias),
            Precision::Coarse => self.coarse_linear(value, layer, &bias),
        }
    }

    /// As [`Self::linear`], for input in which a few positions are far larger than the rest.
    pub fn uneven_linear(&mut self, value: &str, layer: &str) -> Result<Wire> {
        if !matches!(self.precision, Precision::Coarse) {
            return self.linear(value, layer);
        }
        let sizes = self.op("Abs", &[value], vec![]);
        let size = self.op("ReduceMax", &[&sizes], vec![Attribute::ints("axes", &[-1])]);
        let even = self.op("Div", &[value, &size], vec![]);
        let product = self.coarse_linear(&even, layer, "")?;
        let (product, bias) = (self.op("Mul", &[&product, &size], vec![]), self.bias(layer)?);
        Ok(self.add_bias(product, &bias))
    }

    /// Empty if the layer has none.
    fn bias(&mut self, layer: &str) -> Result<Wire> {
        let name = format!("{layer}.bias");
        if self.weights.tensor(&name).is_ok() { self.weight(&name) } else { Ok(Wire::new()) }
    }

    fn add_bias(&mut self, value: Wire, bias: &str) -> Wire {
        if bias.is_empty() { value } else { self.add(&value, bias) }
    }

    fn full_linear(&mut self, value: &str, layer: &str, bias: &str) -> Result<Wire> {
        let (rows, columns, values) = self.matrix(layer)?;
        let weights = self.floats(&[columns, rows], &transposed(&values, columns));
        let product = self.op("MatMul", &[value, &weights], vec![]);
        Ok(self.add_bias(product, bias))
    }

    fn fine_linear(&mut self, value: &str, layer: &str, bias: &str) -> Result<Wire> {
        let Quantised { weights, scales, rows, columns } = self.quantised(layer)?;
        let sizes = [
            ("K", columns),
            ("N", rows),
            ("bits", 8),
            ("block_size", BLOCK),
            ("accuracy_level", 4),
        ];
        let attributes = sizes.map(|(name, size)| Attribute::int(name, size as i64));
        Ok(self.op("ms.MatMulNBits", &[value, &weights, &scales, "", "", bias], attributes.into()))
    }

    fn coarse_linear(&mut self, value: &str, layer: &str, bias: &str) -> Result<Wire> {
        // With a full eight bits, sums of products overflow on processors without VNNI.
        const LEVELS: f32 = 63.0;
        let (rows, columns, values) = self.matrix(layer)?;
        let scales: Vec<f32> = values.chunks(columns).map(|row| largest(row) / LEVELS).collect();
        let level = |(value, scale): (&f32, &f32)| ((value / scale).round() as i8).cast_unsigned();
        let levels =
            transposed(&values, columns).iter().zip(scales.iter().cycle()).map(level).collect();
        let weights = self.constant(Element::SignedByte, &[columns, rows], levels);
        let scales = self.floats(&[rows], &scales);
        Ok(self.op("ms.DynamicQuantizeMatMul", &[value, &weights, &scales, "", bias], vec![]))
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

    /// The weights go in a file beside the graph, which the runtime maps and need not parse.
    pub fn save(mut self, path: &Path) -> Result<()> {
        let beside = path.with_extension("weights");
        let (file, mut offset) = (File::create(&beside)?, 0);
        for tensor in self.proto.constants.iter_mut().filter(|tensor| tensor.data.len() > 2 * PAGE)
        {
            let data = std::mem::take(&mut tensor.data);
            file.write_all_at(&data, offset as u64)?;
            let whereabouts = [
                ("location", beside.file_name().unwrap_or_default().display().to_string()),
                ("offset", offset.to_string()),
                ("length", data.len().to_string()),
            ];
            tensor.whereabouts =
                whereabouts.map(|(key, value)| Entry { key: key.into(), value }).into();
            tensor.is_external = true;
            offset += data.len().next_multiple_of(PAGE);
        }
        let operator_sets = [("", 17), (MICROSOFT, 1), (OWN_DOMAIN, 1)]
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
            ..Tensor::default()
        });
        name
    }
}

fn transposed(values: &[f32], columns: usize) -> Vec<f32> {
    (0..columns).flat_map(|column| values[column..].iter().step_by(columns)).copied().collect()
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
