//! `configMapGenerator` and `secretGenerator`.

use super::{Behavior, Generated, env_file};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::build::context::Context;
use crate::kustomization::generators::{DataEntry, DataGenerator, DataKind, GeneratorOptions};
use crate::resource::{Resource, Size};
use crate::yaml::{Map, Node, Spanned, Text};
use base64::Engine as _;

const BASE64_LINE: usize = 70;

/// Base64, broken into lines once it fills one, as kustomize writes it.
pub fn encode(bytes: &[u8]) -> String {
    let encoded = base64::prelude::BASE64_STANDARD.encode(bytes);
    if encoded.len() < BASE64_LINE {
        return encoded;
    }
    let starts = (0..encoded.len()).step_by(BASE64_LINE);
    starts.flat_map(|start| [&encoded[start..encoded.len().min(start + BASE64_LINE)], "\n"]).collect()
}

/// Each key with its bytes and the line that gave it.
fn contents(context: Context<'_>, generator: &DataGenerator) -> Result<Vec<(Text, Vec<u8>, Span)>> {
    let mut contents = vec![];
    for file in &generator.envs {
        let source = context.source(file)?;
        let pairs = env_file::pairs(&source.text, source.start)?;
        contents.extend(pairs.into_iter().map(|(key, value, span)| (key.into(), value.into(), span)));
    }
    for DataEntry { key, source } in &generator.literals {
        contents.push((key.into(), source.text().into(), source.span));
    }
    let mut size = Size::default();
    for DataEntry { key, source } in &generator.files {
        let (origin, bytes) = context.loader.fetch(context.directory, source)?;
        size.grow(Size::of_text(bytes.len()), source.span)?;
        // Reports point into the file itself, unless its lines are secret or no text.
        let text = if generator.kind == DataKind::Secret { None } else { str::from_utf8(&bytes).ok() };
        let span = text.map_or(source.span, |text| context.loader.sources().add(origin, text.to_owned()).start);
        contents.push((key.into(), bytes, span));
    }
    Ok(contents)
}

/// The maps `data` and `binaryData`.
fn data_maps(context: Context<'_>, generator: &DataGenerator) -> Result<[Map; 2]> {
    let is_secret = generator.kind == DataKind::Secret;
    let [mut data, mut binary]: [Map; 2] = Default::default();
    for (key, bytes, span) in contents(context, generator)? {
        if let Some(first) = data.get(&key).or(binary.get(&key)) {
            // A stray line of a multi-line secret value would be read as a key.
            let named = if is_secret && key.len() > 32 { "this key".to_owned() } else { format!("the key \"{key}\"") };
            return Err(Diagnostic::error(RuleName::RepeatedKey, span, format!("{named} is repeated"))
                .related(first.span, "first set here")
                .related(generator.span, "in this generator"));
        }
        match String::from_utf8(bytes) {
            Ok(text) if !is_secret => data.insert(key, Node::string(text, span)),
            Ok(text) => data.insert(key, Node::string(encode(text.as_bytes()), span)),
            Err(raw) if is_secret => data.insert(key, Node::string(encode(raw.as_bytes()), span)),
            Err(raw) => binary.insert(key, Node::string(encode(raw.as_bytes()), span)),
        };
    }
    Ok([data, binary])
}

/// `shared` are the kustomization's `generatorOptions`, which the generator's own add to.
pub fn generate(context: Context<'_>, generator: &DataGenerator, shared: &GeneratorOptions) -> Result<Generated> {
    let (span, is_secret, own) = (generator.span, generator.kind == DataKind::Secret, &generator.options);
    let mut metadata = vec![("name", generator.name.node())];
    metadata.extend(generator.namespace.as_ref().map(|namespace| ("namespace", namespace.node())));
    let labels = [&shared.labels[..], &own.labels].concat();
    let annotations = [&shared.annotations[..], &own.annotations].concat();
    for (key, pairs) in [("labels", labels), ("annotations", annotations)] {
        if !pairs.is_empty() {
            metadata.push((key, Node::map_of(pairs, span)));
        }
    }
    let mut body = vec![
        ("apiVersion", Node::string("v1", span)),
        ("kind", Node::string(generator.kind.name(), span)),
        ("metadata", Node::map_of(metadata, span)),
    ];
    let [data, binary] = data_maps(context, generator)?;
    if is_secret || !data.is_empty() {
        body.push(("data", Node::map(data, span)));
    }
    if !binary.is_empty() {
        body.push(("binaryData", Node::map(binary, span)));
    }
    if shared.immutable.value || own.immutable.value {
        body.push(("immutable", Node::plain("true", span)));
    }
    if is_secret {
        body.push(("type", generator.secret_type.as_ref().map_or_else(|| Node::string("Opaque", span), Spanned::node)));
    }
    let mut resource = Resource::new(Node::map_of(body, span));
    resource.naming.needs_hash = !(shared.disable_name_suffix_hash.value || own.disable_name_suffix_hash.value);
    resource.marks.provenance.generated = true;
    Ok(Generated { resource, behavior: behavior(context, generator) })
}

fn behavior(context: Context<'_>, generator: &DataGenerator) -> Behavior {
    let written = generator.behavior.text();
    let behavior = Behavior::named(written);
    if behavior == Behavior::Create && !matches!(written, "" | "create" | "unspecified") {
        let message = format!("the unknown behavior \"{written}\" is read as create");
        let warning = Diagnostic::warning(RuleName::InvalidField, generator.span, message);
        context.warn(warning.hint(suggest::one_of(written, &["create", "merge", "replace"])));
    }
    behavior
}
