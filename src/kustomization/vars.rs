//! The entries of `vars`.

use super::Fields;
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::k8s::Id;
use crate::yaml::Spanned;

/// One var as it is written, before its resource is looked for.
#[derive(Clone)]
pub struct VarEntry {
    pub span: Span,
    pub name: Spanned,
    /// The resource that it reads from.
    pub object: Spanned<Id>,
    pub field_path: Spanned,
}

impl VarEntry {
    pub(super) const FIELDS: [&str; 3] = ["name", "objref", "fieldref"];

    pub(super) fn decode(entry: Fields<'_>) -> Result<Self> {
        let object = entry.required_map("objref", &["apiVersion", "group", "version", "kind", "name", "namespace"])?;
        let (written, group, version) = (object.string("apiVersion")?, object.text("group")?, object.text("version")?);
        let version = written.unwrap_or(version).value;
        let api_version = match group.given() {
            Some(group) if !version.contains('/') => format!("{group}/{version}").into(),
            _ => version,
        };
        let (kind, name, namespace) = (object.text("kind")?, object.text("name")?, object.text("namespace")?);
        let field_path = entry.map("fieldref", &["fieldPath"])?.map(|field| field.string("fieldPath")).transpose()?;
        Ok(Self {
            span: entry.span(),
            name: entry.text("name")?,
            object: Spanned {
                value: Id::new(&api_version, kind.text(), name.text(), namespace.text()),
                span: object.span(),
            },
            field_path: field_path.flatten().unwrap_or_else(|| Spanned::new("metadata.name", entry.span())),
        })
    }
}
