//! Finds the URLs whose port could be a node port.

use super::Context;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, parse};

/// One such URL, by its place, its host and its port.
pub struct Mention<'a> {
    pub resource: &'a Resource,
    pub path: FieldPath,
    /// In lower case.
    pub host: String,
    pub port: i64,
}

/// The port after a Service's name is its own, and no node port.
fn is_in_cluster(host: &str) -> bool {
    host.split('.').skip(2).any(|label| label == "svc")
}

fn ports_in(text: &str) -> impl Iterator<Item = (&str, i64)> {
    memchr::memchr_iter(b':', text.as_bytes()).filter_map(|at| {
        let rest = text[at..].strip_prefix("://")?;
        let authority = rest.split(|c: char| c.is_whitespace() || "/?#\"',;".contains(c)).next()?;
        let (host, port) = authority.rsplit_once(':')?;
        let host = host.rsplit('@').next().unwrap_or(host);
        if is_in_cluster(host) { None } else { Some((host, port.split(')').next()?.parse().ok()?)) }
    })
}

pub fn mentions<'a>(context: &Context<'a>) -> Vec<Mention<'a>> {
    let node_ports = |node: &Node| -> Vec<(String, i64)> {
        let all = ports_in(node.as_scalar().unwrap_or_default()).filter(|(_, port)| context.is_node_port(*port));
        all.map(|(host, port)| (host.to_ascii_lowercase(), port)).collect()
    };
    let mut found = vec![];
    // A definition's text is documentation, and is most of a large rendering.
    for resource in context.cluster.resources.iter().filter(|resource| resource.id().kind != "CustomResourceDefinition")
    {
        if !resource.body().any(&|node| !node_ports(node).is_empty()) {
            continue;
        }
        let mut note = |path: &FieldPath, node: &Node| {
            found.extend(node_ports(node).into_iter().map(|(host, port)| Mention {
                resource,
                path: path.clone(),
                host,
                port,
            }));
        };
        resource.body().for_each_scalar(&mut FieldPath::default(), &mut |path, node| {
            let is_file = node.text().contains('\n') && !node_ports(node).is_empty();
            match is_file.then(|| parse::embedded(node.text())).flatten() {
                Some(inner) => inner.for_each_scalar(&mut path.clone(), &mut note),
                None => note(path, node),
            }
        });
    }
    found
}
