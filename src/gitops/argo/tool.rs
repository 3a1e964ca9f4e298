//! Which tool Argo CD builds a source with.

use crate::base::diagnostic::Result;
use crate::gitops::repositories::SourceTree;
use crate::kustomization::invalid;
use crate::vfs::loader::Directory;
use crate::yaml::Node;

/// The keys of a source's blocks of settings.
pub const TOOLS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];

/// These only modify other settings, so Argo CD does not count them.
const MODIFIERS: [&str; 5] = [
    "forceCommonLabels",
    "forceCommonAnnotations",
    "commonAnnotationsEnvsubst",
    "labelWithoutSelector",
    "labelIncludeTemplates",
];

/// Argo CD drops each block that sets nothing, but for `plugin: {}`, which asks for any plugin that fits.
pub fn without_empty_blocks(source: &Node) -> Node {
    let is_dropped =
        |key: &str, block: &Node| TOOLS.contains(&key) && (block.is_null() || (key != "plugin" && sets_nothing(block)));
    Node::map_of(source.entries().iter().filter(|(key, block)| !is_dropped(key, block)).cloned(), source.span)
}

fn sets_nothing(block: &Node) -> bool {
    block.entries().iter().all(|(key, value)| {
        MODIFIERS.contains(&key.as_str())
            || value.is_null()
            || value.is_empty_collection()
            || value.as_scalar() == Some("")
            || value.as_boolean() == Some(false)
            || (key == "jsonnet" && sets_nothing(value))
    })
}

/// One of [`TOOLS`]: the one that has a block, or else the one that the directory's files call for.
pub fn choose(source: &Node, tree: &SourceTree, directory: &Directory) -> Result<&'static str> {
    let named: Vec<_> =
        TOOLS.into_iter().filter(|tool| source.get(tool).is_some_and(|block| !block.is_null())).collect();
    Ok(match named[..] {
        [only] => only,
        [] if !tree.loader().kustomization_names(directory).is_empty() => "kustomize",
        [] if tree.loader().exists(&directory.path.join("Chart.yaml")) => "helm",
        [] => "directory",
        _ => return Err(invalid(source.span, format!("a source cannot have both {}", named.join(" and ")))),
    })
}
