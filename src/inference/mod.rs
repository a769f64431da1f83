//! Models that Krawl runs itself, and the servers that can stand in for them.

mod onnx;
mod remote_speech;
mod speech;
mod whisper;
mod windows;

pub use speech::Speech;
pub use windows::SAMPLE_RATE;
