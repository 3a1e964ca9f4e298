//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: loading their text.
//!
//! `apply` chooses the resources that a patch is for, and hands each to `build::patch`. How a patch merges is not
//! known here.

mod apply;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::context::Context;
use crate::build::custom_lists::CustomLists;
use crate::build::patch::json::Operation;
use crate::kustomization::invalid;
use crate::kustomization::patches::{PatchEntry, PatchText};
use crate::resource::{self, Resource, Selector};
use crate::yaml::Spanned;

/// The field that a patch is listed under. kustomize treats each a little differently.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listed {
    Patches,
    StrategicMerge,
    Json6902,
}

/// A patch that has been read, with the resources that it is for.
pub struct Patch {
    pub target: Option<Selector>,
    content: Content,
    listed: Listed,
    allow_name_change: bool,
    allow_kind_change: bool,
    custom_lists: CustomLists,
}

enum Content {
    Strategic(Vec<Resource>),
    Json { operations: Vec<Operation>, span: Span },
}

impl Content {
    fn load(context: Context<'_>, text: &PatchText) -> Result<Self> {
        let source = match text {
            PatchText::File(path) => context.source(path)?,
            PatchText::Inline(inline) => context.loader.inline(inline.text(), inline.span),
        };
        let documents = context.loader.documents(&source)?;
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
            context.warn(Diagnostic::warning(RuleName::InvalidPatch, operation.span, message));
        }
        Ok(Self::Json { operations, span: list.span })
    }
}

impl Patch {
    fn new(context: Context<'_>, entry: &PatchEntry, content: Content, listed: Listed) -> Self {
        Self {
            target: entry.target.clone(),
            content,
            listed,
            allow_name_change: entry.allow_name_change.value,
            allow_kind_change: entry.allow_kind_change.value,
            custom_lists: CustomLists::of(context.options),
        }
    }

    /// Loads an entry of `patches`.
    pub fn load(context: Context<'_>, entry: &PatchEntry) -> Result<Self> {
        let content = Content::load(context, &entry.text)?;
        match (&content, &entry.target) {
            (Content::Json { .. }, None) => {
                Err(invalid(entry.span, "a JSON patch needs a `target`").hint("add `target: {kind: KIND, name: NAME}`"))
            }
            (Content::Strategic(documents), Some(_)) if documents.len() > 1 => {
                Err(invalid(entry.span, "a patch with a `target` must hold one document, but this has several"))
            }
            _ => Ok(Self::new(context, entry, content, Listed::Patches)),
        }
    }

    /// Loads an entry of `patchesJson6902`.
    pub fn load_json6902(context: Context<'_>, entry: &PatchEntry) -> Result<Self> {
        let content = Content::load(context, &entry.text)?;
        if !matches!(content, Content::Json { .. }) {
            return Err(invalid(entry.span, "this must be a JSON patch: a list of operations")
                .hint("`patches` takes either kind"));
        }
        Ok(Self::new(context, entry, content, Listed::Json6902))
    }

    /// Loads the entries of `patchesStrategicMerge`, each a path or a patch.
    pub fn load_strategic(context: Context<'_>, entries: &[Spanned], span: Span) -> Result<Self> {
        let mut documents = vec![];
        for entry in entries {
            let source = context.loader.inline_or_file(context.directory, entry)?;
            documents.extend(resource::read::resources(&context.loader.documents(&source)?)?);
        }
        if documents.is_empty() {
            return Err(invalid(span, "these patches are empty"));
        }
        let (content, listed) = (Content::Strategic(documents), Listed::StrategicMerge);
        let custom_lists = CustomLists::of(context.options);
        Ok(Self { target: None, content, listed, allow_name_change: false, allow_kind_change: false, custom_lists })
    }

    /// Whether `@` replaces the name in its target.
    pub fn can_be_aimed(&self) -> bool {
        self.target.as_ref().is_some_and(Selector::can_be_aimed)
    }

    /// Whether stock kustomize would refuse it.
    pub fn uses_extension(&self) -> bool {
        let is_ours = |Operation { path, .. }: &Operation| path.selects_items() || path.names_a_part_of_a_file();
        self.target.as_ref().is_some_and(|target| !target.fields.is_empty())
            || matches!(&self.content, Content::Json { operations, .. } if operations.iter().any(is_ours))
    }
}
