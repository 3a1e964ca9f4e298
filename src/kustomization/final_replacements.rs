//! The resource `FinalReplacements`: replacements that wait until every name is settled.

use super::selector::{FIELDS, identity_selector, patch_target};
use super::{Fields, Reader, invalid};
use crate::base::diagnostic::Result;
use crate::base::go::regex::GroupPattern;
use crate::resource::Selector;
use crate::yaml::{Node, Spanned};

pub const GROUP: &str = "render.local";
pub const KIND: &str = "FinalReplacements";

/// One value, and the fields that get it.
pub struct FinalReplacement {
    pub source: FinalSource,
    pub targets: Vec<FinalTarget>,
}

/// Where a final replacement takes its value from.
pub enum FinalSource {
    Value(Spanned),
    /// With a pattern, only what its first group matches is copied.
    Field {
        select: Box<Selector>,
        field_path: Spanned,
        pattern: Option<GroupPattern>,
    },
}

/// The fields into which a final replacement writes.
pub struct FinalTarget {
    pub select: Selector,
    pub field_paths: Vec<Spanned>,
    /// What its first group matches in the field's text is replaced.
    pub pattern: Option<GroupPattern>,
    /// Whether a key that is absent is added.
    pub create: bool,
}

impl FinalReplacement {
    pub fn decode_all(body: &Node) -> Result<Vec<Self>> {
        let fields = Reader::Strict.fields(body, KIND, &["apiVersion", "kind", "metadata", "replacements"])?;
        fields.each("replacements", &["source", "sourceValue", "targets"], |entry| {
            let source = entry.map("source", &[&FIELDS[..], &["fieldPath", "pattern"]].concat())?;
            let source = match (source, entry.string("sourceValue")?) {
                (None, Some(value)) => FinalSource::Value(value),
                (Some(source), None) => FinalSource::Field {
                    select: Box::new(identity_selector(source)?),
                    field_path: source.string("fieldPath")?.unwrap_or(Spanned::new("metadata.name", source.span())),
                    pattern: pattern(source)?,
                },
                _ => return Err(invalid(entry.span(), "a replacement needs either `source` or `sourceValue`")),
            };
            let targets = entry.each("targets", &["select", "fieldPaths", "pattern", "create"], FinalTarget::decode)?;
            Ok(Self { source, targets })
        })
    }
}

impl FinalTarget {
    fn decode(target: Fields<'_>) -> Result<Self> {
        let select = patch_target(target, target.get("select").ok_or_else(|| target.lacks("select"))?)?;
        let (pattern, create) = (pattern(target)?, target.flag("create")?.value);
        let field_paths = target.strings("fieldPaths")?;
        if field_paths.is_empty() {
            return Err(target.lacks("fieldPaths"));
        } else if pattern.is_none() && !create {
            return Err(invalid(target.span(), "a final replacement needs a `pattern`, or `create: true`")
                .hint("it runs after every overlay, so it may only replace the text that it expects"));
        }
        Ok(Self { select, field_paths, pattern, create })
    }
}

fn pattern(parent: Fields<'_>) -> Result<Option<GroupPattern>> {
    let Some(text) = parent.string("pattern")? else { return Ok(None) };
    match GroupPattern::compile(text.text()) {
        Ok(pattern) if pattern.has_group() => Ok(Some(pattern)),
        Ok(_) => Err(invalid(text.span, "this pattern has no group").hint("put the part that you mean in ( and )")),
        Err(error) => Err(invalid(text.span, format!("this is not a regular expression: {error}"))),
    }
}
