//! `replacements`: copies a value from one resource into fields of others.

pub mod field_path;
mod source;
mod target;

use super::Transformer;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::draft::Draft;
use crate::k8s::Gvk;
use crate::kustomization::{self, Fields, invalid};
use crate::resource::{Breadth, Selector};
use crate::yaml::{Node, Text};

const FIELDS: [&str; 4] = ["source", "sourceValue", "targets", "path"];

pub struct Replacements(Vec<Replacement>);

struct Replacement {
    source: Source,
    targets: Vec<Target>,
}

enum Source {
    Value(Node),
    Field { gvk: Gvk, name: Text, namespace: Text, field: Node, options: Options },
}

struct Target {
    select: Selector,
    reject: Vec<Selector>,
    fields: Vec<Node>,
    options: Options,
}

#[derive(Default)]
struct Options {
    delimiter: Text,
    index: i64,
    create: bool,
}

fn failure(span: Span, message: String) -> Diagnostic {
    Diagnostic::error(RuleName::ReplacementFailed, span, message)
}

impl Options {
    fn read(parent: Fields<'_>) -> Result<Self> {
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

impl Replacements {
    /// Reads the `replacements` list of a kustomization or a ReplacementTransformer.
    pub fn read(parent: Fields<'_>) -> Result<Self> {
        let mut all = vec![];
        parent.each("replacements", &FIELDS, |entry| {
            let Some(file) = entry.string("path")? else { return Replacement::read(entry).map(|read| all.push(read)) };
            if entry.get("source").or(entry.get("targets")).is_some() {
                return Err(invalid(
                    entry.span(),
                    "a replacement has either a `path` or its own `source` and `targets`",
                ));
            }
            let document = entry.reader.document(&file)?;
            for item in document.as_list().unwrap_or(std::slice::from_ref(&document)) {
                all.push(Replacement::read(entry.reader.lenient().fields(item, "a replacement", &FIELDS[..3])?)?);
            }
            Ok(())
        })?;
        Ok(Self(all))
    }
}

impl Replacement {
    fn read(entry: Fields<'_>) -> Result<Self> {
        let default_field = |span| Node::string("metadata.name", span);
        let source = entry.map("source", &["group", "version", "kind", "name", "namespace", "fieldPath", "options"])?;
        let source = match (source, entry.get("sourceValue")) {
            (None, Some(value)) => Source::Value(Node::string(entry.text("sourceValue")?, value.span)),
            (Some(source), None) => Source::Field {
                gvk: Gvk { group: source.text("group")?, version: source.text("version")?, kind: source.text("kind")? },
                name: source.text("name")?,
                namespace: source.text("namespace")?,
                field: source.string("fieldPath")?.unwrap_or_else(|| default_field(source.span())),
                options: Options::read(source)?,
            },
            _ => {
                return Err(invalid(
                    entry.span(),
                    "a replacement needs either `source` or `sourceValue`, and not both",
                ));
            }
        };
        let targets = entry.each("targets", &["select", "reject", "fieldPaths", "options"], |target| {
            let select = target.get("select").ok_or_else(|| target.lacks("select"))?;
            let fields = target.strings("fieldPaths")?;
            Ok(Target {
                select: kustomization::selector(target, select)?,
                reject: target
                    .list("reject")?
                    .iter()
                    .map(|node| kustomization::selector(target, node))
                    .collect::<Result<_>>()?,
                fields: if fields.is_empty() { vec![default_field(target.span())] } else { fields },
                options: Options::read(target)?,
            })
        })?;
        if targets.is_empty() {
            return Err(invalid(entry.span(), "a replacement needs `targets`"));
        }
        Ok(Self { source, targets })
    }
}

impl Transformer for Replacements {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        for Replacement { source, targets } in &self.0 {
            let value = source.value(&draft.set)?;
            for target in targets {
                let chosen = target.choose(&draft.set);
                if chosen.len().saturating_mul(value.extent().values) > limits::VALUES_PER_FILE {
                    return Err(limits::too_expanded(target.select.span, "this replacement grows"));
                } else if chosen.is_empty() {
                    let Selector { span, kind, name, .. } = &target.select;
                    let warning =
                        Diagnostic::warning(RuleName::NoTarget, *span, format!("no {}", target.select.describe()));
                    draft.count_miss(warning.hint(draft.set.nearest(&kind.text, &name.text)), false);
                    continue;
                }
                draft.count_match(false);
                let breadth = if target.select.name.is_literal_name() { Breadth::Literal } else { Breadth::Broad };
                for field in &target.fields {
                    draft.begin(field.span);
                    let cause = draft.cause(field.span, breadth);
                    let value = Node {
                        span: if matches!(source, Source::Value(_)) { value.span } else { field.span },
                        ..value.clone()
                    };
                    for &at in &chosen {
                        if !draft.still_stands(at, field.span) {
                            draft.set.edit(at, |resource| target.write(resource, field, &value, cause))?;
                        }
                    }
                }
                draft.set.ensure_distinct(&chosen, target.select.span)?;
            }
        }
        Ok(())
    }
}
