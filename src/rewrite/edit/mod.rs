//! `render edit`: kustomize's changes to the kustomization in the working directory.
//!
//! An `Edit` changes the document's tree, which must still decode afterwards. Keeping comments and layout is for
//! `yaml::splice`, and is not known here.

mod generators;
mod images;
mod lists;
mod pairs;
mod request;

pub(super) use pairs::parse as parse_pairs;
pub use request::{Edit, Generator, GeneratorData, PairMap, PatchSpec, PathList};

use std::path::{Path, PathBuf};

use super::Rewrite;
use super::fields;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::kustomization::Kustomization;
use crate::kustomization::form::Form;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::Node;

struct Editor<'a> {
    loader: &'a Loader,
    file_name: &'static str,
    document: &'a mut Node,
    notes: Vec<String>,
}

fn refusal(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(RuleName::NotEdited, span, message)
}

/// The kustomization's file with links followed, and its name. Fails if it cannot be read as one.
pub(super) fn kustomization_file(loader: &Loader, directory: &Directory) -> Result<(PathBuf, &'static str)> {
    let (document, name) = Kustomization::document(loader, directory, Span::NONE)?;
    decode(document, directory, name)?;
    let path = loader.resolve(directory, Path::new(name));
    Ok((path.map_err(|error| loader.missing(directory, name, Span::NONE, &error))?.0, name))
}

/// One that is still empty cannot be built, but can be edited.
fn decode(mut document: Node, directory: &Directory, file_name: &'static str) -> Result<Kustomization> {
    if document.is_null() {
        document = fields::header();
    }
    if document.field("resources").is_none() {
        document.set_field("resources", fields::list([]));
    }
    document.read_as_yaml_1_1();
    Kustomization::decode(&document, directory.clone(), file_name)
}

pub fn edit(loader: &Loader, request: &Edit) -> Result<Rewrite> {
    let (path, file_name) = kustomization_file(loader, &loader.working_directory())?;
    let mut rewrite = Rewrite::over(loader);
    rewrite.notes = rewrite.edit(&path, |documents| {
        if documents.is_empty() {
            documents.push(fields::header());
        }
        let mut editor = Editor { loader, file_name, document: &mut documents[0], notes: vec![] };
        editor.apply(request)?;
        editor.decoded()?;
        if editor.document.is_empty_collection() {
            *editor.document = fields::header();
        }
        Ok(editor.notes)
    })?;
    Ok(rewrite)
}

impl Editor<'_> {
    fn apply(&mut self, request: &Edit) -> Result<()> {
        match request {
            Edit::SetNamespace(name) => self.document.set_text("namespace", name),
            Edit::SetNamePrefix(prefix) => self.document.set_text("namePrefix", prefix),
            Edit::SetNameSuffix(suffix) => self.document.set_text("nameSuffix", suffix),
            Edit::SetImages(images) => self.set_images(images)?,
            Edit::SetReplicas(counts) => self.set_replicas(counts)?,
            Edit::AddPaths { list, patterns, verify } => self.add_paths(*list, patterns, *verify)?,
            Edit::AddBases(paths) => self.add_bases(paths)?,
            Edit::RemovePaths { list, patterns } => self.remove_paths(*list, patterns)?,
            Edit::AddPatch(patch) => self.add_patch(patch)?,
            Edit::RemovePatch(patch) => self.remove_patch(patch),
            Edit::AddBuildMetadata(options) => self.add_build_metadata(options)?,
            Edit::SetBuildMetadata(options) => self.set_build_metadata(options),
            Edit::RemoveBuildMetadata(options) => self.remove_build_metadata(options),
            Edit::AddPairs { map, pairs, force } => self.add_pairs(*map, pairs, *force)?,
            Edit::SetPairs { map, pairs } => self.set_pairs(*map, pairs)?,
            Edit::RemovePairs { map, keys, ignore_absent } => self.remove_pairs(*map, keys, *ignore_absent)?,
            Edit::AddGenerator(generator, data) => self.add_generator(generator, data)?,
            Edit::SetGenerator { generator, literals, new_namespace } => {
                self.set_generator(generator, literals, new_namespace)?
            }
            Edit::RemoveGenerators(generator) => self.remove_generators(generator)?,
        }
        Ok(())
    }

    fn decoded(&self) -> Result<Kustomization> {
        decode(self.document.clone(), &self.loader.working_directory(), self.file_name)
    }
}
