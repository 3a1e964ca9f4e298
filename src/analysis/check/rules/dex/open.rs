//! dex, reachable from outside and not ready for it.

use crate::analysis::check::{Context, Findings, Rule};
use crate::analysis::exposure::{Entrances, Reported, Workload};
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
    "dex is reachable from outside, directly or through a route, with an issuer at `dex.example.com`. No login can work.",
    placeholder_issuer,
);

/// A dex whose configuration is in the rendering.
struct Dex<'a> {
    /// Its position among the workloads.
    at: usize,
    config_map: &'a Resource,
    config_path: FieldPath,
    config: Node,
}

/// Those that can be reached from outside. `None` if no workload runs dex.
fn open_instances<'t, 'a>(context: &'t Context<'a>) -> Option<(&'t Entrances<'a>, Vec<Dex<'a>>)> {
    let workloads = context.topology.workloads.iter().enumerate();
    let mut running = workloads.filter(|(_, workload)| !workload.containers_running("dex").is_empty()).peekable();
    running.peek()?;
    let entrances = context.entrances();
    let instance = |(at, workload): (usize, &Workload<'a>)| {
        let namespace = workload.resource.id().stored_namespace();
        let volumes = workload.pod.spec.items_at(&["volumes"]).iter();
        let mut mounted = volumes.filter_map(|volume| {
            context.cluster.find_built_in("ConfigMap", namespace, volume.text_at(&["configMap", "name"]))
        });
        mounted.find_map(|config_map| {
            config_map.body().entries_at(&["data"]).iter().find_map(|(key, text)| {
                let config = parse::embedded(text.text()).filter(|file| file.get("issuer").is_some())?;
                Some(Dex { at, config_map, config_path: FieldPath::of(&["data", key]), config })
            })
        })
    };
    let instances = running.filter(|(at, _)| entrances.is_open(*at)).filter_map(instance).collect();
    Some((entrances, instances))
}

fn without_tls(context: &Context<'_>, findings: &mut Findings) {
    let Some((entrances, instances)) = open_instances(context) else { return };
    let mut reported = Reported::default();
    for dex in instances {
        let Some(port) = dex.config.text_at(&["web", "http"]).rsplit(':').next().and_then(|port| port.parse().ok())
        else {
            continue;
        };
        for entrance in entrances.to(dex.at, port, &mut reported).iter().filter(|entrance| !entrance.has_tls) {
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
    for dex in open_instances(context).into_iter().flat_map(|(_, instances)| instances) {
        let authority = dex.config.text_at(&["issuer"]).split('/').nth(2).unwrap_or_default();
        if authority.split(':').next() == Some(PLACEHOLDER_HOST) {
            let problem = format!("dex is reachable from outside, but its issuer is still at {PLACEHOLDER_HOST}");
            let fix = "set it to the URL that clients use, with a patch of /data/config.yaml/issuer";
            findings.add(dex.config_map, &dex.config_path.key("issuer"), problem, fix);
        }
    }
}
