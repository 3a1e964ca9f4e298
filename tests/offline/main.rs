//! Tests that need nothing but the binary.

#[allow(dead_code, reason = "each test program uses a part of it")]
#[path = "../support/mod.rs"]
mod support;

mod admission;
mod catalogue;
mod ci_formats;
mod combining;
mod copies;
mod dead_routes;
mod dex;
mod dex_in_a_cluster;
mod etcd;
mod gateways;
mod laws;
mod layers;
mod limits;
mod long_values;
mod manual;
mod network_policies;
mod output;
mod saved_files;
mod secrets;
mod server_rules;
mod source;
mod stand_in;
mod transcripts;
mod urls;
