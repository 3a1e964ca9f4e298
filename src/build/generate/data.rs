//! `configMapGenerator` and `secretGenerator`.

use super::{Behavior, Generated, env_file};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::kustomization::{Fields, Pairs, invalid};
use crate::resource::Resource;
use crate::yaml::{Map, Node, Text};
use base64::Engine as _;

/// The last one is for Secrets only.
pub const FIELDS: [&str; 9] = ["name", "namespace", "behavior", "literals", "files", "envs", "env", "options", "type"];
const BASE64_LINE: usize = 70;

#[derive(Clone, Default)]
pub struct GeneratorOptions {
    labels: Pairs,
    annotations: Pairs,
    without_hash: bool,
    immutable: bool,
}

impl GeneratorOptions {
    /// Reads the options under `key` on top of these.
    pub fn with(&self, parent: Fields<'_>, key: &str) -> Result<Self> {
        let mut options = self.clone();
        if let Some(fields) = parent.map(key, &["labels", "annotations", "disableNameSuffixHash", "immutable"])? {
            options.labels.extend(fields.pairs("labels")?);
            options.annotations.extend(fields.pairs("annotations")?);
            options.without_hash |= fields.flag("disableNameSuffixHash")?;
            options.immutable |= fields.flag("immutable")?;
        }
        Ok(options)
    }
}

/// Base64, broken into lines once it fills one, as kustomize writes it.
pub fn encode(bytes: &[u8]) -> String {
    let encoded = base64::prelude::BASE64_STANDARD.encode(bytes);
    if encoded.len() < BASE64_LINE {
        return encoded;
    }
    let starts = (0..encoded.len()).step_by(BASE64_LINE);
    starts.flat_map(|start| [&encoded[start..encoded.len().min(start + BASE64_LINE)], "\n"]).collect()
}

fn without_quotes(value: &str) -> &str {
    ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

/// Each key with its bytes and the line that gave it.
fn contents(entry: Fields<'_>, is_secret: bool) -> Result<Vec<(Text, Vec<u8>, Span)>> {
    let (loader, directory) = (entry.reader.loader, entry.reader.directory);
    let mut contents = vec![];
    for file in entry.strings("envs")?.into_iter().chain(entry.string("env")?) {
        let source = loader.source(directory, &file)?;
        let pairs = env_file::pairs(&source.text, source.start)?;
        contents.extend(pairs.into_iter().map(|(key, value, span)| (key.into(), value.into(), span)));
    }
    for literal in entry.strings("literals")? {
        let pair = literal.text().split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, value) = pair.ok_or_else(|| invalid(literal.span, "a literal must be written KEY=value"))?;
        contents.push((key.into(), without_quotes(value).into(), literal.span));
    }
    for file in entry.strings("files")? {
        let (key, path) = match file.text().split('=').collect::<Vec<_>>()[..] {
            [path] => (path.rsplit('/').next().unwrap_or(path), path),
            [key, path] if !key.is_empty() && !path.is_empty() => (key, path),
            _ => return Err(invalid(file.span, "a file must be written PATH or KEY=PATH, with no other `=`")),
        };
        let (origin, bytes) = loader.fetch(directory, &Node::string(path, file.span))?;
        // Reports point into the file itself, unless its lines are secret or no text.
        let text = str::from_utf8(&bytes).ok().filter(|_| !is_secret);
        let span = text.map_or(file.span, |text| loader.sources.add(origin, text.to_owned()).start);
        contents.push((key.into(), bytes, span));
    }
    Ok(contents)
}

/// The maps `data` and `binaryData`.
fn data_maps(entry: Fields<'_>, is_secret: bool) -> Result<[Map; 2]> {
    let [mut data, mut binary]: [Map; 2] = Default::default();
    for (key, bytes, span) in contents(entry, is_secret)? {
        if let Some(first) = data.get(&key).or(binary.get(&key)) {
            // A stray line of a multi-line secret value would be read as a key.
            let named = if is_secret && key.len() > 32 { "this key".to_owned() } else { format!("the key \"{key}\"") };
            return Err(Diagnostic::error(RuleName::RepeatedKey, span, format!("{named} is repeated"))
                .related(first.span, "first set here")
                .related(entry.span(), "in this generator"));
        }
        match String::from_utf8(bytes) {
            Ok(text) if !is_secret => data.insert(key, Node::string(text, span)),
            Ok(text) => data.insert(key, Node::string(encode(text.as_bytes()), span)),
            Err(raw) => {
                if is_secret { &mut data } else { &mut binary }.insert(key, Node::string(encode(raw.as_bytes()), span))
            }
        };
    }
    Ok([data, binary])
}

/// `metadata` is the generator configuration's own, which stands in for a missing name or namespace.
pub fn generate(
    entry: Fields<'_>,
    kind: &str,
    shared: &GeneratorOptions,
    metadata: Option<&Node>,
) -> Result<Generated> {
    let (span, is_secret, options) = (entry.span(), kind == "Secret", shared.with(entry, "options")?);
    let named = |key| Ok::<_, Diagnostic>(entry.string(key)?.or_else(|| metadata?.get(key).cloned()));
    let name = named("name")?.ok_or_else(|| invalid(span, format!("a generated {kind} needs a `name`")))?;
    let mut own = vec![("name", name)];
    own.extend(named("namespace")?.map(|namespace| ("namespace", namespace)));
    for (key, pairs) in [("labels", options.labels), ("annotations", options.annotations)] {
        own.extend((!pairs.is_empty()).then(|| (key, Node::map_of(pairs, span))));
    }
    let mut body = vec![
        ("apiVersion", Node::string("v1", span)),
        ("kind", Node::string(kind, span)),
        ("metadata", Node::map_of(own, span)),
    ];
    let [data, binary] = data_maps(entry, is_secret)?;
    body.extend((is_secret || !data.is_empty()).then(|| ("data", Node::map(data, span))));
    body.extend((!binary.is_empty()).then(|| ("binaryData", Node::map(binary, span))));
    body.extend(options.immutable.then(|| ("immutable", Node::plain("true", span))));
    if is_secret {
        body.push(("type", entry.string("type")?.unwrap_or_else(|| Node::string("Opaque", span))));
    }
    let mut resource = Resource::new(Node::map_of(body, span));
    (resource.naming.needs_hash, resource.marks.generated) = (!options.without_hash, true);
    let written = entry.text("behavior")?;
    let behavior = Behavior::named(&written);
    if behavior == Behavior::Create && !matches!(written.as_str(), "" | "create" | "unspecified") {
        let warning = Diagnostic::warning(
            RuleName::InvalidField,
            span,
            format!("the unknown behavior \"{written}\" is read as create"),
        );
        entry.reader.warn(warning.hint(suggest::one_of(&written, &["create", "merge", "replace"])));
    }
    Ok(Generated { resource, behavior })
}
