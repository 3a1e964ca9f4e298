//! The changes of `kustomize edit`, for `render edit` and for Argo CD's overrides.
//!
//! An `Edit` changes the tree of a kustomization. Nothing here writes a file, or knows of comments and layout.

pub mod fields;
mod generators;
pub mod glob;
mod images;
mod lists;
mod pairs;
mod request;

pub use pairs::parse as parse_pairs;
pub use request::{Edit, Generator, GeneratorData, PairMap, PatchSpec, PathList};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::kustomization::Kustomization;
use crate::kustomization::form::Form;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::Node;

struct Editor<'a> {
    loader: &'a Loader,
    directory: &'a Directory,
    file_name: &'static str,
    document: &'a mut Node,
    notes: Vec<String>,
}

fn refusal(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(RuleName::NotEdited, span, message)
}

/// One that is still empty cannot be built, but can be edited.
pub fn decode(mut document: Node, directory: &Directory, file_name: &'static str) -> Result<Kustomization> {
    if document.is_null() {
        document = fields::header();
    }
    if document.field("resources").is_none() {
        document.set_field("resources", fields::list([]));
    }
    document.read_as_yaml_1_1();
    Kustomization::decode(&document, directory.clone(), file_name)
}

/// Changes `document`, which is the kustomization in `directory`. It gives what the user should be told.
pub fn apply(
    request: &Edit,
    document: &mut Node,
    loader: &Loader,
    (directory, file_name): (&Directory, &'static str),
) -> Result<Vec<String>> {
    let mut editor = Editor { loader, directory, file_name, document, notes: vec![] };
    editor.apply(request)?;
    Ok(editor.notes)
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
        decode(self.document.clone(), self.directory, self.file_name)
    }
}
