//! Why something that no build reads may be in order all the same.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::Unlisted;
use super::suspects::is_kustomization;
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::gitops::guess::Guess;
use crate::k8s::Id;
use crate::kustomization::NamedInput;
use crate::project::Project;
use crate::project::search::Found;
use crate::review::unread::resemblance::is_operation;
use crate::vfs::loader::{Directory, Loader};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{self, origin, remote};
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

pub fn take_out(unlisted: &mut Vec<Unlisted>, project: &Project, found: &Found, scope: &[PathBuf]) {
    let composer = project.composer().recording_into(&Arc::default());
    let loader = composer.loader();
    unlisted.retain(|one| {
        let looks_deployable =
            if one.path == one.file { holds_manifest(loader, &one.file) } else { is_part(&composer, one) };
        !is_set_apart(one) && looks_deployable && !is_spoken_of(&composer, one)
    });
    if unlisted.is_empty() {
        return;
    }
    let guesses = guesses(found);
    unlisted.retain(|one| !guesses.iter().any(|(top, guess)| may_read(guess, top, one)));
    let named = named_elsewhere(unlisted, loader, found, scope);
    unlisted.retain(|one| !named.contains(&one.path));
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

fn holds_manifest(loader: &Loader, file: &Path) -> bool {
    let is_for_cluster = |document: &Node| {
        let id = Id::of(document);
        let is_of_tool = TOOLS.contains(&id.group.as_str())
            || document.dig(&["metadata", "annotations", "config.kubernetes.io/local-config"]).is_some();
        document.items().iter().any(is_operation) || (!id.kind.is_empty() && !id.name.is_empty() && !is_of_tool)
    };
    let documents = loader.peek(file).and_then(|source| parse::documents(&source).ok());
    documents.is_some_and(|documents| documents.iter().any(is_for_cluster))
}

/// A Component is an option, and an overlay of something beside it is a variant. Neither is meant to be listed.
fn is_part(composer: &Composer, Unlisted { path, kustomization, .. }: &Unlisted) -> bool {
    let (directory, owner) = (Directory::local(path.clone()), kustomization.parent().unwrap_or(path));
    let is_beside = |included: &PathBuf| included.starts_with(owner) && !included.starts_with(path);
    composer.open(&directory, Span::NONE).is_ok_and(|own| !own.is_component && !own.named_inputs().is_empty())
        && !composer.trace(directory).iter().any(is_beside)
}

/// Whether a comment parks it, or a plugin's settings name it. A kustomization that is at fault itself may have meant it.
fn is_spoken_of(composer: &Composer, one: &Unlisted) -> bool {
    let (loader, directory) = (composer.loader(), Directory::local(one.kustomization.with_file_name("")));
    let (Some(source), Ok(owner)) = (loader.peek(&one.kustomization), composer.open(&directory, Span::NONE)) else {
        return true;
    };
    let names_it = |text: &str| {
        let words = text.split(|c: char| !(c.is_alphanumeric() || "-_.".contains(c)));
        words
            .map(|word| word.trim_end_matches('.'))
            .any(|word| steps(one).last() == Some(word) || is_parked_folder(one, word, text))
    };
    let may_mean_it = |input: NamedInput<'_>| match input {
        NamedInput::Included(entry) | NamedInput::File(entry) => {
            let is_remote = remote::is_http(entry.text()) || remote::GitUrl::parse(entry.text()).is_some();
            !is_remote && loader.resolve(&directory, Path::new(entry.text())).is_err()
        }
        NamedInput::Generators(entries) | NamedInput::Transformers(entries) => entries.iter().any(|entry| {
            let settings = loader.inline_or_file(&directory, entry);
            settings.is_ok_and(|settings| names_it(&settings.text))
        }),
        NamedInput::Chart(_) | NamedInput::Program => false,
    };
    parse::comments(&source.text).iter().any(|comment| names_it(&comment.text))
        || owner.named_inputs().into_iter().any(may_mean_it)
}

/// A comment such as `# - web/` parks all the files in that folder, and `# - web/a.yaml` only the one.
fn is_parked_folder(one: &Unlisted, word: &str, comment: &str) -> bool {
    let names_a_file_in_it = || comment.split_whitespace().any(|path| vfs::is_manifest_name(Path::new(path)));
    steps(one).next() == Some(word) && !names_a_file_in_it()
}

/// For the builds that could not be made, or whose files came from a copy of some repository. Each has its top.
fn guesses(found: &Found) -> Vec<(&Path, Guess)> {
    let mut guesses = vec![];
    for cluster in found.builds.iter().chain(&found.unaffected).filter_map(|build| Some(&build.cluster()?.cluster)) {
        let unfollowed = cluster.members.iter().filter(|member| {
            member.is_from_elsewhere
                || member.may_lack_destinations
                || (member.reason().is_some() && member.rendering.is_none())
        });
        guesses.extend(
            unfollowed.filter_map(|member| Some((&*cluster.top, Guess::of(member.task.declaration.as_ref()?)))),
        );
    }
    guesses
}

fn may_read(guess: &Guess, top: &Path, one: &Unlisted) -> bool {
    let own_directory = one.file.parent().filter(|directory| Some(*directory) != one.kustomization.parent());
    let matches =
        |patterns: &globset::GlobSet, path: &Path| path.strip_prefix(top).is_ok_and(|inside| patterns.is_match(inside));
    own_directory.is_some_and(|directory| matches(&guess.directories, directory))
        || matches(&guess.values_files, &one.file)
}

/// Those whose path ends as one does that is spelt in a deployer or a file outside the search, which we may not have
/// followed, or in the comment of another kustomization.
fn named_elsewhere(unlisted: &[Unlisted], loader: &Loader, found: &Found, scope: &[PathBuf]) -> FxHashSet<PathBuf> {
    let ending =
        |path: &Path| Some(format!("{}/{}", path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?));
    let mut endings = vec![];
    for one in unlisted {
        let folder = one.file.parent().filter(|directory| Some(*directory) != one.kustomization.parent());
        endings.extend(folder.into_iter().chain([&*one.path]).filter_map(|path| Some((ending(path)?, one))));
    }
    let Ok(finder) = AhoCorasick::new(endings.iter().map(|(ending, _)| ending)) else { return FxHashSet::default() };
    let deployers = found.may_deploy.iter().filter(|(_, may_deploy)| **may_deploy).map(|(file, _)| file.clone());
    let whole = deployers.chain(files_outside(loader, scope)).filter_map(|file| Some((loader.skim_text(&file)?, file)));
    let comments = |file: &PathBuf| {
        let text = loader.skim_text(file)?;
        Some((
            text.lines().filter_map(|line| Some(line.split_once('#')?.1)).collect::<Vec<_>>().join("\n"),
            file.clone(),
        ))
    };
    let parked = found.passed_over.files.iter().filter(|file| is_kustomization(file)).filter_map(comments);
    let mut named = FxHashSet::default();
    for (text, file) in whole.chain(parked) {
        for place in finder.find_overlapping_iter(&text) {
            let (rest, one) = (text[place.end()..].trim_start_matches('/'), endings[place.pattern()].1);
            if !rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c)) && !file.starts_with(&one.path) {
                named.insert(one.path.clone());
            }
        }
    }
    named
}

/// The manifests of the repository that lie outside the directories that were searched.
fn files_outside(loader: &Loader, scope: &[PathBuf]) -> Vec<PathBuf> {
    let Some(top) = scope.first().and_then(|first| origin::top_above(first)) else { return vec![] };
    let (mut walk, mut files) = (Walk::without_hidden(loader, top), vec![]);
    let ignored = if scope.iter().any(|directory| directory == top) { return files } else { loader.ignored(top) };
    while let Some(visit) = walk.next() {
        match visit {
            Visit::Enter(directory) if scope.contains(&directory) || ignored.contains(&directory) => {
                walk.skip_directory()
            }
            Visit::File(file) if vfs::is_manifest_name(&file) => files.push(file),
            _ => {}
        }
    }
    files
}
