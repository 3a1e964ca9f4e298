//! `patches`, `patchesStrategicMerge` and `patchesJson6902`, as they are written.

mod apply;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::{Source, Span};
use crate::build::patch::json::Operation;
use crate::kustomization::{self, Fields, Reader, invalid};
use crate::resource::{self, Resource, Selector};
use crate::yaml::Node;
use std::sync::Arc;

pub const FIELDS: [&str; 4] = ["path", "patch", "target", "options"];

/// The field that a patch is listed under. kustomize treats each a little differently.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listed {
    Patches,
    StrategicMerge,
    Json6902,
}

pub struct Patch {
    pub target: Option<Selector>,
    content: Content,
    listed: Listed,
    allow_name_change: bool,
    allow_kind_change: bool,
}

enum Content {
    Strategic(Vec<Resource>),
    Json { operations: Vec<Operation>, span: Span },
}

fn source_of(entry: Fields<'_>, inline_key: &str) -> Result<Arc<Source>> {
    let Reader { loader, directory, .. } = entry.reader;
    match (entry.string("path")?, entry.string(inline_key)?.filter(|inline| !inline.text().trim().is_empty())) {
        (Some(path), None) => loader.source(directory, &path),
        (None, Some(inline)) => Ok(loader.inline(inline.text(), inline.span)),
        _ => Err(invalid(entry.span(), format!("a patch needs either `path` or `{inline_key}`, and not both"))),
    }
}

impl Content {
    fn read(reader: Reader<'_>, source: &Source) -> Result<Self> {
        let documents = reader.loader.documents(source)?;
        let [list] = &documents[..] else { return Ok(Self::Strategic(resource::read::resources(&documents)?)) };
        if list.items().is_empty() {
            return Ok(Self::Strategic(resource::read::resources(&documents)?));
        }
        let mut list = list.clone();
        if !source.text.starts_with('[') {
            list.read_as_yaml_1_1();
        }
        let operations: Vec<_> = list.items().iter().map(Operation::read).collect::<Result<_>>()?;
        for operation in operations.iter().filter(|operation| operation.path.text.starts_with(|first| first != '/')) {
            let message =
                format!("the path {} does not start with /, so its first part is ignored", operation.path.text);
            reader.warn(Diagnostic::warning(RuleName::InvalidPatch, operation.span, message));
        }
        Ok(Self::Json { operations, span: list.span })
    }
}

impl Patch {
    fn new(target: Option<Selector>, content: Content, listed: Listed) -> Self {
        Self { target, content, listed, allow_name_change: false, allow_kind_change: false }
    }

    /// Reads an entry of `patches`.
    pub fn read(entry: Fields<'_>) -> Result<Self> {
        let target = entry.get("target").map(|target| kustomization::patch_target(entry, target)).transpose()?;
        let source =
            match entry.string("patch")?.filter(|_| entry.get("path").is_none_or(|path| path.text().is_empty())) {
                // kustomize trims this one, which takes the last line break off a final block scalar.
                Some(inline) if !inline.text().trim().is_empty() => {
                    entry.reader.loader.inline(inline.text().trim(), inline.span)
                }
                _ => source_of(entry, "patch")?,
            };
        let content = Content::read(entry.reader, &source)?;
        match (&content, &target) {
            (Content::Json { .. }, None) => {
                return Err(invalid(entry.span(), "a JSON patch needs a `target`")
                    .hint("add `target: {kind: KIND, name: NAME}`"));
            }
            (Content::Strategic(documents), Some(_)) if documents.len() > 1 => {
                return Err(invalid(
                    entry.span(),
                    "a patch with a `target` must hold one document, but this has several",
                ));
            }
            _ => {}
        }
        let mut patch = Self::new(target, content, Listed::Patches);
        if let Some(options) = entry.map("options", &["allowNameChange", "allowKindChange"])? {
            patch.allow_name_change = options.flag("allowNameChange")?;
            patch.allow_kind_change = options.flag("allowKindChange")?;
        }
        Ok(patch)
    }

    /// Reads an entry of `patchesJson6902`, whose text is under `inline_key`.
    pub fn read_json6902(entry: Fields<'_>, inline_key: &str) -> Result<Self> {
        let target = entry.get("target").map(|target| kustomization::selector(entry, target)).transpose()?;
        let content = Content::read(entry.reader, &*source_of(entry, inline_key)?)?;
        if target.as_ref().is_none_or(|target| target.name.text.is_empty()) {
            return Err(invalid(entry.span(), "this patch needs a `target` with a `name`"));
        } else if !matches!(content, Content::Json { .. }) {
            return Err(invalid(entry.span(), "this must be a JSON patch: a list of operations")
                .hint("`patches` takes either kind"));
        }
        Ok(Self::new(target, content, Listed::Json6902))
    }

    /// Reads the entries of `patchesStrategicMerge`, each a path or a patch.
    pub fn read_strategic(reader: Reader<'_>, entries: &[Node], span: Span) -> Result<Self> {
        let mut documents = vec![];
        for entry in entries {
            let source = reader.loader.inline_or_file(reader.directory, entry)?;
            documents.extend(resource::read::resources(&reader.loader.documents(&source)?)?);
        }
        if documents.is_empty() {
            return Err(invalid(span, "these patches are empty"));
        }
        Ok(Self::new(None, Content::Strategic(documents), Listed::StrategicMerge))
    }

    /// Whether `@` replaces the name in its target.
    pub fn can_be_aimed(&self) -> bool {
        self.target.as_ref().is_some_and(|target| !target.name.is_literal_name())
    }

    /// Whether stock kustomize would refuse it.
    pub fn uses_extension(&self) -> bool {
        self.target.as_ref().is_some_and(|target| !target.fields.is_empty())
            || matches!(&self.content, Content::Json { operations, .. } if operations.iter().any(|op| op.path.selects_items()))
    }
}
