//! A folder of JSON Schemas, with a file for each version of a kind, as kubeconform reads them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::json_schema;
use super::schemas::{KindSchema, StandIn};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::memo::Once;
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Source, Span};
use crate::base::{credentials, paths, suggest};
use crate::k8s::Id;
use crate::k8s::api::{KubeVersion, Releases};
use crate::k8s::syntax::{DNS_LABEL, SUBDOMAIN};
use crate::vfs::loader::Loader;
use crate::vfs::remote::{FILE_NAME, Remote, is_http};
use crate::vfs::{Disk, Entry, FileSystem};
use crate::yaml::parse;

const USUAL_LAYOUT: &str = "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json";
const VARIABLES: [&str; 6] =
    [".Group", ".ResourceKind", ".ResourceAPIVersion", ".KindSuffix", ".StrictSuffix", ".NormalizedKubernetesVersion"];

/// What `--schemas` names. A file is read when a resource first has its kind.
pub struct SchemaCatalogue {
    loader: Loader,
    /// What comes before the first variable.
    top: Top,
    /// The path of a file below it.
    layout: Vec<Piece>,
    /// By that path.
    files: Once<String, Option<Result<KindSchema>>>,
}

enum Top {
    Folder(PathBuf),
    /// It is written at this line. Only `render fetch` asks it for anything.
    Url(String, Span),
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
            top: match Self::folder(location, from) {
                Some(folder) => Top::Folder(resolve(folder)?),
                None => Top::Url(split(location).0.trim_end_matches('/').to_owned(), span),
            },
            loader: loader.recording_into(&Arc::default()).without_streams(),
            files: Once::default(),
        })
    }

    /// Whether it is at a URL, and `render fetch` has not asked it for this version of the kind.
    pub(super) fn is_unasked(&self, id: &Id, kube_version: Option<KubeVersion>) -> bool {
        let Top::Url(top, span) = &self.top else { return false };
        self.file_name(id, kube_version).is_some_and(|name| self.fetched(&format!("{top}/{name}"), *span).is_none())
    }

    fn fetched(&self, url: &str, span: Span) -> Option<PathBuf> {
        self.loader.obtain_quietly(&Remote::file_if_any(url), span).map(|directory| directory.join(FILE_NAME))
    }

    /// `None` if it has no file for this version of the kind.
    pub(super) fn schema(&self, id: &Id, kube_version: Option<KubeVersion>) -> Option<Result<KindSchema>> {
        let name = self.file_name(id, kube_version)?;
        self.files.get_or_make(name.clone(), || {
            let (shown, source) = self.find(&name)?;
            Some(source.and_then(|source| read(&source, &shown)).map_err(|fault| {
                Diagnostic::warning(
                    RuleName::NotChecked,
                    fault.span,
                    format!("{shown} is no usable schema: {}", fault.message),
                )
                .hint("mend or remove the file; until then its kind is not checked")
            }))
        })
    }

    /// The file as messages name it, and its text.
    fn find(&self, name: &str) -> Option<(String, Result<Arc<Source>>)> {
        let path = match &self.top {
            Top::Folder(folder) => folder.join(name),
            Top::Url(top, span) => {
                let url = format!("{top}/{name}");
                let (bytes, shown) =
                    (Disk.read(&self.fetched(&url, *span)?).ok()?, credentials::redact(&url).into_owned());
                return Some((shown.clone(), self.loader.sources().decode(Origin::Named(shown), bytes)));
            }
        };
        match self.loader.resolve_file(&self.loader.working_directory(), &path) {
            Ok(file) => file.map(|file| (self.loader.display_path(&file), self.loader.source_at(&file))),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            Err(error) => {
                Some((self.loader.display_path(&path), Err(self.loader.missing_path(&path, Span::NONE, &error))))
            }
        }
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
}

fn read(source: &Source, shown: &str) -> Result<KindSchema> {
    let (root, is_partial) = json_schema::as_in_a_crd(&parse::document(source)?)?;
    Ok(KindSchema {
        // The file does not say. Nearly every kind with a status has the subresource.
        has_status_subresource: root.dig(&["properties", "status"]).is_some(),
        root,
        is_partial,
        stand_in: Some(StandIn::File(shown.into())),
    })
}
