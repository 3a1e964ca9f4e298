//! Whether something that the search did not follow may read a file, or has parked it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use super::{Unlisted, is_in_a_name};
use crate::gitops::guess::Guess;
use crate::project::Project;
use crate::project::search::Found;
use crate::vfs::loader::{Loader, is_kustomization_file};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{self, origin};

/// Files of commands, which may hand a manifest to `kubectl apply -f`.
const SCRIPT_NAMES: [&str; 6] =
    [".gitlab-ci.yml", ".justfile", "Makefile", "Taskfile.yaml", "Taskfile.yml", "justfile"];
const SCRIPT_DIRECTORIES: [&str; 4] = [".forgejo", ".gitea", ".github", ".taskfiles"];

/// Of what it takes out, it gives the files that a script names. A directory is a build of its own.
pub fn take_out(unlisted: &mut Vec<Unlisted>, project: &Project, found: &Found, scope: &[PathBuf]) -> Vec<PathBuf> {
    if unlisted.is_empty() {
        return vec![];
    }
    let guesses = guesses(found);
    unlisted.retain(|one| !guesses.iter().any(|(top, guess)| may_read(guess, top, one)));
    let named = named_elsewhere(unlisted, &project.loader().recording_into(&Arc::default()), found, scope);
    let taken = unlisted.extract_if(.., |one| named.contains_key(&one.path));
    taken.filter(|one| one.path == one.file && named[&one.path]).map(|one| one.file).collect()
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
    let matches =
        |patterns: &globset::GlobSet, path: &Path| path.strip_prefix(top).is_ok_and(|inside| patterns.is_match(inside));
    one.own_directory().is_some_and(|directory| matches(&guess.directories, directory))
        || matches(&guess.values_files, &one.file)
}

/// Those whose path ends as one does that is spelt in a deployer, a script or a file outside the search, which we may
/// not have followed, or in the comment of another kustomization. Each has whether a script is among those.
fn named_elsewhere(
    unlisted: &[Unlisted],
    loader: &Loader,
    found: &Found,
    scope: &[PathBuf],
) -> FxHashMap<PathBuf, bool> {
    let ending =
        |path: &Path| Some(format!("{}/{}", path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?));
    let mut endings = vec![];
    for one in unlisted {
        let folder = one.own_directory();
        endings.extend(folder.into_iter().chain([&*one.path]).filter_map(|path| Some((ending(path)?, one))));
    }
    let Ok(finder) = AhoCorasick::new(endings.iter().map(|(ending, _)| ending)) else { return FxHashMap::default() };
    let deployers = found.may_deploy.iter().filter(|(_, may_deploy)| **may_deploy).map(|(file, _)| file.clone());
    let whole =
        deployers.chain(unsearched_files(loader, scope)).filter_map(|file| Some((loader.skim_text(&file)?, file)));
    let comments = |file: &PathBuf| {
        let text = loader.skim_text(file)?;
        Some((
            text.lines().filter_map(|line| Some(line.split_once('#')?.1)).collect::<Vec<_>>().join("\n"),
            file.clone(),
        ))
    };
    let parked = found.passed_over.files.iter().filter(|file| is_kustomization_file(file)).filter_map(comments);
    let mut named = FxHashMap::default();
    for (text, file) in whole.chain(parked) {
        for place in finder.find_overlapping_iter(&text) {
            let (rest, one) = (text[place.end()..].trim_start_matches('/'), endings[place.pattern()].1);
            if !rest.starts_with(is_in_a_name) && !file.starts_with(&one.path) {
                *named.entry(one.path.clone()).or_default() |= is_script(&file);
            }
        }
    }
    named
}

/// The scripts of the repository, and its manifests that lie outside the directories that were searched.
fn unsearched_files(loader: &Loader, scope: &[PathBuf]) -> Vec<PathBuf> {
    let Some(top) = scope.first().and_then(|first| origin::top_above(first)) else { return vec![] };
    let (mut walk, mut files, ignored) = (Walk::new(loader, top), vec![], loader.ignored(top));
    let is_passed_over = |path: &PathBuf| {
        ignored.contains(path) || (path != top && vfs::is_hidden(path) && !is_named(path, &SCRIPT_DIRECTORIES))
    };
    let is_manifest_outside = |file: &Path| {
        vfs::is_manifest_name(file) && !vfs::is_hidden(file) && !scope.iter().any(|searched| file.starts_with(searched))
    };
    while let Some(visit) = walk.next() {
        match visit {
            Visit::Enter(directory) if is_passed_over(&directory) => walk.skip_directory(),
            Visit::File(file) if is_script(&file) || is_manifest_outside(&file) => files.push(file),
            _ => {}
        }
    }
    files
}

fn is_named(path: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| path.ends_with(name))
}

fn is_script(file: &Path) -> bool {
    is_named(file, &SCRIPT_NAMES)
        || file.extension().is_some_and(|ending| ending == "sh" || ending == "just")
        || (vfs::is_manifest_name(file) && file.ancestors().any(|above| is_named(above, &SCRIPT_DIRECTORIES)))
}
