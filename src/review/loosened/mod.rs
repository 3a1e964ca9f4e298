//! Edits that take something out of the gate's sight, each with what it hides.

mod ignore_files;
mod settings;
pub mod vanished;
mod waivers;

use std::path::PathBuf;

use super::revision::{Pair, Sides};
use crate::analysis::check::CheckOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::{Finding, Note};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::vfs::loader::Loader;

pub fn findings(sides: &Sides, pairs: &[Pair<'_>], given: &CheckOptions) -> Vec<Finding> {
    let mut found = settings::findings(sides, pairs, given);
    found.extend(ignore_files::findings(sides));
    found.extend(vanished::finding(sides));
    found.extend(waivers::findings(pairs));
    found
}

fn warning(span: Span, message: String) -> Diagnostic {
    Diagnostic::warning(RuleName::LoosenedGate, span, message)
}

fn hidden_paths<'a>(loader: &Loader, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Note> {
    let mut names: Vec<_> = paths.into_iter().map(|path| loader.display_path(path)).collect();
    names.sort_unstable();
    names.into_iter().map(|name| Note::plain(format!("it hides {name}"))).collect()
}
