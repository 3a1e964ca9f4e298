//! dex, reachable from outside and not ready for it.

use super::{Context, Findings, Rule};
use crate::analysis::exposure::{Entrance, Workload};
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, parse};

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
    "dex is reachable from outside, directly or through the gateway, with an issuer at `dex.example.com`. No login can work.",
    placeholder_issuer,
);

/// A dex that can be reached from outside, and whose configuration is in the rendering.
struct OpenDex<'a> {
    entrances: Vec<Entrance<'a>>,
    config_map: &'a Resource,
    config_path: FieldPath,
    config: Node,
}

fn open_instances<'a>(context: &Context<'a>) -> Vec<OpenDex<'a>> {
    let instance = |(at, workload): (usize, &Workload<'a>)| {
        workload.containers_running("dex").first()?;
        let entrances = Some(context.topology.entrances(at)).filter(|entrances| !entrances.is_empty())?;
        let volumes = workload.pod.spec.items_at(&["volumes"]);
        let is_mounted = |map: &&std::sync::Arc<Resource>| {
            map.id().is_core("ConfigMap")
                && map.id().effective_namespace() == workload.resource.id().effective_namespace()
                && volumes.iter().any(|volume| volume.text_at(&["configMap", "name"]) == map.id().name)
        };
        let (config_map, key, config) = context.resources.iter().filter(is_mounted).find_map(|map| {
            let mut files = map.body().entries_at(&["data"]).iter();
            files.find_map(|(key, text)| {
                Some((map, key, parse::embedded(text.text()).filter(|file| file.get("issuer").is_some())?))
            })
        })?;
        Some(OpenDex { entrances, config_map, config_path: FieldPath::of(&["data", key]), config })
    };
    context.topology.workloads.iter().enumerate().filter_map(instance).collect()
}

fn without_tls(context: &Context<'_>, findings: &mut Findings) {
    for dex in open_instances(context) {
        let Some(port) = dex.config.text_at(&["web", "http"]).rsplit(':').next().and_then(|port| port.parse().ok())
        else {
            continue;
        };
        for entrance in dex.entrances.iter().filter(|entrance| !entrance.is_routed && entrance.leads_to(port)) {
            let fix = "add the overlay dex-tls, or keep dex closed and add dex-behind-gateway";
            findings.add(entrance.resource, &entrance.opening, "dex is reachable from outside over plain HTTP", fix);
        }
    }
}

fn placeholder_issuer(context: &Context<'_>, findings: &mut Findings) {
    for dex in open_instances(context) {
        let authority = dex.config.text_at(&["issuer"]).split('/').nth(2).unwrap_or_default();
        if authority.split(':').next() == Some(PLACEHOLDER_HOST) {
            let problem = format!("dex is reachable from outside, but its issuer is still at {PLACEHOLDER_HOST}");
            let fix = "set it to the URL that clients use, with a replacement into data.config\\.yaml.issuer";
            findings.add(dex.config_map, &dex.config_path.key("issuer"), problem, fix);
        }
    }
}
