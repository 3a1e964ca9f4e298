//! Edits that take something out of the gate's sight, each with what it hides.
//!
//! Each file compares one thing between the two sides: settings, policies, ignore files, waivers, or builds that are no
//! longer found. They report an edit, and never undo it: the rest of the review runs under the new side's settings.

mod ignore_files;
mod policies;
mod settings;
pub mod vanished;
mod waivers;

use std::path::{Path, PathBuf};

use super::revision::{Pair, Sides};
use super::unread::OldFiles;
use crate::analysis::check::CheckOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::{Finding, Note};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::helm::CHART_FILE;
use crate::project::Project;
use crate::project::build::Build;
use crate::vfs::inputs::Changes;
use crate::vfs::loader::{KUSTOMIZATION_NAMES, Loader, PROJECT_FILE};

pub fn findings(sides: &Sides, pairs: &[Pair<'_>], given: &CheckOptions) -> Vec<Finding> {
    let mut found = settings::findings(sides, pairs, given);
    found.extend(ignore_files::findings(sides));
    found.extend(vanished::finding(sides));
    found.extend(waivers::findings(pairs));
    found
}

/// Whether [`findings`] could have any. It spares the hook a search of the old side.
pub fn is_possible(project: &Project, then: OldFiles<'_>, changed: &[PathBuf], builds: &[&Build]) -> bool {
    let is_named = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
    let may_hide = |path: &PathBuf| {
        is_named(path, &[PROJECT_FILE, CHART_FILE])
            || is_named(path, &ignore_files::NAMES)
            || (is_named(path, &KUSTOMIZATION_NAMES) && then().is_some_and(|then| !then.exists(path)))
    };
    changed.iter().any(may_hide)
        || Changes::new(changed).affect(&project.trace_settings())
        || builds.iter().any(|build| !build.summary().with_waivers.is_empty())
}

fn warning(span: Span, message: String) -> Diagnostic {
    Diagnostic::warning(RuleName::LoosenedGate, span, message)
}

fn hidden_paths<'a>(loader: &Loader, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Note> {
    let mut names: Vec<_> = paths.into_iter().map(|path| loader.display_path(path)).collect();
    names.sort_unstable();
    names.into_iter().map(|name| Note::plain(format!("it hides {name}"))).collect()
}
