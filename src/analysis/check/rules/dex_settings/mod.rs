//! Slips in the settings of any dex.
//!
//! Each file judges one side of a `Dex` that `check::dex` has read. They quote the settings only through
//! `Dex::show`, since the file may be in a Secret.

mod access;
mod connectors;
mod keys;
mod needs;
mod pod;
mod upstreams;
mod variables;

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::dex::Unread;
use crate::base::diagnostic::Severity;
use crate::server::Gap;

pub const RULE: Rule = Rule {
    name: "dex-settings",
    severity: Severity::Warning,
    description: "[dex's settings](components.md#settings) have a key that it ignores, lack what it needs to start, admit everyone, \
     or disagree with the issuer or with the Pod's variables, ports and mounts. To admit everyone is an error where that dex \
     is reachable from outside, but not in the main command.",
    traits: &[Trait::AcrossBuilds, Trait::OverlayMayMend],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    for instance in context.dex_instances() {
        match &instance.named {
            Ok(dex) => {
                let files = keys::check(dex, findings);
                needs::check(dex, findings);
                access::check(dex, context, findings);
                variables::check(dex, findings);
                pod::check(dex, &files, findings);
                upstreams::check(dex, context, findings);
            }
            Err(Unread::Broken(resource, path, problem)) => {
                findings.add(resource, path, problem, "dex does not start without its settings")
            }
            // One with unknown values is counted already.
            Err(Unread::Elsewhere) if instance.workload.may_hold_unknowns() => {}
            Err(Unread::Elsewhere) => context.coverage.borrow_mut().recount(instance.workload.id(), Gap::DexSettings),
        }
    }
}
