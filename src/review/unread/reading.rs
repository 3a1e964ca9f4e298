//! The files that the builds of one side account for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::resemblance;
use crate::base::path_map::PathSet;
use crate::gitops::guess::Guess;
use crate::gitops::{Cluster, Member};
use crate::project::build::{Build, Recipe};
use crate::vfs::inputs::{Changes, Input, Inputs};

/// Single files, and directories that stand for all that is in them.
#[derive(Default)]
pub struct Paths {
    files: FxHashSet<PathBuf>,
    directories: PathSet,
}

impl Paths {
    pub fn holds(&self, path: &Path) -> bool {
        self.files.contains(path) || self.directories.covers(path)
    }

    /// What went into a result.
    fn add_used(&mut self, inputs: &Arc<Inputs>) {
        inputs.for_each(|input| match input {
            Input::Used(path) | Input::Link(path) => _ = self.files.insert(path.clone()),
            Input::Anything => self.directories.insert("/".into()),
            _ => {}
        });
    }

    /// What may have gone into a result that was not made.
    fn add_found(&mut self, inputs: &Arc<Inputs>) {
        self.add_used(inputs);
        self.files.extend(inputs.found());
    }
}

/// What was read, what is deployed and was not rendered, and what an unmade build may read.
#[derive(Default)]
pub struct Reading {
    /// Read by a build that was made, or by one whose failure is reported.
    pub read: Paths,
    /// Needed by a chart or a plugin that was not run.
    pub not_rendered: Paths,
    /// Each with the top of its repository.
    guesses: Vec<(PathBuf, Guess)>,
}

impl Reading {
    pub fn of<'a>(builds: impl Iterator<Item = &'a Build>, changes: &Changes<'_>) -> Self {
        let mut reading = Self::default();
        builds.for_each(|build| reading.add(build, changes));
        reading
    }

    fn add(&mut self, build: &Build, changes: &Changes<'_>) {
        self.read.add_used(build.project.inputs_of_policies());
        match &build.recipe {
            Recipe::Cluster(own) => {
                own.cluster.members.iter().for_each(|member| self.add_member(&own.cluster, member, changes))
            }
            _ if let Some(path) = build.unsearched() => self.read.directories.insert(path.to_owned()),
            _ if build.summary().has_failed => self.read.add_found(&build.trace()),
            Recipe::Chart { directory } => {
                let mut own = Paths::default();
                own.add_used(&build.summary().inputs);
                let is_read =
                    |file: &PathBuf| !resemblance::is_for_deployer(file.strip_prefix(directory).unwrap_or(file));
                self.read.files.extend(own.files.into_iter().filter(is_read));
            }
            _ => self.read.add_used(&build.summary().inputs),
        }
        if build.cluster().is_none() && build.unsearched().is_none() {
            self.not_rendered.add_used(&build.summary().unread);
        }
        if let Some(output) = build.committed_output().filter(|output| changes.touch(output)) {
            self.add_fresh_output(build, output);
        }
    }

    /// Only a file that holds just what the site gives is shown by the site's own changes.
    fn add_fresh_output(&mut self, site: &Build, output: &Path) {
        let Some(rendering) = site.render().rendering else { return };
        let whole = [rendering.to_yaml(), rendering.to_json()].map(|text| (output.to_owned(), text));
        let parts = rendering.to_files().into_iter().map(|(name, text)| (output.join(name), text));
        let loader = site.project.loader();
        let is_fresh = |(path, text): &(PathBuf, String)| {
            !loader.is_stream(path) && loader.skim(path).is_ok_and(|found| found.lines().eq(text.as_bytes().lines()))
        };
        self.read.files.extend(whole.into_iter().chain(parts).filter(is_fresh).map(|(path, _)| path));
    }

    fn add_member(&mut self, cluster: &Cluster, member: &Member, changes: &Changes<'_>) {
        self.read.add_used(&member.inputs);
        self.not_rendered.add_used(&member.unread);
        member.unread.for_each(|input| {
            if let Input::Directory(directory) = input {
                self.not_rendered.directories.insert(directory.clone());
            }
        });
        // A build that has stopped is reported itself, if the change bears on it.
        let has_stopped = !member.problems.is_empty() || (member.excused.is_some() && member.rendering.is_none());
        if has_stopped && changes.affect(&member.inputs) {
            self.read.add_found(&member.inputs);
            if member.rendering.is_none() {
                self.read.directories.extend(member.path.clone());
            }
        }
        if let Some(declaration) = member.task.declaration.as_ref()
            && member.blind_spot().is_some()
            && !declaration.is_flux_kustomization()
        {
            self.guesses.push((cluster.top.clone(), Guess::of(declaration)));
        }
    }

    /// Whether a build that could not be made may take this as a values file.
    pub fn may_be_values(&self, file: &Path) -> bool {
        self.any_guess(file, |guess, path| guess.values_files.is_match(path))
    }

    /// Whether a build that could not be made may deploy this directory.
    pub fn may_be_deployed(&self, directory: &Path) -> bool {
        self.any_guess(directory, |guess, path| guess.directories.is_match(path))
    }

    fn any_guess(&self, path: &Path, test: impl Fn(&Guess, &Path) -> bool) -> bool {
        self.guesses.iter().any(|(top, guess)| path.strip_prefix(top).is_ok_and(|inside| test(guess, inside)))
    }
}
