//! Manifests that are applied as they stand, with no kustomization.

use std::path::Path;
use std::sync::Arc;

use super::rendering::Rendering;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::source::{Source, Span};
use crate::resource::read::{self, Expected};
use crate::resource::{Resource, Size};
use crate::vfs;
use crate::vfs::inputs::Input;
use crate::vfs::loader::Loader;
use crate::yaml::parse;

/// Files that are read together. A broken file or document is noted among the problems, and hides no other.
/// Its methods fail only when all of them together are past a limit.
pub struct PlainFiles<'a> {
    loader: &'a Loader,
    expected: Expected,
    size: Size,
    pub resources: Vec<Arc<Resource>>,
    pub problems: Vec<Diagnostic>,
}

impl<'a> PlainFiles<'a> {
    pub fn new(loader: &'a Loader, expected: Expected) -> Self {
        Self { loader, expected, size: Size::default(), resources: vec![], problems: vec![] }
    }

    /// Adds the YAML and JSON files of one directory, but for the hidden ones.
    pub fn add_directory(&mut self, directory: &Path) -> Result<()> {
        let loader = self.loader;
        // The build depends on the names in it, and not on all that lies below.
        loader.inputs().add(Input::Listing(directory.to_owned()));
        let listed = loader.recording_into(&Arc::default()).list(directory);
        for path in listed.map_err(|error| loader.missing_path(directory, Span::NONE, &error))? {
            if vfs::is_manifest_name(&path) && !vfs::is_hidden(&path) && !loader.is_stream(&path) {
                match loader.resolve_file(&loader.working_directory(), &path) {
                    Ok(Some(file)) => self.add_file(&file)?,
                    Ok(None) => {}
                    Err(error) => self.problems.push(loader.missing_path(&path, Span::NONE, &error)),
                }
            }
        }
        Ok(())
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        self.add(match self.expected {
            Expected::Manifests => self.loader.source_at(path),
            Expected::AnyData => self.loader.inspect(path),
        })
    }

    pub fn add(&mut self, source: Result<Arc<Source>>) -> Result<()> {
        let source = match source {
            Ok(source) if self.expected == Expected::AnyData && !read::may_hold_manifests(&source) => return Ok(()),
            Ok(source) => source,
            Err(error) => {
                self.problems.push(error);
                return Ok(());
            }
        };
        let counts = (self.resources.len(), self.problems.len());
        // As in kustomize, the items of a List go after the file's other documents.
        let mut listed = vec![];
        for document in parse::each_document(&source).unwrap_or_else(|error| vec![Err(error)]) {
            let is_list = document.as_ref().is_ok_and(|document| read::items_of_list(document).is_some());
            match document.and_then(|document| read::as_kubectl_reads(document, self.expected, &mut self.size)) {
                Ok(items) if is_list => listed.extend(items),
                Ok(resources) => self.resources.extend(resources.into_iter().map(Arc::new)),
                Err(error) if self.size.ensure_within_limit(error.span).is_err() => return Err(error),
                Err(error) if self.problems.len() - counts.1 < limits::FAULTS_PER_FILE => self.problems.push(error),
                Err(_) => {}
            }
        }
        self.resources.extend(listed.into_iter().map(Arc::new));
        if let Some(excess) = self.resources.get(counts.0 + limits::RESOURCES) {
            return Err(limits::too_many_resources(excess.span()));
        }
        if let Some(path) = source.path()
            && counts != (self.resources.len(), self.problems.len())
        {
            self.loader.inputs().add(Input::Used(path.to_owned()));
        }
        Ok(())
    }

    /// What could be read, and why the rest could not.
    pub fn into_parts(self) -> (Rendering, Vec<Diagnostic>) {
        (Rendering::of(self.resources, self.loader), self.problems)
    }

    /// For a caller that has no use for a part.
    pub fn into_whole(self) -> Result<Rendering> {
        let (rendering, problems) = self.into_parts();
        problems.into_iter().next().map_or(Ok(rendering), Err)
    }
}
