//! Pinned node ports: taken twice, out of range, or pinned for no reason.

use super::{Context, Findings, Rule};
use crate::analysis::exposure::Pin;
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;
use crate::resource::Resource;
use rustc_hash::{FxHashMap, FxHashSet};

pub const CLASH: Rule = Rule::new(
    RuleName::NodePortClash,
    Severity::Error,
    "One node port pinned twice, in any namespaces. The second Service is refused, and a server-side dry run does not notice.",
    clash,
)
.conclusive();

pub const OUT_OF_RANGE: Rule = Rule::new(
    RuleName::NodePortRange,
    Severity::Error,
    "A pin outside `--node-port-range`, which is 30000-32767 unless you say otherwise.",
    out_of_range,
)
.conclusive();

pub const HARDCODED: Rule = Rule::new(
    RuleName::HardcodedNodePort,
    Severity::Warning,
    "A pinned node port that no rendered URL names. It clashes with whatever else pins or draws that number.",
    hardcoded,
);

fn pins<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a Resource, Pin)> {
    context.topology.services.iter().flat_map(|service| service.pins().into_iter().map(|pin| (service.resource, pin)))
}

fn clash(context: &Context<'_>, findings: &mut Findings) {
    let mut holders = FxHashMap::<i64, (&Resource, Pin)>::default();
    for (resource, pin) in pins(context) {
        let Some((holder, first)) = holders.get(&pin.number) else {
            holders.insert(pin.number, (resource, pin));
            continue;
        };
        // Loose files may hold two versions of one Service, of which only one is ever applied.
        if std::ptr::eq(*holder, resource) || holder.id().key(None) != resource.id().key(None) {
            let problem = format!("node port {} is also pinned by {}", pin.number, holder.id().in_full());
            findings.add_with(resource, &pin.path, problem, |finding| {
                finding
                    .related(holder.span_of(&first.path), "the other pin")
                    .hint("change or remove one; the overlay strip-nodeports removes them all")
            });
        }
    }
}

fn out_of_range(context: &Context<'_>, findings: &mut Findings) {
    let range = context.options.node_ports();
    for (resource, pin) in pins(context).filter(|(_, pin)| !context.is_node_port(pin.number)) {
        let problem = format!("node port {} is outside {}-{}", pin.number, range.start(), range.end());
        findings.add(
            resource,
            &pin.path,
            problem,
            "pin one in the range, or pass the cluster's own as --node-port-range",
        );
    }
}

fn hardcoded(context: &Context<'_>, findings: &mut Findings) {
    let needed: FxHashSet<_> = context.mentions().iter().map(|mention| mention.port).collect();
    for (resource, pin) in pins(context).filter(|(_, pin)| !needed.contains(&pin.number)) {
        let fix = "remove it and let the cluster choose; the overlay strip-nodeports does that";
        findings.add(resource, &pin.path, format!("node port {} is hardcoded", pin.number), fix);
    }
}
