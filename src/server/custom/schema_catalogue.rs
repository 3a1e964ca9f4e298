//! A folder of JSON Schemas, with a file for each version of a kind, as kubeconform reads them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::json_schema;
use super::schemas::{KindSchema, StandIn};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::memo::Once;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::{paths, suggest};
use crate::k8s::Id;
use crate::k8s::api::{KubeVersion, Releases};
use crate::k8s::syntax::{DNS_LABEL, SUBDOMAIN};
use crate::vfs::Entry;
use crate::vfs::loader::Loader;
use crate::vfs::remote::is_http;
use crate::yaml::parse;

const USUAL_LAYOUT: &str = "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json";
const VARIABLES: [&str; 6] =
    [".Group", ".ResourceKind", ".ResourceAPIVersion", ".KindSuffix", ".StrictSuffix", ".NormalizedKubernetesVersion"];

/// What `--schemas` names. A file is read when a resource first has its kind.
pub struct SchemaCatalogue {
    loader: Loader,
    /// What comes before the first variable. `None` for a URL.
    folder: Option<PathBuf>,
    /// The path of a file below it.
    layout: Vec<Piece>,
    /// By that path.
    files: Once<String, Option<Result<KindSchema>>>,
}

enum Piece {
    Text(String),
    /// A position in [`VARIABLES`].
    Variable(usize),
}

/// The folder and the layout below it.
fn split(location: &str) -> (&str, &str) {
    match location.find("{{") {
        Some(first) => location.split_at(location[..first].rfind('/').map_or(0, |slash| slash + 1)),
        None => (location, USUAL_LAYOUT),
    }
}

fn pieces(mut layout: &str, span: Span) -> Result<Vec<Piece>> {
    let mut pieces = vec![];
    while let Some((text, rest)) = layout.split_once("{{") {
        let Some((name, after)) = rest.split_once("}}") else {
            return Err(Diagnostic::error(RuleName::InvalidField, span, "a `{{` in a schema's location is not closed"));
        };
        let Some(variable) = VARIABLES.iter().position(|known| *known == name.trim()) else {
            let message = format!("\"{}\" is no variable of a schema's location", name.trim());
            return Err(
                Diagnostic::error(RuleName::InvalidField, span, message).hint(suggest::one_of(name.trim(), &VARIABLES))
            );
        };
        pieces.extend([Piece::Text(text.to_owned()), Piece::Variable(variable)]);
        layout = after;
    }
    pieces.push(Piece::Text(layout.to_owned()));
    Ok(pieces)
}

impl SchemaCatalogue {
    /// The folder that holds all the files of `location`, which starts at `from`. `None` for a URL.
    pub fn folder(location: &str, from: &Path) -> Option<PathBuf> {
        (!is_http(location)).then(|| paths::clean(&from.join(split(location).0)))
    }

    /// `location` is a folder, a URL or a template, and is written at `span`.
    pub fn open(loader: &Loader, location: &str, from: &Path, span: Span) -> Result<Self> {
        let resolve = |folder: PathBuf| match loader.resolve(&loader.working_directory(), &folder) {
            Ok((folder, Entry::Directory)) => Ok(folder),
            Ok(_) => {
                let message = format!("\"{}\" is a file, not a folder of schemas", loader.display_path(&folder));
                Err(Diagnostic::error(RuleName::MissingFile, span, message)
                    .hint("name the folder that holds GROUP/KIND_VERSION.json, or give a CRD with --crds"))
            }
            Err(error) => Err(loader.missing_path(&folder, span, &error)),
        };
        Ok(Self {
            layout: pieces(split(location).1, span)?,
            folder: Self::folder(location, from).map(resolve).transpose()?,
            loader: loader.recording_into(&Arc::default()).without_streams(),
            files: Once::default(),
        })
    }

    pub(super) fn is_remote(&self) -> bool {
        self.folder.is_none()
    }

    /// `None` if it has no file for this version of the kind.
    pub(super) fn schema(&self, id: &Id, kube_version: Option<KubeVersion>) -> Option<Result<KindSchema>> {
        let (folder, name) = (self.folder.as_ref()?, self.file_name(id, kube_version)?);
        let path = folder.join(&name);
        self.files.get_or_make(name, || {
            let read = match self.loader.resolve_file(&self.loader.working_directory(), &path) {
                Ok(file) => self.read(&file?),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => return None,
                Err(error) => Err(self.loader.missing_path(&path, Span::NONE, &error)),
            };
            Some(read.map_err(|fault| {
                let message = format!("{} is no usable schema: {}", self.loader.display_path(&path), fault.message);
                Diagnostic::warning(RuleName::NotChecked, fault.span, message)
                    .hint("mend or remove the file; until then its kind is not checked")
            }))
        })
    }

    /// `None` for a type that no CRD could have, whose text must not become a path.
    fn file_name(&self, id: &Id, kube_version: Option<KubeVersion>) -> Option<String> {
        let (group, kind, version) = (id.group.as_str(), id.kind.to_lowercase(), id.version.as_str());
        if !((SUBDOMAIN.accepts)(group) && (DNS_LABEL.accepts)(&kind) && (DNS_LABEL.accepts)(version)) {
            return None;
        }
        let kind_suffix = format!("-{}-{version}", group.split('.').next()?);
        let release = kube_version.map_or("master".to_owned(), |_| format!("v{}.0", Releases::of(kube_version)));
        let values: [&str; VARIABLES.len()] = [group, &kind, version, &kind_suffix, "-strict", &release];
        let texts = self.layout.iter().map(|piece| match piece {
            Piece::Text(text) => text.as_str(),
            Piece::Variable(position) => values[*position],
        });
        Some(texts.collect())
    }

    fn read(&self, file: &Path) -> Result<KindSchema> {
        let document = parse::document(&*self.loader.source_at(file)?)?;
        let (root, is_partial) = json_schema::as_in_a_crd(&document)?;
        Ok(KindSchema {
            // The file does not say. Nearly every kind with a status has the subresource.
            has_status_subresource: root.dig(&["properties", "status"]).is_some(),
            root,
            is_partial,
            stand_in: Some(StandIn::File(self.loader.display_path(file).into())),
        })
    }
}
