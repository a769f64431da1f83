//! Krawl keeps what videos and articles say, and answers with the second at which it is said.
//!
//! `docs/architecture.md` follows a link and a question through these modules.

// Proving that the future of a whole turn is `Send` goes deeper than the default allows.
#![recursion_limit = "256"]

mod agent;
mod app;
mod assistant;
mod bot;
pub mod cli;
pub mod config;
pub mod domain;
mod extract;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod inference;
mod ingest;
mod install;
mod jobs;
mod llm;
mod net;
mod present;
mod process;
mod search;
mod skills;
mod stack;
mod store;
pub mod text;
mod tools;
mod transfer;
mod vitals;
mod web;
