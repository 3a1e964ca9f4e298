//! Whether a file is the output of the kustomization beside it, saved for another tool to apply.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Unlisted;
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::k8s::Id;
use crate::kustomization::NamedInput;
use crate::project::Project;
use crate::vfs::loader::Directory;
use crate::yaml::Node;

/// Gives the files that it takes out.
pub fn take_out(unlisted: &mut Vec<Unlisted>, project: &Project) -> Vec<PathBuf> {
    let composer = project.composer().recording_into(&Arc::default());
    unlisted.extract_if(.., |one| one.path == one.file && is_output(&composer, one)).map(|one| one.file).collect()
}

fn is_output(composer: &Composer, one: &Unlisted) -> bool {
    // Most unlisted files hold one document, and those are not worth a build.
    let Some(documents) = one.documents(composer.loader()).filter(|documents| documents.len() > 1) else {
        return false;
    };
    let directory = Directory::local(one.kustomization.with_file_name(""));
    (documents.iter().any(is_from_helm) && has_chart(composer, &directory))
        || is_mostly_built(&documents, composer, &directory)
}

fn is_from_helm(document: &Node) -> bool {
    let label = |name| document.text_at(&["metadata", "labels", name]);
    label("app.kubernetes.io/managed-by") == "Helm" || !label("helm.sh/chart").is_empty()
}

fn has_chart(composer: &Composer, directory: &Directory) -> bool {
    let is_chart = |input: &NamedInput<'_>| matches!(input, NamedInput::Chart(_));
    composer.open(directory, Span::NONE).is_ok_and(|own| own.named_inputs().iter().any(is_chart))
}

/// Not all need be, as saved output falls behind. Whole values are compared, since a patch has the same names.
fn is_mostly_built(documents: &[Node], composer: &Composer, directory: &Directory) -> bool {
    let Ok(rendering) = composer.build(directory) else { return false };
    let built: FxHashMap<_, _> = rendering.resources.iter().map(|one| (one.id(), one.body())).collect();
    let is_built = |document: &&Node| built.get(&Id::of(document)) == Some(document);
    documents.iter().filter(is_built).count() * 2 > documents.len()
}
