//! The one integration-test binary. It drives the real `krawl` on real servers and programs,
//! and fakes only the far side of the wire, on loopback.

mod agent;
mod command_line;
mod fetching;
mod media;
mod peers;
mod servers;
mod shared;
mod summaries;
mod support;
mod telegram;
