//! Keeps helm from following a `$ref` out of a chart's schema, to a server or to any file on this machine.
//!
//! We get the other documents ourselves, under the run's rules for downloads, and give helm one that holds them all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};
use url::Url;

use super::chart::Chart;
use super::program::Helm;
use crate::base::digest::digest_of_parts;
use crate::base::source::Span;
use crate::vfs::remote::{Downloads, NotFetched};

const FILE_NAME: &str = "values.schema.json";
const MOST_DOCUMENTS: usize = 200;
/// Helm has these built in. It would download any other.
const DRAFTS: [&str; 6] =
    ["schema", "draft-04/schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"];

/// What takes the place of a chart's schemas.
#[derive(Default)]
pub struct Schemas {
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    pub digest: String,
    /// Why one of them allows anything.
    pub gap: Option<Gap>,
}

/// Why a schema cannot be used.
type Gap = &'static str;

impl Chart {
    /// `span` names the chart.
    pub(super) fn safe_schemas(&self, helm: Helm<'_>, span: Span) -> Arc<Schemas> {
        if helm.options.reads_any_file && !matches!(helm.options.downloads, Downloads::Never) {
            return Arc::default();
        }
        let make = || {
            let mut schemas = Schemas::default();
            for (path, bytes) in self.files().filter(|(path, _)| is_schema(path)) {
                let other = self_contained(bytes, helm, span).unwrap_or_else(|why| {
                    schemas.gap = Some(why);
                    Some(json!({}))
                });
                schemas.files.extend(other.map(|other| (path.to_owned(), other.to_string().into_bytes())));
            }
            Arc::new(Schemas { digest: digest_of_parts(schemas.files.values()), ..schemas })
        };
        self.schemas.get_or_init(make).clone()
    }
}

/// That of the chart itself, or of a subchart at any depth.
fn is_schema(path: &Path) -> bool {
    let names: Vec<_> = path.iter().collect();
    let (folders, rest) = names.as_chunks::<2>();
    rest == [FILE_NAME] && folders.iter().all(|[folder, _]| *folder == "charts")
}

fn is_known_draft(url: &str) -> bool {
    let name = url.split_once("://json-schema.org/").filter(|(scheme, _)| matches!(*scheme, "http" | "https"));
    name.is_some_and(|(_, name)| DRAFTS.contains(&name.trim_end_matches('#')))
}

fn parsed(bytes: &[u8]) -> Result<Value, Gap> {
    serde_json::from_slice(bytes).map_err(|_| "it is not JSON")
}

fn may_lead_outside(schema: &Value) -> bool {
    match schema {
        Value::Array(items) => items.iter().any(may_lead_outside),
        Value::Object(entries) => entries.iter().any(|(key, value)| match (key.as_str(), value) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", Value::String(target)) => !target.starts_with('#'),
            ("$schema", Value::String(draft)) => !is_known_draft(draft),
            _ => may_lead_outside(value),
        }),
        _ => false,
    }
}

/// `None` if it is so already.
fn self_contained(bytes: &[u8], helm: Helm<'_>, span: Span) -> Result<Option<Value>, Gap> {
    // Helm takes an empty file for no schema.
    let own = if bytes.is_empty() { Value::Null } else { parsed(bytes)? };
    if !may_lead_outside(&own) {
        return Ok(None);
    }
    let mut bundle = Bundle::default();
    bundle.add(&Url::parse(&format!("file:///{FILE_NAME}")).expect("the URL is a constant"), own);
    let (mut next, mut gap) = (0, None);
    while let Some((_, target)) = bundle.references.get(next).cloned() {
        next += 1;
        let mut document = target.clone();
        document.set_fragment(None);
        if bundle.places.contains_key(&document) {
            continue;
        } else if document.scheme() == "file" {
            return Err("it refers to a file outside the chart");
        } else if !matches!(document.scheme(), "http" | "https") || is_known_draft(document.as_str()) {
            bundle.add(&document, Value::Bool(true));
        } else if bundle.documents.len() > MOST_DOCUMENTS {
            return Err("it refers to too many documents");
        } else {
            match helm.loader.download(document.as_str(), span, helm.if_missing()) {
                Ok(bytes) => bundle.add(&document, parsed(&bytes)?),
                // The others are still asked for, so that all are fetched at once.
                Err(error) if NotFetched::is_cause_of(&error) => gap = Some("a part of it is not in the cache"),
                Err(_) => gap = Some("a part of it could not be fetched"),
            }
        }
    }
    gap.map_or_else(|| bundle.joined().map(Some), Err)
}

/// Documents that become the `definitions` of one.
#[derive(Default)]
struct Bundle {
    documents: Vec<Value>,
    /// For each URL and anchor that names a schema, the pointer to that in the whole.
    places: FxHashMap<Url, String>,
    /// The pointer to each schema that has a `$ref`, and where that leads.
    references: Vec<(String, Url)>,
    draft: Option<Value>,
}

impl Bundle {
    fn add(&mut self, url: &Url, mut document: Value) {
        let pointer = format!("/definitions/{}", self.documents.len());
        self.places.insert(url.clone(), pointer.clone());
        self.survey(&mut document, url, &pointer);
        self.documents.push(document);
    }

    /// Takes out all that would give a part a URL of its own, and notes what each `$ref` meant under those.
    fn survey(&mut self, value: &mut Value, base: &Url, pointer: &str) {
        if let Value::Array(items) = value {
            items.iter_mut().enumerate().for_each(|(at, item)| self.survey(item, base, &format!("{pointer}/{at}")));
        }
        let Value::Object(entries) = value else { return };
        let mut take = |key: &str| entries.get(key)?.is_string().then(|| entries.remove(key))?;
        let draft = take("$schema").filter(|draft| draft.as_str().is_some_and(is_known_draft));
        self.draft = self.draft.take().or(draft);
        let anchor = take("$anchor").and_then(|anchor| base.join(&format!("#{}", anchor.as_str()?)).ok());
        let mut own = take("$id").and_then(|id| base.join(id.as_str()?).ok());
        let reference = [take("$dynamicRef"), take("$recursiveRef"), take("$ref")].into_iter().flatten().last();
        if let Some(own) = own.as_mut().filter(|own| own.fragment() == Some("")) {
            own.set_fragment(None);
        }
        for name in own.iter().chain(&anchor) {
            self.places.entry(name.clone()).or_insert_with(|| pointer.to_owned());
        }
        let base = own.as_ref().unwrap_or(base);
        self.references
            .extend(reference.and_then(|target| Some((pointer.to_owned(), base.join(target.as_str()?).ok()?))));
        for (key, inner) in entries {
            self.survey(inner, base, &format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")));
        }
    }

    fn joined(self) -> Result<Value, Gap> {
        let definitions: Map<_, _> =
            self.documents.into_iter().enumerate().map(|(at, one)| (at.to_string(), one)).collect();
        let mut whole = json!({"allOf": [{"$ref": "#/definitions/0"}], "definitions": definitions});
        for (holder, target) in self.references {
            let mut document = target.clone();
            document.set_fragment(None);
            let pointer = match target.fragment().unwrap_or_default() {
                inside if inside.is_empty() || inside.starts_with('/') => {
                    self.places.get(&document).map(|top| format!("{top}{inside}"))
                }
                _ => self.places.get(&target).cloned(),
            };
            let pointer = pointer.ok_or("one of its `$ref`s leads nowhere")?;
            if let Some(schema) = whole.pointer_mut(&holder) {
                schema["$ref"] = format!("#{pointer}").into();
            }
        }
        if let Some(draft) = self.draft {
            whole["$schema"] = draft;
        }
        Ok(whole)
    }
}
