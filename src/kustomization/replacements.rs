//! The entries of `replacements`.

use super::selector::{gvk, selector};
use super::{Fields, Reader, invalid};
use crate::base::diagnostic::Result;
use crate::k8s::Gvk;
use crate::resource::Selector;
use crate::yaml::{Node, Spanned};

const FIELDS: [&str; 3] = ["source", "sourceValue", "targets"];
const DEFAULT_FIELD: &str = "metadata.name";

/// A replacement, or the name of a file of them.
#[derive(Clone)]
pub enum ReplacementEntry {
    /// A file that holds one replacement or a list of them.
    File(Spanned),
    Inline(Box<Replacement>),
}

/// One value, and the fields that get it.
#[derive(Clone)]
pub struct Replacement {
    pub source: ReplacementSource,
    pub targets: Vec<Target>,
}

/// Where a replacement takes its value from.
#[derive(Clone)]
pub enum ReplacementSource {
    Value(Spanned),
    Field(Box<SourceField>),
}

/// The field of one resource that a replacement reads.
#[derive(Clone)]
pub struct SourceField {
    pub gvk: Gvk,
    pub name: Spanned,
    pub namespace: Spanned,
    pub field_path: Spanned,
    pub options: FieldOptions,
}

/// The resources and fields into which a replacement writes.
#[derive(Clone)]
pub struct Target {
    pub select: Selector,
    pub reject: Vec<Selector>,
    pub field_paths: Vec<Spanned>,
    pub options: FieldOptions,
}

/// Which part of a field is read or written, and whether the field may be created.
#[derive(Clone, Default)]
pub struct FieldOptions {
    pub delimiter: Spanned,
    pub index: Spanned<i64>,
    pub create: Spanned<bool>,
}

impl ReplacementEntry {
    /// Decodes the `replacements` of a kustomization or a ReplacementTransformer.
    pub(super) fn decode_list(parent: Fields<'_>) -> Result<Vec<Self>> {
        parent.each("replacements", &[&FIELDS[..], &["path"]].concat(), |entry| match entry.string("path")? {
            None => Ok(Self::Inline(Box::new(Replacement::decode(entry)?))),
            Some(_) if entry.get("source").is_some() || entry.get("targets").is_some() => {
                Err(invalid(entry.span(), "a replacement has either a `path` or its own `source` and `targets`"))
            }
            Some(path) => Ok(Self::File(path)),
        })
    }
}

impl Replacement {
    pub fn decode_file(reader: Reader<'_>, document: &Node) -> Result<Vec<Self>> {
        let items = document.as_list().unwrap_or(std::slice::from_ref(document));
        items.iter().map(|item| Self::decode(reader.fields(item, "a replacement", &FIELDS)?)).collect()
    }

    fn decode(entry: Fields<'_>) -> Result<Self> {
        let source = entry.map("source", &["group", "version", "kind", "name", "namespace", "fieldPath", "options"])?;
        let source = match (source, entry.get("sourceValue")) {
            (None, Some(_)) => ReplacementSource::Value(entry.text("sourceValue")?),
            (Some(source), None) => ReplacementSource::Field(Box::new(SourceField {
                gvk: gvk(source)?,
                name: source.text("name")?,
                namespace: source.text("namespace")?,
                field_path: source.string("fieldPath")?.unwrap_or_else(|| Spanned::new(DEFAULT_FIELD, source.span())),
                options: FieldOptions::decode(source)?,
            })),
            _ => {
                return Err(invalid(
                    entry.span(),
                    "a replacement needs either `source` or `sourceValue`, and not both",
                ));
            }
        };
        let targets = entry.each("targets", &["select", "reject", "fieldPaths", "options"], Target::decode)?;
        if targets.is_empty() {
            return Err(invalid(entry.span(), "a replacement needs `targets`"));
        }
        Ok(Self { source, targets })
    }
}

impl Target {
    fn decode(target: Fields<'_>) -> Result<Self> {
        let select = target.get("select").ok_or_else(|| target.lacks("select"))?;
        let mut field_paths = target.strings("fieldPaths")?;
        if field_paths.is_empty() {
            field_paths.push(Spanned::new(DEFAULT_FIELD, target.span()));
        }
        Ok(Self {
            select: selector(target, select)?,
            reject: target.list("reject")?.iter().map(|node| selector(target, node)).collect::<Result<_>>()?,
            field_paths,
            options: FieldOptions::decode(target)?,
        })
    }
}

impl FieldOptions {
    fn decode(parent: Fields<'_>) -> Result<Self> {
        let Some(fields) = parent.map("options", &["delimiter", "index", "create", "encoding"])? else {
            return Ok(Self::default());
        };
        Ok(Self {
            delimiter: fields.text("delimiter")?,
            index: fields.integer("index")?,
            create: fields.flag("create")?,
        })
    }
}
