//! What a Kustomization that fails would have read, so that it is no excuse for all that a cluster lacks.

use std::sync::Arc;

use super::manifests_below;
use crate::base::source::Span;
use crate::build::declared::Unmade;
use crate::gitops::deployers::may_deploy;
use crate::gitops::repositories::SourceTree;
use crate::vfs::Entry;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::Node;

/// `spec` is the Kustomization's, and `directory` is where its `path` leads.
pub fn trace(files_of_user: &Loader, tree: &SourceTree, directory: &Directory, spec: &Node) -> Unmade {
    let read = Arc::default();
    let tree = tree.recording_into(&read);
    let loader = tree.loader();
    let mut entries = spec.items_at(&["components"]).to_vec();
    if loader.kustomization_names(directory).is_empty() {
        let Ok(listed) = manifests_below(&tree, &directory.path, Span::NONE) else { return Unmade::Unknown };
        entries.extend(listed);
    } else {
        entries.push(Node::string(".", Span::NONE));
    }
    for entry in entries {
        if let Ok((path, Entry::Directory)) = loader.resolve(directory, entry.text().as_ref()) {
            // A kustomization that cannot be read may name anything.
            let mut included = tree.composer.trace(Directory::local(path.clone())).into_iter().chain([path]);
            if included.any(|one| tree.composer.open(&Directory::local(one), Span::NONE).is_err()) {
                return Unmade::Unknown;
            }
        }
    }
    let texts: Arc<[String]> = read.found().into_iter().filter_map(|file| files_of_user.skim_text(&file)).collect();
    if texts.iter().any(|text| may_deploy(text)) { Unmade::Unknown } else { Unmade::Files(texts) }
}
