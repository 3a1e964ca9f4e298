//! Whether something that the search did not follow may read a file, or has parked it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::suspects::is_kustomization;
use super::{Unlisted, is_in_a_name};
use crate::gitops::guess::Guess;
use crate::project::Project;
use crate::project::search::Found;
use crate::vfs::loader::Loader;
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{self, origin};

pub fn take_out(unlisted: &mut Vec<Unlisted>, project: &Project, found: &Found, scope: &[PathBuf]) {
    if unlisted.is_empty() {
        return;
    }
    let guesses = guesses(found);
    unlisted.retain(|one| !guesses.iter().any(|(top, guess)| may_read(guess, top, one)));
    let named = named_elsewhere(unlisted, &project.loader().recording_into(&Arc::default()), found, scope);
    unlisted.retain(|one| !named.contains(&one.path));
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
            if !rest.starts_with(is_in_a_name) && !file.starts_with(&one.path) {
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
