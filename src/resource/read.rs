//! Turns the documents of a file into resources.

use crate::k8s::{Id, api};
use std::collections::VecDeque;

use super::{Resource, Size};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Source;
use crate::base::{limits, parallel};
use crate::yaml::Node;
use crate::yaml::escapes::may_spell;

/// Unwraps each `List`, whose items go after the file's other documents, as in kustomize.
pub fn resources(documents: &[Node]) -> Result<Vec<Resource>> {
    unwrap_lists(documents, &[])
}

/// The `items`, if the document is a `List` of any kind.
pub fn items_of_list(document: &Node) -> Option<&Node> {
    if document.text_at(&["kind"]).ends_with("List") { document.get("items") } else { None }
}

/// `named_by_server` are the kinds that need no name.
fn unwrap_lists(documents: &[Node], named_by_server: &[&str]) -> Result<Vec<Resource>> {
    let mut queue: VecDeque<_> = documents.iter().map(|document| (document, false)).collect();
    let mut resources = Vec::with_capacity(queue.len().min(limits::RESOURCES));
    while let Some((document, listed)) = queue.pop_front() {
        if document.is_null() || document.is_empty_collection() {
            continue;
        }
        validate(document, named_by_server)?;
        match items_of_list(document) {
            Some(items) if items.is_list() || items.is_null() => {
                queue.extend(items.items().iter().map(|item| (item, true)));
            }
            Some(items) => {
                return Err(Diagnostic::error(
                    RuleName::NotAResource,
                    items.span,
                    "the items of a List must be a list",
                ));
            }
            None if resources.len() == limits::RESOURCES => return Err(limits::too_many_resources(document.span)),
            None => resources.push((document, listed)),
        }
    }
    // A resource measures its whole tree, which counts in a large file.
    let bytes = documents.last().map_or(0, |last| last.span.offset());
    Ok(parallel::map(&resources, bytes >= parallel::BYTES_WORTH_THREADS, |&(document, listed)| {
        let mut resource = Resource::new(document.clone());
        resource.marks.text.seen_as_json = listed && documents.len() > 1;
        resource
    }))
}

/// What a plain file is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    /// Someone has said that it holds manifests, so anything else in it is an error.
    Manifests,
    /// It was come upon, and what is no resource in it is other data.
    AnyData,
}

/// One document as kubectl reads it: YAML 1.1, and nothing tidied. `total` counts what is read together.
pub fn as_kubectl_reads(mut document: Node, expected: Expected, total: &mut Size) -> Result<Vec<Resource>> {
    if expected == Expected::AnyData && !is_meant_as_resource(&document) {
        return Ok(vec![]);
    }
    total.grow(Size::of(document.extent(), 0), document.span)?;
    document.read_as_yaml_1_1();
    let mut resources = unwrap_lists(&[document], &["LimitRange"])?;
    for resource in &mut resources {
        resource.marks.provenance.was_come_upon = expected == Expected::AnyData;
    }
    Ok(resources)
}

/// A file without these words is other data, and need not even be YAML.
pub fn may_hold_manifests(source: &Source) -> bool {
    may_spell(&source.text, &["apiVersion", "kind"])
}

/// The settings of many tools have an `apiVersion` and a `kind` too, but those have no `metadata`.
pub fn is_meant_as_resource(document: &Node) -> bool {
    let id = Id::of(document);
    let has_type = document.get("kind").is_some() && document.get("apiVersion").is_some();
    let is_nameless = || {
        api::Kind::of(&id).is_some() || (document.get("metadata").is_some() && id.group != "kustomize.config.k8s.io")
    };
    has_type && (!id.name.is_empty() || document.get("items").is_some() || is_nameless())
}

fn validate(document: &Node, named_by_server: &[&str]) -> Result<()> {
    if !document.is_map() {
        let message = format!("this document is {}, not a Kubernetes resource", document.type_name());
        return Err(Diagnostic::error(RuleName::NotAResource, document.span, message));
    }
    let metadata = document.get("metadata");
    let identity = ["kind", "apiVersion"].map(|key| document.get(key));
    let names = ["name", "namespace"].map(|key| metadata.and_then(|metadata| metadata.get(key)));
    if let Some(wrong) = identity.into_iter().chain(names).flatten().find(|value| value.as_scalar().is_none()) {
        return Err(Diagnostic::error(
            RuleName::NotAResource,
            wrong.span,
            format!("expected text, found {}", wrong.type_name()),
        ));
    }
    let kind = document.text_at(&["kind"]);
    if kind.is_empty() {
        return Err(Diagnostic::error(RuleName::NotAResource, document.span, "this document has no `kind`")
            .hint("every resource needs apiVersion, kind and metadata.name; check for a stray `---` above"));
    } else if document.text_at(&["metadata", Id::name_key(document)]).is_empty()
        && !kind.ends_with("List")
        && !named_by_server.contains(&kind)
    {
        let span = metadata.unwrap_or(document).span;
        let hint =
            matches!(kind, "Kustomization" | "Component").then(|| "name its directory instead of the file".to_owned());
        return Err(Diagnostic::error(RuleName::NotAResource, span, format!("this {kind} has no `metadata.name`"))
            .maybe_hint(hint));
    }
    Ok(())
}
