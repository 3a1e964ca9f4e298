//! dex, reachable from outside over plain HTTP.

use super::{Context, Findings, Rule};
use crate::analysis::exposure::{Reported, Workload};
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "dex-without-tls",
    severity: Severity::Warning,
    description: "dex's plain-HTTP port is reachable from outside, so passwords and tokens cross the network in the clear.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let mut reported = Reported::default();
    for dex in context.open_dex_instances() {
        let address = dex.settings().get("web.http").text();
        let Some(port) = address.rsplit(':').next().and_then(|port| port.parse().ok()) else { continue };
        for entrance in context.entrances().to(dex.at, port, &mut reported).iter().filter(|entrance| !entrance.has_tls)
        {
            let fix = if entrance.resource.id().is_core("Service") || Workload::of(entrance.resource).is_some() {
                "add the overlay dex-tls, or keep dex closed and add dex-behind-gateway"
            } else {
                "give the route TLS"
            };
            findings.add(entrance.resource, &entrance.opening, "dex is reachable from outside over plain HTTP", fix);
        }
    }
}
