//! Where resources name container images, and the parts of such a name.

use super::{Id, ProjectKind, api, pods};
use crate::yaml::Node;

/// One image that a resource names.
pub struct NamedImage<'a> {
    /// As it would be pulled.
    pub reference: String,
    /// The whole reference, or else its tag.
    pub written: &'a Node,
    pub is_secret: bool,
}

/// Name, tag and digest. A colon before the first slash belongs to a registry's port.
pub fn split(image: &str) -> (&str, &str, &str) {
    let (rest, digest) = image.split_once('@').unwrap_or((image, ""));
    let path = rest.find('/').unwrap_or(0);
    rest[path..]
        .find(':')
        .map_or((rest, "", digest), |colon| (&rest[..path + colon], &rest[path + colon + 1..], digest))
}

/// Whether a field of a custom resource, or of a chart's values, is named as those are that hold an image.
pub fn is_image_key(key: &str) -> bool {
    key.ends_with("image") || key.ends_with("Image")
}

/// Whether the text has only what a registry takes in a reference, and so no variable, template or pattern.
pub fn can_be_pulled(reference: &str) -> bool {
    reference.starts_with(|c: char| c.is_ascii_alphanumeric())
        && reference.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/:@".contains(&byte))
}

/// The images of its pods and, for a kind that we know, those in fields of its own.
pub fn of_resource<'a>(id: &Id, body: &'a Node) -> Vec<NamedImage<'a>> {
    if is_known_custom_kind(id) { with_likely_ones(id, body) } else { of_pods(id, body) }
}

/// The same for any kind, though its field `image` may then hold something else, such as a machine's disk.
pub fn with_likely_ones<'a>(id: &Id, body: &'a Node) -> Vec<NamedImage<'a>> {
    let (mut found, mut others) = (of_pods(id, body), in_own_fields(id, body));
    others.retain(|image| found.iter().all(|known| known.reference != image.reference));
    found.extend(others);
    found
}

/// Whether a kind that we do not know has a field that may hold an image, besides those of its pods.
pub fn may_have_more(id: &Id, body: &Node) -> bool {
    !is_known_custom_kind(id) && with_likely_ones(id, body).len() > of_pods(id, body).len()
}

fn of_pods<'a>(id: &Id, body: &'a Node) -> Vec<NamedImage<'a>> {
    let mut found = vec![];
    for pod in pods::specs_in(id, body) {
        let containers = pods::CONTAINER_LISTS.iter().flat_map(|list| pod.items_at(&[list]));
        let volumes = pod.items_at(&["volumes"]).iter().filter_map(|volume| volume.dig(&["image", "reference"]));
        // Istio puts its proxy in the place of this word.
        let own = containers.filter_map(|container| container.get("image")).filter(|image| image.text() != "auto");
        found.extend(own.chain(volumes).filter_map(whole));
    }
    found
}

fn is_known_custom_kind(id: &Id) -> bool {
    ProjectKind::named(&id.kind).any(|kind| kind.group == id.group)
}

fn in_own_fields<'a>(id: &Id, body: &'a Node) -> Vec<NamedImage<'a>> {
    if api::is_built_in_group(&id.group) || pods::only_speaks_of_pods(id) {
        return vec![];
    }
    let mut found = body.get("spec").map(in_fields).unwrap_or_default();
    found.retain(|image| !split(&image.reference).0.is_empty());
    found
}

/// What stands under keys such as `image`, as one text or as `repository` and `tag`. A tag whose repository is left
/// to a default is given as `:TAG`.
pub fn in_fields(top: &Node) -> Vec<NamedImage<'_>> {
    let (mut unvisited, mut found) = (vec![top], vec![]);
    while let Some(node) = unvisited.pop() {
        for (_, value) in node.entries().iter().filter(|(key, _)| is_image_key(key) || key == "imageName") {
            let is_qualified =
                |image: &NamedImage<'_>| image.reference.contains([':', '/']) && !image.reference.contains("://");
            found.extend(if value.is_map() { in_parts(value) } else { whole(value).filter(is_qualified) });
        }
        let known = unvisited.len();
        unvisited.extend(node.children().filter(|child| child.as_scalar().is_none()));
        unvisited[known..].reverse();
    }
    found
}

fn whole(written: &Node) -> Option<NamedImage<'_>> {
    let reference = written.as_string().map(str::trim).filter(|text| !text.is_empty())?.to_owned();
    Some(NamedImage { reference, written, is_secret: written.secret })
}

fn in_parts(image: &Node) -> Option<NamedImage<'_>> {
    let part = |key| image.get(key).filter(|value| !value.is_null() && !value.text().is_empty());
    let (tag, digest) = (part("tag"), part("digest"));
    let name = [part("registry"), part("repository").or(part("name"))];
    let mut reference = name.into_iter().flatten().map(Node::text).collect::<Vec<_>>().join("/");
    for (separator, value) in [(':', tag), ('@', digest)] {
        reference.extend(value.map(|value| format!("{separator}{}", value.text())));
    }
    Some(NamedImage { reference, written: tag.or(digest)?, is_secret: image.any(&|value| value.secret) })
}
