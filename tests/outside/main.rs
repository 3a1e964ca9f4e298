//! Tests beside other programs: kustomize, helm, git, pre-commit, an OCI registry and a real API server.
//! `.ci/run` installs them and runs this under `with-apiserver`. A missing one is a failure.

#[allow(dead_code, reason = "each test program uses a part of it")]
#[path = "../support/mod.rs"]
mod support;

mod boundary;
mod callers;
mod changed_builds;
mod chart_reviews;
mod charts;
mod cluster;
mod containers;
mod defaults;
mod edits;
mod etcd;
mod etcd_members;
mod expressions;
mod fetch;
mod git;
mod hooks;
mod interruption;
mod kustomize;
mod lifecycle;
mod live_catalogue;
mod localize;
mod migration;
mod new_faults;
mod plugins;
mod policies;
mod pull_requests;
mod random_service;
mod random_tree;
mod registry;
mod remote;
mod revisions;
mod rewrites;
mod schemas;
mod secrets;
mod sight;
mod sprig;
mod summaries;
mod updates;
mod verdicts;

/// A path among the shared suites, which lie beside the checkout.
fn shared(path: &str) -> String {
    support::project("../shared").join(path).to_str().unwrap().to_owned()
}
