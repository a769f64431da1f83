//! Models that Krawl runs itself, and the servers that can stand in for them.

mod embedding;
mod onnx;
mod phrases;
mod published;
mod remote_speech;
mod sound;
mod speech;
mod whisper;
mod windows;

pub use embedding::{Embedder, Vector};
pub use sound::{SAMPLE_RATE, from_pcm, to_pcm};
pub use speech::{Ear, Speech};
pub use whisper::{Cues, Word};
