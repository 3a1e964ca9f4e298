//! The entries of `patches` and `patchesJson6902`.

use super::{Fields, invalid, selector};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::resource::Selector;
use crate::yaml::Spanned;

/// Where the text of a patch is.
#[derive(Clone)]
pub enum PatchText {
    File(Spanned),
    Inline(Spanned),
}

/// One such entry. Its text has not been read yet.
#[derive(Clone)]
pub struct PatchEntry {
    pub span: Span,
    pub text: PatchText,
    pub target: Option<Selector>,
    pub allow_name_change: Spanned<bool>,
    pub allow_kind_change: Spanned<bool>,
}

impl PatchEntry {
    pub const FIELDS: [&str; 4] = ["path", "patch", "target", "options"];

    /// Decodes an entry of `patches`.
    pub fn decode(entry: Fields<'_>) -> Result<Self> {
        let target = entry.get("target").map(|target| selector::patch_target(entry, target)).transpose()?;
        let mut patch = Self::new(entry, "patch", target)?;
        // kustomize trims this one, which takes the last line break off a final block scalar.
        if let PatchText::Inline(inline) = &mut patch.text {
            inline.value = inline.text().trim().into();
        }
        if let Some(options) = entry.map("options", &["allowNameChange", "allowKindChange"])? {
            patch.allow_name_change = options.flag("allowNameChange")?;
            patch.allow_kind_change = options.flag("allowKindChange")?;
        }
        Ok(patch)
    }

    /// Decodes an entry of `patchesJson6902`, whose text is under `inline_key`.
    pub(super) fn decode_json6902(entry: Fields<'_>, inline_key: &str) -> Result<Self> {
        let target = entry.get("target").map(|target| selector::selector(entry, target)).transpose()?;
        let patch = Self::new(entry, inline_key, target)?;
        if patch.target.as_ref().is_none_or(|target| target.name.text.is_empty()) {
            return Err(invalid(entry.span(), "this patch needs a `target` with a `name`"));
        }
        Ok(patch)
    }

    fn new(entry: Fields<'_>, inline_key: &str, target: Option<Selector>) -> Result<Self> {
        let span = entry.span();
        let inline = entry.string(inline_key)?.filter(|inline| !inline.text().trim().is_empty());
        let text = match (entry.string("path")?, inline) {
            (Some(path), None) => PatchText::File(path),
            (None, Some(inline)) => PatchText::Inline(inline),
            _ => return Err(invalid(span, format!("a patch needs either `path` or `{inline_key}`, and not both"))),
        };
        let unset = Spanned { value: false, span };
        Ok(Self { span, text, target, allow_name_change: unset.clone(), allow_kind_change: unset })
    }
}
