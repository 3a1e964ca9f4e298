//! Says why a path could not be read, without quoting what may be a Secret.

use super::is_inline;
use super::{Directory, Loader};
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::Symptom;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::{paths, suggest};
use crate::vfs::boundary::Private;
use crate::vfs::remote::NotFetched;
use std::io;
use std::path::Path;
use std::sync::Arc;

impl Loader {
    pub fn missing(&self, from: &Directory, name: &str, span: Span, error: &io::Error) -> Diagnostic {
        // What is not a plausible file name may be an inline document with a Secret in it.
        if is_inline(name) {
            return Diagnostic::error(
                RuleName::MissingFile,
                span,
                "this is neither the name of a file nor a valid inline document",
            );
        } else if error.kind() != io::ErrorKind::NotFound {
            return unreadable(name, span, error);
        }
        let wanted = paths::clean(&from.path.join(name));
        // They give only the hint, so no build depends on them.
        let unrecorded = self.recording_into(&Arc::default());
        let siblings = wanted.parent().and_then(|parent| unrecorded.list(parent).ok()).unwrap_or_default();
        let names = siblings.iter().filter_map(|sibling| sibling.file_name()?.to_str());
        let hint = wanted.file_name().and_then(|file| suggest::did_you_mean(file.to_str()?, names));
        Diagnostic::error(RuleName::MissingFile, span, format!("\"{name}\" does not exist"))
            .hint(format!("it was looked for at {}", self.display_path(&wanted)))
            .maybe_hint(hint)
    }

    /// Like [`Self::missing`], for a path that no file names.
    pub fn missing_path(&self, path: &Path, span: Span, error: &io::Error) -> Diagnostic {
        self.missing(&self.working_directory(), &self.display_path(path), span, error)
    }
}

pub(super) fn unreadable(name: &str, span: Span, error: &io::Error) -> Diagnostic {
    if NotFetched::is_cause_of(error) {
        return super::not_fetched(name, span);
    }
    let message = format!("cannot read \"{name}\": {error}");
    match (Private::in_error(error), error.kind()) {
        (Some(private), _) => Diagnostic::error(RuleName::OutsideRoot, span, message).hint(private.hint()),
        (None, io::ErrorKind::FileTooLarge) => crate::base::limits::exceeded(span, message),
        (None, _) => Diagnostic::error(RuleName::MissingFile, span, message).with_symptom(Symptom::Unreadable),
    }
}
