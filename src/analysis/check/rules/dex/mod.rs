//! The rules for dex, wherever a rendering runs it.

mod access;
mod instance;
mod keys;
mod needs;
mod open;
mod pod;
mod upstreams;
mod variables;

pub use open::{PLACEHOLDER_ISSUER, WITHOUT_TLS};

use super::container::Container;
use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;
use crate::server::Gap;
use instance::{Dex, Unread};

pub const SETTINGS: Rule = Rule::new(
    RuleName::DexSettings,
    Severity::Warning,
    "dex's settings have a key that it ignores, lack what it needs to start, admit everyone, or disagree with \
     the issuer or with the Pod's variables, ports and mounts.",
    check_settings,
);

fn check_settings(context: &Context<'_>, findings: &mut Findings) {
    for (at, workload) in context.topology.workloads.iter().enumerate() {
        for node in workload.containers_running("dex") {
            match Dex::read(at, Container { node, workload, cluster: context.cluster }) {
                Ok(dex) => {
                    let files = keys::check(&dex, findings);
                    needs::check(&dex, findings);
                    access::check(&dex, context, findings);
                    variables::check(&dex, findings);
                    pod::check(&dex, &files, findings);
                    upstreams::check(&dex, context, findings);
                }
                Err(Unread::Broken(resource, path, problem)) => {
                    findings.add(resource, &path, problem, "dex does not start without its settings")
                }
                // One with unknown values is counted already.
                Err(Unread::Elsewhere) if workload.resource.may_hold_unknowns() => {}
                Err(Unread::Elsewhere) => {
                    context.coverage.borrow_mut().recount(workload.resource.id(), Gap::DexSettings)
                }
            }
        }
    }
}
