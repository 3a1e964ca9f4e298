//! Tells the files that hold manifests from those that are something else, and so may be precious.

use std::path::Path;

use crate::base::source::Span;
use crate::vfs::is_manifest_name;
use crate::vfs::loader::{KUSTOMIZATION_NAMES, PROJECT_FILE};
use crate::yaml::{Node, parse};

/// Whether the name alone says that the file tells a build what to do.
pub fn is_configuration(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    KUSTOMIZATION_NAMES.iter().chain([&PROJECT_FILE]).any(|known| name.eq_ignore_ascii_case(known))
}

fn is_manifest(document: &Node) -> bool {
    let (version, kind) = (document.text_at(&["apiVersion"]), document.text_at(&["kind"]));
    let is_named = document.get("metadata").is_some() || document.get("items").is_some();
    is_named
        && !kind.is_empty()
        && !version.is_empty()
        && version != "builtin"
        && !version.starts_with("kustomize.config.k8s.io/")
}

/// Whether it could be earlier output: manifests and nothing else, or an empty manifest file.
pub fn holds_only_manifests(path: &Path, bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let has_line = |start| text.lines().any(|line| line.trim_start().trim_start_matches('"').starts_with(start));
    match parse::documents_in(&text, Span::NONE) {
        _ if is_configuration(path) => false,
        Ok(documents) if documents.is_empty() => text.trim().is_empty() && is_manifest_name(path),
        Ok(documents) => documents.iter().all(is_manifest),
        // Rendering again is how a merge conflict in committed output is resolved.
        Err(_) => {
            is_manifest_name(path)
                && parse::merge_conflict(&text, Span::NONE).is_some()
                && has_line("apiVersion")
                && has_line("kind")
        }
    }
}

/// Whether a GitOps controller could take the file for something to deploy. `read` gives its contents.
pub fn may_be_deployed(path: &Path, read: impl FnOnce() -> Option<Vec<u8>>) -> bool {
    let has_extension = |wanted| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
    if !has_extension("json") {
        return is_manifest_name(path) || is_configuration(path) || has_extension("jsonnet");
    }
    // Controllers pass over JSON that is plainly other data.
    let documents = read().and_then(|bytes| parse::documents_in(&encoding_rs::UTF_8.decode(&bytes).0, Span::NONE).ok());
    documents.is_none_or(|documents| {
        documents
            .iter()
            .any(|document| document.any(&|node| node.get("apiVersion").is_some() && node.get("kind").is_some()))
    })
}
