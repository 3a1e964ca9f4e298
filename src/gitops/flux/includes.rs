//! A GitRepository's `include`, which copies parts of other ones into it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::source::{self, FluxSource};
use crate::base::paths;
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Stop, Work};
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::yaml::{Node, json};

/// A directory of one source, and where it goes. Both paths start at the top of their source.
struct Part {
    tree: SourceTree,
    from: PathBuf,
    to: PathBuf,
}

/// `own` has the files of `repository` itself. `within` are the sources that wait for this one.
pub fn add(work: &mut Work<'_>, repository: &Resource, own: SourceTree, within: &[&str]) -> Attempt<FluxSource> {
    let (name, entries) = (repository.id().name.as_str(), repository.body().items_at(&["spec", "include"]));
    let (mut parts, mut absent_parts) = (vec![], vec![]);
    let inside = |path: &str| paths::clean(&Path::new("/").join(path)).components().skip(1).collect::<PathBuf>();
    for entry in entries {
        let other = entry.text_at(&["repository", "name"]);
        if other == name || within.contains(&other) {
            return Err(invalid(entry.span, format!("the GitRepository {other} includes itself")).into());
        }
        let to = inside(Some(entry.text_at(&["toPath"])).filter(|path| !path.is_empty()).unwrap_or(other));
        let from = inside(entry.text_at(&["fromPath"]));
        let text = |text| Node::string(text, entry.span);
        let reference = Node::map_of([("kind", text("GitRepository")), ("name", text(other))], entry.span);
        match source::find(work, &reference, repository.id().stored_namespace(), &[within, &[name]].concat()) {
            Ok(found) if found.absent_parts.is_empty() => parts.push(Part { tree: found.tree, from, to }),
            Ok(_) | Err(Stop::NotBuilt(_)) => absent_parts.push(to),
            Err(fault) => return Err(fault),
        }
    }
    if parts.is_empty() {
        return Ok(FluxSource { tree: own, absent_parts });
    }
    parts.insert(0, Part { tree: own, from: PathBuf::new(), to: PathBuf::new() });
    let keys: Vec<_> = parts.iter().map(|part| &part.tree.key).collect();
    let tree = work.repositories.for_copies(name, &format!("{keys:?} {}", json::compact(&entries)), |root, inputs| {
        let mut copies = BTreeMap::new();
        for Part { tree, from, to } in &parts {
            tree.recording_into(inputs).depend_on_matches(&from.to_string_lossy());
            for (file, below) in
                tree.files().iter().filter_map(|file| Some((file, Path::new(file).strip_prefix(from).ok()?)))
            {
                copies.insert(paths::clean(&root.join(to).join(below)), tree.loader().real_path(&tree.root.join(file)));
            }
        }
        copies
    });
    Ok(FluxSource { tree, absent_parts })
}
