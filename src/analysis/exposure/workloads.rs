//! A resource that runs pods, and the ports that they have.

use crate::k8s::pods::Pod;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};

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
            let (number, opening) = match number_at("hostPort") {
                Some(number) => (number, path.key("hostPort")),
                None => (number_at("containerPort")?, self.host_network()?),
            };
            Some(HostPort { number, declaration, opening })
        };
        self.pod.ports().filter_map(host_port).collect()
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
