//! Why something that no build reads may be meant that way.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Unlisted, is_in_a_name};
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::k8s::Id;
use crate::kustomization::NamedInput;
use crate::project::Project;
use crate::review::unread::resemblance::is_operation;
use crate::vfs::loader::{Directory, Loader};
use crate::vfs::{self, remote};
use crate::yaml::{Node, parse};

/// Words in the name of a file or a directory that mark it as not deployed with the rest.
const MARKS: [&str; 10] =
    ["bak", "deprecated", "disabled", "example", "examples", "optional", "sample", "samples", "template", "tmpl"];
/// The usual names of directories that are not.
const SET_APART: [&str; 11] =
    ["archive", "archived", "ci", "components", "docs", "old", "overlays", "templates", "test", "testdata", "tests"];
/// Groups whose objects look like resources, and are the settings of some tool.
const TOOLS: [&str; 10] = [
    "backstage.io",
    "chainsaw.kyverno.io",
    "cli.kyverno.io",
    "eksctl.io",
    "k3d.io",
    "kind.x-k8s.io",
    "kpt.dev",
    "kustomize.config.k8s.io",
    "kuttl.dev",
    "skaffold",
];

pub fn take_out(unlisted: &mut Vec<Unlisted>, project: &Project) {
    let composer = project.composer().recording_into(&Arc::default());
    let loader = composer.loader();
    let mut owners = FxHashMap::default();
    unlisted.retain(|one| {
        let looks_deployable =
            || if one.path == one.file { holds_manifest(loader, one) } else { is_part(&composer, one) };
        let remarks = || Remarks::of(&composer, &one.kustomization);
        !is_set_apart(one)
            && looks_deployable()
            && !owners.entry(one.kustomization.clone()).or_insert_with(remarks).cover(one)
    });
}

/// From the kustomization's directory.
fn steps(Unlisted { path, kustomization, .. }: &Unlisted) -> impl Iterator<Item = &str> {
    let inside = kustomization.parent().and_then(|directory| path.strip_prefix(directory).ok());
    inside.into_iter().flatten().filter_map(|step| step.to_str())
}

fn is_set_apart(one: &Unlisted) -> bool {
    let has_mark = |step: &str| step.split(['-', '_', '.']).any(|word| MARKS.contains(&word));
    steps(one).any(|step| step.starts_with(['.', '_']) || SET_APART.contains(&step) || has_mark(step))
}

fn holds_manifest(loader: &Loader, one: &Unlisted) -> bool {
    let is_for_cluster = |document: &Node| {
        let id = Id::of(document);
        let is_of_tool = TOOLS.contains(&id.group.as_str())
            || document.dig(&["metadata", "annotations", "config.kubernetes.io/local-config"]).is_some();
        document.items().iter().any(is_operation) || (!id.kind.is_empty() && !id.name.is_empty() && !is_of_tool)
    };
    one.documents(loader).is_some_and(|documents| documents.iter().any(is_for_cluster))
}

/// A Component is an option. An overlay of something beside it, or of a base that the kustomization lists too, is a
/// variant. Neither is meant to be listed.
fn is_part(composer: &Composer, Unlisted { path, kustomization, .. }: &Unlisted) -> bool {
    let (directory, owner) = (Directory::local(path.clone()), kustomization.parent().unwrap_or(path));
    let is_beside = |included: &PathBuf| included.starts_with(owner) && !included.starts_with(path);
    composer.open(&directory, Span::NONE).is_ok_and(|own| !own.is_component && !own.named_inputs().is_empty())
        && bases_of(composer, path).is_disjoint(&bases_of(composer, owner))
        && !composer.trace(directory).iter().any(is_beside)
}

/// The directories that a kustomization itself lists, but for Components.
fn bases_of(composer: &Composer, directory: &Path) -> FxHashSet<PathBuf> {
    let directory = Directory::local(directory.to_owned());
    let Ok(own) = composer.open(&directory, Span::NONE) else { return FxHashSet::default() };
    let listed = own.named_inputs().into_iter().filter_map(|input| match input {
        NamedInput::Included(entry) => composer.loader().local_directory(&directory, entry),
        _ => None,
    });
    let is_base = |listed: &Directory| composer.open(listed, Span::NONE).is_ok_and(|base| !base.is_component);
    listed.filter(is_base).map(|base| base.path).collect()
}

/// What a kustomization says of the files beside it, without listing them.
#[derive(Default)]
struct Remarks {
    /// It cannot be read or names something that is missing, and so may have meant any file.
    is_at_fault: bool,
    /// In its comments, and in the settings of its plugins.
    words: FxHashSet<String>,
    /// A comment such as `# - web/` parks all the files in that folder, and `# - web/a.yaml` only the one.
    folders: FxHashSet<String>,
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !is_in_a_name(c)).map(|word| word.trim_end_matches('.').to_owned())
}

impl Remarks {
    fn of(composer: &Composer, kustomization: &Path) -> Self {
        let (loader, directory) = (composer.loader(), Directory::local(kustomization.with_file_name("")));
        let (Some(source), Ok(owner)) = (loader.peek(kustomization), composer.open(&directory, Span::NONE)) else {
            return Self { is_at_fault: true, ..Self::default() };
        };
        let mut remarks = Self::default();
        for comment in parse::comments(&source.text) {
            remarks.words.extend(words_of(&comment.text));
            if !words_of(&comment.text).any(|word| vfs::is_manifest_name(Path::new(&word))) {
                remarks.folders.extend(words_of(&comment.text));
            }
        }
        for input in owner.named_inputs() {
            match input {
                NamedInput::Included(entry) | NamedInput::File(entry) => {
                    remarks.is_at_fault |= !remote::is_remote(entry.text())
                        && loader.resolve(&directory, Path::new(entry.text())).is_err();
                }
                NamedInput::Generators(entries) | NamedInput::Transformers(entries) => {
                    let local = entries.iter().filter(|entry| !remote::is_http(entry.text()));
                    for settings in local.filter_map(|entry| loader.inline_or_file(&directory, entry).ok()) {
                        remarks.words.extend(words_of(&settings.text));
                    }
                }
                NamedInput::Chart(_) | NamedInput::Program => {}
            }
        }
        remarks
    }

    fn cover(&self, one: &Unlisted) -> bool {
        self.is_at_fault
            || steps(one).last().is_some_and(|name| self.words.contains(name))
            || steps(one).next().is_some_and(|folder| self.folders.contains(folder))
    }
}
