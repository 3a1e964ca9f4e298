//! Service ports that lead nowhere.

use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;
use rustc_hash::FxHashSet;

pub const RULE: Rule = Rule {
    name: "unknown-target-port",
    severity: Severity::Warning,
    description: "A `targetPort` whose name none of the selected containers declares. A number needs no declaration. A Service that selects no rendered pod is not judged.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let topology = context.topology;
    for selection in &topology.selections {
        let Some(first) = topology.selected_by(selection).next() else { continue };
        let mut declared = FxHashSet::default();
        for (_, port) in topology.selected_by(selection).flat_map(|workload| workload.pod.ports()) {
            let protocol = Some(port.text_at(&["protocol"])).filter(|protocol| !protocol.is_empty()).unwrap_or("TCP");
            declared.insert((port.text_at(&["name"]), protocol));
        }
        for (service, port) in
            selection.services.iter().flat_map(|service| service.ports().map(move |port| (service, port)))
        {
            let is_unknown = |name: &str| !declared.contains(&(name, port.protocol()));
            let Some(target) = port.target().filter(|target| target.as_string().is_some_and(is_unknown)) else {
                continue;
            };
            let path = port.path.key("targetPort");
            let shown = service.resource.show(&path, target);
            let problem = format!("no container of {} has the {} port {shown}", first.resource.id(), port.protocol());
            findings.add(service.resource, &path, problem, "correct targetPort, or declare the port in the container");
        }
    }
}
