//! Whether `--initial-cluster` lists the Pods that the StatefulSet runs, as each of them sees itself.

use rustc_hash::FxHashSet;

use super::{Findings, Set};
use crate::analysis::check::etcd::{Settings, Url};
use crate::yaml::FieldPath;

pub fn check(set: &Set<'_, '_>, findings: &mut Findings) {
    let replicas = set.ordinals.end - set.ordinals.start;
    let listed: FxHashSet<_> = set.members.iter().filter_map(|member| set.ordinal_of(member)).collect();
    let place = FieldPath::of(&["spec", "replicas"]);
    if set.members.is_empty() {
        if replicas > 1 {
            let problem =
                format!("etcd has no --initial-cluster, so each of its {replicas} Pods starts a cluster of its own");
            findings.add(set.resource(), &place, problem, "list every member there, or run one");
        }
    } else if !listed.is_empty() && i64::try_from(listed.len()) != Ok(replicas) {
        let problem =
            format!("replicas is {replicas}, and etcd's --initial-cluster lists {} of its Pods", listed.len());
        let fix = "make them agree; a Pod that is not listed exits, and a member that never starts is missing from every vote";
        findings.add(set.resource(), &place, problem, fix);
    } else if let Some((flag, problem)) =
        set.ordinals.clone().take(MOST_COMPARED).find_map(|pod| fault_of_pod(set, pod))
    {
        findings.add(
            set.resource(),
            &set.place_of(flag),
            problem,
            "each member must be listed as it names and offers itself",
        );
    }
}

/// The settings are read anew for each Pod, and no etcd has more members than this.
const MOST_COMPARED: usize = 16;

/// The flag to blame, and what is wrong.
fn fault_of_pod(set: &Set<'_, '_>, ordinal: i64) -> Option<(&'static str, String)> {
    let pod = set.pod_name(ordinal);
    let settings = Settings::in_pod(&set.container, &pod).pop()?;
    let name = match settings.get("name") {
        None if !settings.is_partly_hidden() => "default",
        _ => settings.known("name")?,
    };
    let own: Vec<_> = set.members.iter().filter(|member| member.name == name).map(|member| &member.url).collect();
    let [first, ..] = own[..] else {
        let problem =
            format!("etcd in the Pod {pod} is named \"{}\", which --initial-cluster does not list", set.show(name));
        return Some(("initial-cluster", problem));
    };
    if ordinal != set.ordinals.start && set.settings.get("name") == settings.get("name") {
        return Some(("name", format!("etcd is named \"{}\" in every Pod", set.show(name))));
    }
    let fits = |url: &Url<'_>| own.iter().any(|listed| (listed.scheme, listed.port) == (url.scheme, url.port));
    if settings.urls("initial-advertise-peer-urls").is_some_and(|urls| !urls.is_empty() && !urls.iter().any(fits)) {
        let problem = "etcd offers its peers another scheme or port than --initial-cluster lists for it";
        return Some(("initial-advertise-peer-urls", problem.to_owned()));
    }
    // A Service of the Pod's own may lead one port to another, and a sidecar may pass it on.
    let is_direct =
        first.host.starts_with(&format!("{pod}.{}", set.resource().body().text_at(&["spec", "serviceName"])))
            && set.container.workload.pod.spec.items_at(&["containers"]).len() == 1;
    let listens = settings.urls("listen-peer-urls")?.iter().any(|url| !url.is_local() && fits(url));
    (set.members.len() > 1 && is_direct && !listens).then(|| {
        ("listen-peer-urls", "etcd does not listen for its peers where --initial-cluster sends them".to_owned())
    })
}
