//! Models that Krawl runs itself, and the servers that can stand in for them.

mod embedding;
mod onnx;
mod published;
mod remote_speech;
mod speech;
mod whisper;
mod windows;

pub use embedding::{Embedder, Vector};
pub use speech::Speech;
pub use windows::SAMPLE_RATE;
