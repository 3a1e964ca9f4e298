//! Reads the files that the entries of a kustomization name, where the load restrictor allows that.

use super::errors::unreadable;
use super::{Directory, IfMissing, Loader};
use crate::base::diagnostic::{Diagnostic, Result, Symptom};
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Source, Span};
use crate::base::{credentials, paths};
use crate::vfs::remote;
use crate::yaml::Spanned;
use std::path::{Path, PathBuf};
use std::sync::Arc;

impl Loader {
    /// The text inside a string, as a source whose lines point back into the string.
    pub fn inline(&self, text: &str, holder: Span) -> Arc<Source> {
        self.sources().add(Origin::Inline(holder), text.to_owned())
    }

    /// An entry that may be a path or the documents themselves.
    pub fn inline_or_file(&self, from: &Directory, entry: &Spanned) -> Result<Arc<Source>> {
        if is_inline(entry.text()) { Ok(self.inline(entry.text(), entry.span)) } else { self.source(from, entry) }
    }

    /// The text of the file or URL that `reference` names.
    pub fn source(&self, from: &Directory, reference: &Spanned) -> Result<Arc<Source>> {
        let (origin, bytes) = self.fetch(from, reference)?;
        self.sources().decode(origin, bytes)
    }

    /// The bytes of the file or URL that `reference` names, with where they came from.
    pub fn fetch(&self, from: &Directory, reference: &Spanned) -> Result<(Origin, Vec<u8>)> {
        let name = reference.text();
        if remote::is_http(name) {
            return self.fetch_url(reference, IfMissing::Download);
        }
        match self.resolve_file(from, Path::new(name)) {
            Ok(Some(path)) => self.read_allowed(from, path, reference),
            Ok(None) => Err(Diagnostic::error(
                RuleName::MissingFile,
                reference.span,
                format!("\"{name}\" is a directory, not a file"),
            )),
            Err(error) => Err(self.missing(from, name, reference.span, &error)),
        }
    }

    pub fn fetch_url(&self, url: &Spanned, if_missing: IfMissing) -> Result<(Origin, Vec<u8>)> {
        let refuse = |error| match unreadable(url.text(), url.span, &error) {
            fault if fault.symptom == Some(Symptom::Unreadable) => fault.with_symptom(Symptom::FailedDownload),
            fault => fault,
        };
        let bytes = self.download(url.text(), url.span, if_missing).map_err(refuse)?;
        Ok((Origin::Named(credentials::redact(url.text()).into_owned()), bytes))
    }

    pub(super) fn read_allowed(
        &self,
        from: &Directory,
        path: PathBuf,
        reference: &Spanned,
    ) -> Result<(Origin, Vec<u8>)> {
        self.ensure_allowed(from, &path, reference)?;
        let bytes = self.read_in(self.files_in(from, &path), &path);
        Ok((
            Origin::File(self.real_path(&path)),
            bytes.map_err(|error| unreadable(reference.text(), reference.span, &error))?,
        ))
    }

    /// Refuses a file that the kustomization in `from` may not read.
    pub fn ensure_allowed(&self, from: &Directory, path: &Path, reference: &Spanned) -> Result<()> {
        let is_restricted = self.store.restricted && !self.view.as_ref().is_some_and(|view| view.is_unrestricted());
        if paths::is_in(path, &from.path) || !(is_restricted || from.checkout.is_some()) {
            return Ok(());
        }
        let message = format!("\"{}\" leads outside the directory of this kustomization", reference.text());
        Err(Diagnostic::error(RuleName::OutsideRoot, reference.span, message).hint(
            "move the file in, include it through a kustomization of its own, or pass --load-restrictor LoadRestrictionsNone",
        ))
    }
}

/// Whether an entry reads as YAML documents and not as a path.
pub fn is_inline(entry: &str) -> bool {
    entry.contains('\n') || entry.starts_with('{') || entry.contains(": ")
}
