//! The Services in front of a gateway's pods, by the port of the pods that each leads to.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{PortKey, Proxy};
use crate::analysis::exposure::{Service, Topology};
use crate::base::groups::grouped;

/// Istio takes no port number from a Service with this label.
const NOT_TRANSLATED: &str = "experimental.istio.io/disable-gateway-port-translation";

/// The pods of one gateway, and the ways to them.
pub struct Front {
    pods: Arc<[usize]>,
    /// A list for each set of pods that have the same Services. `None` if the pods may be reached in a way that the
    /// rendering does not show.
    groups: Option<Vec<Vec<Entry>>>,
}

/// One port of a Service, with one number that it leads to.
struct Entry {
    key: PortKey,
    /// `None` if it is not known, and so may be any.
    target: Option<i64>,
    protocol: String,
    is_translated: bool,
}

impl Front {
    /// `pods` are positions among the workloads.
    pub fn new(pods: Vec<usize>, topology: &Topology<'_>) -> Self {
        let is_hidden =
            |&at: &usize| !topology.workloads[at].host_ports().is_empty() || topology.selections_of[at].is_empty();
        let groups = (!pods.is_empty() && !pods.iter().any(is_hidden)).then(|| {
            let alike = grouped(pods.iter().copied(), |&at| &topology.selections_of[at]);
            alike.iter().map(|pods| entries(pods, topology)).collect::<Vec<_>>()
        });
        // Zero is a port whose number is not known.
        let groups = groups.filter(|groups| groups.iter().flatten().all(|entry| entry.key.2 != 0));
        Self { pods: pods.into(), groups }
    }

    pub fn proxy(&self) -> Proxy {
        if self.pods.is_empty() { Proxy::Unknown } else { Proxy::Workloads(self.pods.clone()) }
    }

    /// The ports of Services that lead to this port of the pods.
    pub fn of_pod_port(&self, number: i64, protocol: &str) -> Option<Vec<PortKey>> {
        let leads_there = |entry: &&Entry| entry.protocol == protocol && entry.target.is_none_or(|own| own == number);
        Some(self.groups.as_ref()?.iter().flatten().filter(leads_there).map(|entry| entry.key.clone()).collect())
    }

    /// The same for a server of Istio. That listens on the target of a Service's port with its number, or else on
    /// the number itself.
    pub fn of_istio_server(&self, number: i64) -> Option<Vec<PortKey>> {
        let mut keys = vec![];
        for entries in self.groups.as_ref()? {
            let with_number = entries.iter().filter(|entry| entry.is_translated && entry.key.2 == number);
            let mut listened: Vec<_> = with_number.map(|entry| entry.target).collect();
            listened.sort_unstable();
            listened.dedup();
            if listened.is_empty() {
                listened.push(Some(number));
            }
            let leads_there =
                |entry: &&Entry| entry.target.is_none() || listened.contains(&None) || listened.contains(&entry.target);
            keys.extend(entries.iter().filter(leads_there).map(|entry| entry.key.clone()));
        }
        Some(keys)
    }
}

/// `pods` all have the same Services.
fn entries(pods: &[usize], topology: &Topology<'_>) -> Vec<Entry> {
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    for (_, port) in pods.iter().flat_map(|&at| topology.workloads[at].pod.ports()) {
        let (numbers, number) = (by_name.entry(port.text_at(&["name"])).or_default(), port.get("containerPort"));
        let number = number.and_then(|number| number.as_integer());
        if !numbers.contains(&number) {
            numbers.push(number);
        }
    }
    let selections = topology.selections_of[pods[0]].iter().map(|&at| &topology.selections[at]);
    let mut entries = vec![];
    for &service in selections.flat_map(|selection| &selection.services) {
        for port in service.ports() {
            let Some(written) = port.target() else { continue };
            // Injection may add a port that no container declares.
            let targets = match written.as_integer() {
                None => by_name.get(written.text()).cloned().unwrap_or(vec![None]),
                number => vec![number],
            };
            entries.extend(targets.into_iter().map(|target| Entry {
                key: port_key(service, port.number()),
                target,
                protocol: port.protocol().to_owned(),
                is_translated: service.resource.label(NOT_TRANSLATED).is_none(),
            }));
        }
    }
    entries
}

pub fn port_key(service: Service<'_>, number: i64) -> PortKey {
    let id = service.resource.id();
    (id.stored_namespace().to_owned(), id.name.to_string(), number)
}
