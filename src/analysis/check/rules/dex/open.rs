//! dex, reachable from outside and not ready for it.

use crate::analysis::check::{Context, Findings, Rule};
use crate::analysis::exposure::{Reported, Workload};
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;

const PLACEHOLDER_HOST: &str = "dex.example.com";

pub const WITHOUT_TLS: Rule = Rule::new(
    RuleName::DexWithoutTls,
    Severity::Warning,
    "dex's plain-HTTP port is reachable from outside, so passwords and tokens cross the network in the clear.",
    without_tls,
);

pub const PLACEHOLDER_ISSUER: Rule = Rule::new(
    RuleName::DexPlaceholderIssuer,
    Severity::Warning,
    "dex is reachable from outside, directly or through a route, with an issuer at `dex.example.com`. No login can work.",
    placeholder_issuer,
);

fn without_tls(context: &Context<'_>, findings: &mut Findings) {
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

fn placeholder_issuer(context: &Context<'_>, findings: &mut Findings) {
    // The message would tell a part of a Secret.
    for dex in context.open_dex_instances().filter(|dex| !dex.is_secret()) {
        let issuer = dex.settings().get("issuer");
        let authority = issuer.text().split('/').nth(2).unwrap_or_default();
        if authority.split(':').next() == Some(PLACEHOLDER_HOST) {
            let problem = format!("dex is reachable from outside, but its issuer is still at {PLACEHOLDER_HOST}");
            let fix = "set it to the URL that clients use, with a patch of /data/config.yaml/issuer";
            dex.report_at(findings, &issuer.path(), problem, fix);
        }
    }
}
