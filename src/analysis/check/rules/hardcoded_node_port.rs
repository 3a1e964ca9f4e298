//! Node ports that are pinned for no reason.

use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;
use rustc_hash::FxHashSet;

pub const RULE: Rule = Rule {
    name: "hardcoded-node-port",
    severity: Severity::Warning,
    description: "A pinned node port that no rendered URL names. It clashes with whatever else pins or draws that number.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let needed: FxHashSet<_> = context.mentions().iter().map(|mention| mention.port).collect();
    for (resource, pin) in context.topology.pins().filter(|(_, pin)| !needed.contains(&pin.number)) {
        let fix = "remove it and let the cluster choose; the overlay strip-nodeports does that";
        findings.add(resource, &pin.path, format!("node port {} is hardcoded", pin.number), fix);
    }
}
