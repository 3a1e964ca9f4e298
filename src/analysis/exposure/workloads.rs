//! A resource that runs pods, and the ports that they have.

use std::net::IpAddr;

use crate::k8s::pods::{ADDED_LABELS, JOB_NAMES, POD_NAME, Pod, is_added_label};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};

/// What all the values that one workload's pods may have under `key` have in common.
pub fn label_family<'a>(key: &str, value: &'a str) -> &'a str {
    match key {
        POD_NAME => value.rsplit_once('-').map_or(value, |(set, _)| set),
        _ if JOB_NAMES.contains(&key) || !is_added_label(key) => value,
        _ => "",
    }
}

/// A resource that runs pods, with the Pod that it describes.
pub struct Workload<'a> {
    pub resource: &'a Resource,
    pub pod: Pod<'a>,
}

/// A port that a pod takes on its node.
pub struct HostPort<'a> {
    pub number: i64,
    pub declaration: &'a Node,
    /// Its `hostPort`, or the pod's `hostNetwork`.
    pub opening: FieldPath,
}

impl<'a> Workload<'a> {
    pub fn of(resource: &'a Resource) -> Option<Self> {
        Some(Self { resource, pod: Pod::of(&resource.id().kind, resource.body())? })
    }

    /// The keys of its template's labels and of those that its controller adds, each with its [`label_family`].
    pub fn labels(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let id = self.resource.id();
        let own = self
            .pod
            .labels()
            .map_or(&[][..], Node::entries)
            .iter()
            .map(|(key, value)| (key.as_str(), label_family(key, value.text())));
        let added = ADDED_LABELS.iter().filter(|(_, kinds)| kinds.contains(&id.kind.as_str()));
        own.chain(
            added.map(|(key, _)| {
                (*key, if *key == POD_NAME || JOB_NAMES.contains(key) { id.name.as_str() } else { "" })
            }),
        )
    }

    /// Whether some of its pods have this label, or may.
    pub fn has_label(&self, key: &str, value: &str) -> bool {
        match self.pod.labels().and_then(|labels| labels.get(key)) {
            Some(own) => own.text() == value,
            None => self.labels().any(|added| added == (key, label_family(key, value))),
        }
    }

    /// The number of a port that is given by number, or by its name in one of the containers.
    pub fn port_number(&self, port: &Node) -> Option<i64> {
        let named = || self.pod.ports().find(|(_, declared)| declared.text_at(&["name"]) == port.text());
        port.as_integer().or_else(|| named()?.1.get("containerPort")?.as_integer())
    }

    /// `None` if git does not say.
    pub fn replicas(&self) -> Option<i64> {
        self.resource
            .body()
            .dig(&["spec", "replicas"])
            .filter(|value| !value.is_null())
            .map_or(Some(1), Node::as_integer)
    }

    pub fn host_network(&self) -> Option<FieldPath> {
        let may_be_on = |value: &Node| value.is_true() || self.resource.is_unknown(value);
        self.pod.spec.get("hostNetwork").is_some_and(may_be_on).then(|| self.pod.spec_path.key("hostNetwork"))
    }

    pub fn host_ports(&self) -> Vec<HostPort<'a>> {
        let host_port = |(path, declaration): (FieldPath, &'a Node)| {
            // A number that is not known is given as 0.
            let number_at = |key| {
                let value = declaration.get(key)?;
                value.as_integer().filter(|&number| number != 0).or(self.resource.is_unknown(value).then_some(0))
            };
            let is_loopback =
                declaration.text_at(&["hostIP"]).parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
            let (number, opening) = match number_at("hostPort").filter(|_| !is_loopback) {
                Some(number) => (number, path.key("hostPort")),
                None => (number_at("containerPort")?, self.host_network()?),
            };
            Some(HostPort { number, declaration, opening })
        };
        let mut ports: Vec<_> = self.pod.ports().filter_map(host_port).collect();
        if let Some(opening) = self.host_network()
            && ports.is_empty()
        {
            // Whatever the pod listens on is open, declared or not.
            ports.push(HostPort { number: 0, declaration: self.pod.spec, opening });
        }
        ports
    }

    /// The containers that run `program`, going by their command, or by their image if they have none.
    pub fn containers_running(&self, program: &str) -> Vec<&'a Node> {
        let last_part = |path: &'a str| path.rsplit('/').next().unwrap_or_default();
        let runs = |container: &&'a Node| {
            let image = last_part(container.text_at(&["image"])).split([':', '@']).next().unwrap_or_default();
            match container.items_at(&["command"]).first().map(|command| last_part(command.text())) {
                Some(command) if command == program => true,
                Some(command) => image == program && (command.ends_with("sh") || command.contains("entrypoint")),
                None => image == program,
            }
        };
        self.pod.spec.items_at(&["containers"]).iter().filter(runs).collect()
    }
}
