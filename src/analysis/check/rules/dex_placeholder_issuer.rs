//! dex, reachable from outside with the issuer that it was shipped with.

use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "dex-placeholder-issuer",
    severity: Severity::Warning,
    description: "dex is reachable from outside, directly or through a route, with an issuer at `dex.example.com`. No login can work.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    // The message would tell a part of a Secret.
    for dex in context.open_dex_instances().filter(|dex| !dex.is_secret()) {
        let issuer = dex.settings().get("issuer");
        if dex.issuer_host() == PLACEHOLDER_HOST {
            let problem = format!("dex is reachable from outside, but its issuer is still at {PLACEHOLDER_HOST}");
            let fix = "set it to the URL that clients use, with a patch of /data/config.yaml/issuer";
            dex.report_at(findings, &issuer.path(), problem, fix);
        }
    }
}

const PLACEHOLDER_HOST: &str = "dex.example.com";
