//! `render edit`: one of kustomize's changes to the kustomization in the working directory.

use std::path::{Path, PathBuf};

use super::Rewrite;
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::build::edit::{self, Edit, decode, fields};
use crate::kustomization::Kustomization;
use crate::vfs::loader::{Directory, Loader};

/// The kustomization's file with links followed, and its name. Fails if it cannot be read as one.
pub(super) fn kustomization_file(loader: &Loader, directory: &Directory) -> Result<(PathBuf, &'static str)> {
    let (document, name) = Kustomization::document(loader, directory, Span::NONE)?;
    decode(document, directory, name)?;
    let path = loader.resolve(directory, Path::new(name));
    Ok((path.map_err(|error| loader.missing(directory, name, Span::NONE, &error))?.0, name))
}

/// The file must still decode afterwards.
pub fn edit(loader: &Loader, request: &Edit) -> Result<Rewrite> {
    let here = loader.working_directory();
    let (path, file_name) = kustomization_file(loader, &here)?;
    let mut rewrite = Rewrite::over(loader);
    rewrite.notes = rewrite.edit(&path, |documents| {
        if documents.is_empty() {
            documents.push(fields::header());
        }
        let document = &mut documents[0];
        let notes = edit::apply(request, document, loader, (&here, file_name))?;
        decode(document.clone(), &here, file_name)?;
        if document.is_empty_collection() {
            *document = fields::header();
        }
        Ok(notes)
    })?;
    Ok(rewrite)
}
