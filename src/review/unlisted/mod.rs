//! `unlisted-file`: a manifest, a patch or a directory beside a kustomization that nothing reads.
//!
//! `suspects` finds what no build of the search reads. `excuses` then drops what may be meant that way,
//! `unfollowed` what something else may read, and `saved_output` what the kustomization itself made. Only that renders.

mod excuses;
mod saved_output;
mod suspects;
mod unfollowed;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::revision::Sides;
use super::settings;
use crate::analysis::check::CheckOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::{Finding, Note};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::project::Project;
use crate::project::search::Found;
use crate::vfs::inputs::Changes;
use crate::vfs::loader::Loader;
use crate::yaml::{Node, parse};

/// One file or directory.
pub struct Unlisted {
    path: PathBuf,
    /// The file to point at: itself, or one in it.
    file: PathBuf,
    /// The file that would list it.
    kustomization: PathBuf,
}

impl Unlisted {
    /// The directory of its file, unless that is the kustomization's too.
    fn own_directory(&self) -> Option<&Path> {
        self.file.parent().filter(|directory| Some(*directory) != self.kustomization.parent())
    }

    /// `None` if its file cannot be read or parsed.
    fn documents(&self, loader: &Loader) -> Option<Vec<Node>> {
        parse::documents(&*loader.peek(&self.file)?).ok()
    }
}

/// What no build reads.
pub struct Leftovers {
    pub unlisted: Vec<Unlisted>,
    /// Files that are no slip, as a script names them or they are saved output. They may be deployed unchecked.
    pub applied_apart: Vec<PathBuf>,
}

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || "-_.".contains(c)
}

/// `scope` holds the directories that the search went through. With `changes`, only what those touch is looked at.
pub fn find(project: &Project, found: &Found, scope: &[PathBuf], changes: Option<&Changes<'_>>) -> Leftovers {
    let is_wanted = |path: &Path, kustomization: &Path| {
        changes.is_none_or(|changes| changes.touch(path) || changes.touch(kustomization))
    };
    let mut unlisted = suspects::among(project, found, &is_wanted);
    excuses::take_out(&mut unlisted, project);
    let mut applied_apart = unfollowed::take_out(&mut unlisted, project, found, scope);
    applied_apart.extend(saved_output::take_out(&mut unlisted, project));
    unlisted.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    Leftovers { unlisted, applied_apart }
}

/// Takes those that were unlisted at the revision too out of `unlisted`, and gives them.
pub fn take_old(unlisted: &mut Vec<Unlisted>, sides: &Sides) -> Vec<Unlisted> {
    if unlisted.is_empty() {
        return vec![];
    }
    let earlier = find(&sides.then, &sides.old, &sides.scope, Some(&Changes::new(&sides.changed))).unlisted;
    let has_moved = |old: &Unlisted, new: &Unlisted| {
        old.path.file_name() == new.path.file_name() && !sides.now.loader().exists(&old.kustomization)
    };
    unlisted.extract_if(.., |new| earlier.iter().any(|old| old.path == new.path || has_moved(old, new))).collect()
}

/// Each at the level that the settings give the rule.
pub fn findings(unlisted: &[Unlisted], project: &Project, given: &CheckOptions) -> Vec<Finding> {
    let (loader, options) = (project.loader(), LazyCell::new(|| settings::with_project(project, given)));
    let finding = |Unlisted { path, file, kustomization }: &Unlisted| {
        let name = paths::display(path, kustomization.parent()?);
        let what = if path == file { name } else { format!("the directory {name}") };
        let warning = Diagnostic::warning(
            RuleName::UnlistedFile,
            Span::NONE,
            format!("nothing reads {what}, so it is not deployed"),
        )
        .hint("list it in the kustomization, delete it, or name it in a comment there to show that it is parked");
        let warning = options.as_ref().ok().filter(|options| !options.skip_rules)?.at_its_level(warning)?;
        let note = Note {
            message: "this does not list it".to_owned(),
            file: Some(loader.display_path(kustomization)),
            line: Some(1),
        };
        let (file, line, column) = (Some(loader.display_path(file)), Some(1), Some(1));
        Some(Finding { file, line, column, related: vec![note], ..Finding::from(&warning) })
    };
    unlisted.iter().filter_map(finding).collect()
}
