//! How much of each resource a Pod asks for as a whole.

use std::collections::BTreeMap;

use super::request::{Field, Request};
use crate::k8s::api::Releases;
use crate::k8s::quantity::Quantity;
use crate::yaml::{FieldPath, Node};

/// From this minor release on, a Pod may have `resources` of its own.
const POD_LEVEL: u8 = 34;

/// By the name of the resource.
pub type Amounts<'a> = BTreeMap<&'a str, Quantity>;

/// The Pod's own `resources`, unless every release in question drops them.
pub fn pod_level<'p>(pod: &'p Request<'_>, releases: Releases) -> Field<'p> {
    pod.get("spec.resources").only_if(!releases.are_all_before(POD_LEVEL))
}

/// `bound` is `requests` or `limits`. Init containers run one by one, but for the sidecars, which stay.
pub fn of_pod<'p>(pod: &'p Request<'_>, bound: &str, releases: Releases) -> Amounts<'p> {
    let (mut running, mut peak) = (Amounts::new(), Amounts::new());
    let is_main = |container: &Field<'_>| container.path().starts_with(&FieldPath::of(&["spec", "containers"]));
    for container in pod.containers() {
        let stays = is_main(&container) || container.get("restartPolicy").text() == "Always";
        for (name, amount) in of_map(&container.get("resources").key(bound)) {
            let together = amount.plus(running.get(name).copied().unwrap_or_default());
            peak.entry(name).and_modify(|most| *most = together.max(*most)).or_insert(together);
            if stays {
                running.insert(name, together);
            }
        }
    }
    let whole = pod_level(pod, releases);
    if bound == "requests" {
        for (name, limit) in of_map(&whole.get("limits")) {
            peak.entry(name).or_insert(limit);
        }
    }
    peak.extend(of_map(&whole.key(bound)));
    peak
}

/// Without those that git does not hold.
pub fn of_map<'a>(map: &Field<'a>) -> impl Iterator<Item = (&'a str, Quantity)> + use<'a> {
    map.node().map_or(&[][..], Node::entries).iter().filter_map(|(name, own)| Some((name.as_str(), Quantity::of(own)?)))
}

/// The field that adds most to the Pod's amount of `name`.
pub fn largest_part(pod: &Request<'_>, bound: &str, name: &str) -> FieldPath {
    let holders = pod.containers().map(|container| container.get("resources")).chain([pod.get("spec.resources")]);
    let parts = holders.map(|resources| resources.key(bound).key(name));
    let largest = parts.min_by_key(|part| std::cmp::Reverse(part.node().and_then(Quantity::of)));
    largest.map(|part| part.path()).unwrap_or_default()
}
