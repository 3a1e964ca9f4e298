//! `configMapGenerator`, `secretGenerator` and their options.

use super::{Fields, Pairs, invalid};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::yaml::Spanned;

/// The kind that a generator makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DataKind {
    ConfigMap,
    Secret,
}

impl DataKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
        }
    }
}

/// The `options` of one generator, or the `generatorOptions` of all.
#[derive(Clone, Default)]
pub struct GeneratorOptions {
    pub labels: Pairs,
    pub annotations: Pairs,
    pub disable_name_suffix_hash: Spanned<bool>,
    pub immutable: Spanned<bool>,
}

impl GeneratorOptions {
    pub(super) fn decode(parent: Fields<'_>, key: &str) -> Result<Self> {
        let Some(fields) = parent.map(key, &["labels", "annotations", "disableNameSuffixHash", "immutable"])? else {
            return Ok(Self::default());
        };
        Ok(Self {
            labels: fields.pairs("labels")?,
            annotations: fields.pairs("annotations")?,
            disable_name_suffix_hash: fields.flag("disableNameSuffixHash")?,
            immutable: fields.flag("immutable")?,
        })
    }
}

/// A key of the generated data, and the text or the path that gives its value.
#[derive(Clone)]
pub struct DataEntry {
    pub key: String,
    pub source: Spanned,
}

/// An entry of `configMapGenerator` or `secretGenerator`.
#[derive(Clone)]
pub struct DataGenerator {
    pub kind: DataKind,
    pub span: Span,
    pub name: Spanned,
    pub namespace: Option<Spanned>,
    pub behavior: Spanned,
    /// With the deprecated `env`.
    pub envs: Vec<Spanned>,
    pub literals: Vec<DataEntry>,
    pub files: Vec<DataEntry>,
    pub options: GeneratorOptions,
    pub secret_type: Option<Spanned>,
}

impl DataGenerator {
    const CONFIG_MAP_FIELDS: &[&str] =
        &["name", "namespace", "behavior", "literals", "files", "envs", "env", "options"];
    pub(super) const SECRET_FIELDS: &[&str] =
        &["name", "namespace", "behavior", "literals", "files", "envs", "env", "options", "type"];

    pub(super) fn decode_list(kustomization: Fields<'_>, key: &str, kind: DataKind) -> Result<Vec<Self>> {
        let known = if kind == DataKind::Secret { Self::SECRET_FIELDS } else { Self::CONFIG_MAP_FIELDS };
        kustomization.each(key, known, |entry| Self::decode(entry, kind))
    }

    /// A generator in a file of its own has `metadata`, which stands in for a missing name or namespace.
    pub(super) fn decode(entry: Fields<'_>, kind: DataKind) -> Result<Self> {
        let in_metadata = |key| entry.get("metadata")?.get(key).map(|value| Spanned::new(value.text(), value.span));
        let name = entry.string("name")?.or_else(|| in_metadata("name"));
        Ok(Self {
            kind,
            span: entry.span(),
            name: name.ok_or_else(|| invalid(entry.span(), format!("a generated {} needs a `name`", kind.name())))?,
            namespace: entry.string("namespace")?.or_else(|| in_metadata("namespace")),
            behavior: entry.text("behavior")?,
            envs: entry.strings("envs")?.into_iter().chain(entry.string("env")?).collect(),
            literals: entry.strings("literals")?.iter().map(literal).collect::<Result<_>>()?,
            files: entry.strings("files")?.iter().map(file).collect::<Result<_>>()?,
            options: GeneratorOptions::decode(entry, "options")?,
            secret_type: if kind == DataKind::Secret { entry.string("type")? } else { None },
        })
    }
}

fn literal(written: &Spanned) -> Result<DataEntry> {
    let pair = written.text().split_once('=').filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.ok_or_else(|| invalid(written.span, "a literal must be written KEY=value"))?;
    let unquoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
    Ok(DataEntry { key: key.into(), source: Spanned::new(unquoted.unwrap_or(value), written.span) })
}

fn file(written: &Spanned) -> Result<DataEntry> {
    let (key, path) = match written.text().split('=').collect::<Vec<_>>()[..] {
        [path] => (path.rsplit('/').next().unwrap_or(path), path),
        [key, path] if !key.is_empty() && !path.is_empty() => (key, path),
        _ => return Err(invalid(written.span, "a file must be written PATH or KEY=PATH, with no other `=`")),
    };
    Ok(DataEntry { key: key.into(), source: Spanned::new(path, written.span) })
}

/// An IAMPolicyGenerator: a ServiceAccount tied to a Google service account.
pub struct WorkloadIdentity {
    pub span: Span,
    pub name: Spanned,
    pub namespace: Option<Spanned>,
    pub google_account: Spanned,
    pub google_project: Spanned,
}

impl WorkloadIdentity {
    pub(super) const FIELDS: [&str; 3] = ["cloud", "kubernetesService", "serviceAccount"];

    pub(super) fn decode(fields: Fields<'_>) -> Result<Self> {
        fields.required("cloud")?;
        fields.choice("cloud", &["gke"])?;
        let own = fields.required_map("kubernetesService", &["name", "namespace"])?;
        let google = fields.required_map("serviceAccount", &["name", "projectId"])?;
        Ok(Self {
            span: fields.span(),
            name: own.required("name")?,
            namespace: own.string("namespace")?,
            google_account: google.text("name")?,
            google_project: google.text("projectId")?,
        })
    }
}
