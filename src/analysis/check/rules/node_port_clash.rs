//! One node port that is pinned twice.

use super::{Context, Findings, Rule, Trait};
use crate::analysis::exposure::Pin;
use crate::base::diagnostic::Severity;
use crate::resource::Resource;
use rustc_hash::FxHashMap;

pub const RULE: Rule = Rule {
    name: "node-port-clash",
    severity: Severity::Error,
    description: "One node port pinned twice, in any namespaces. The second Service is refused, and a server-side dry run does not notice.",
    traits: &[Trait::Conclusive, Trait::StopsMainCommand, Trait::AcrossBuilds],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let mut holders = FxHashMap::<i64, (&Resource, Pin)>::default();
    for (resource, pin) in context.topology.pins() {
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
