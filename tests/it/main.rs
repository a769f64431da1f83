//! The one integration-test binary. It drives the real `krawl` on real servers and programs,
//! and fakes only the far side of the wire, on loopback.

mod agent;
mod backups;
mod clients;
mod collections;
mod command_line;
mod discord;
mod documents;
mod embedding;
mod faults;
mod fetching;
mod follow_ups;
mod groups;
mod leaks;
mod linking;
mod long_recordings;
mod media;
mod operating;
mod peers;
mod platforms;
mod recorded;
mod recovery;
mod retrieval;
#[cfg(target_os = "linux")]
mod sandbox;
mod servers;
mod shared;
mod sharing;
mod shipped_skills;
mod skills;
mod summaries;
mod support;
mod telegram;
mod telegram_groups;
mod tidying;
mod transfer;
mod trust;
mod updating;
mod web;
mod workers;
