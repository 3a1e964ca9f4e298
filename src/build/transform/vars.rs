//! kustomize's `vars`, for trees that have not moved to replacements yet.

use crate::base::limits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields_of;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::draft::Draft;
use crate::build::options::Options;
use crate::k8s::{FieldSpec, Id};
use crate::kustomization::invalid;
use crate::kustomization::vars::VarEntry;
use crate::resource::{Cause, Resource};
use crate::yaml::{FieldPath, Node, Step, Text, json};

#[derive(Clone)]
pub struct Var {
    name: Text,
    object: Id,
    field: Text,
    span: Span,
}

pub fn declared(entries: &[VarEntry], options: &Options) -> Result<Vec<Var>> {
    let var = |entry: &VarEntry| Var {
        name: entry.name.value.clone(),
        object: entry.object.value.clone(),
        field: entry.field_path.value.clone(),
        span: entry.span,
    };
    match entries.first() {
        Some(first) if !options.legacy_vars => Err(var(first).refusal()),
        _ => Ok(entries.iter().map(var).collect()),
    }
}

impl Var {
    fn refusal(&self) -> Diagnostic {
        let Self { name, object: Id { kind, name: object, .. }, field, span } = self;
        Diagnostic::error(RuleName::Vars, *span, "`vars` are not supported: they hide what is deployed").hint(format!(
            "write the value with a patch, or copy it with a replacement:\n\
             replacements:\n\
             - source: {{kind: {kind}, name: {object}, fieldPath: {}}}\n  \
               targets:\n  \
               - select: {{kind: KIND, name: NAME}}  # what holds $({name}) now\n    \
                 fieldPaths: [PATH.TO.FIELD]\n\
             or pass --legacy-vars to resolve them as kustomize does",
            field.replace('[', ".").replace(']', "")
        ))
    }

    fn defined_twice(&self) -> Diagnostic {
        invalid(self.span, format!("the var {} is defined twice", self.name))
    }

    /// Marks the resource that this reads from, so that later renaming cannot lose it.
    pub fn bind(&self, draft: &mut Draft) -> Result<()> {
        let wanted = &self.object;
        let mut found = draft.set.candidates(Some(&wanted.name), None);
        found.retain(|&at| {
            let resource = draft.set.get(at);
            let anywhere = wanted.namespace.is_empty() || resource.id().cluster_scoped;
            (&resource.id().group, &resource.id().version) == (&wanted.group, &wanted.version)
                && resource.identities().any(|(kind, name, namespace)| {
                    kind == wanted.kind && name == wanted.name && (anywhere || namespace == wanted.namespace)
                })
        });
        match found[..] {
            [] => {}
            [at] => draft.set.mark(at, |resource| resource.marks.var_names.push(self.name.clone())),
            _ => {
                return Err(
                    invalid(self.span, format!("several resources match {wanted}")).hint("add `namespace` to `objref`")
                );
            }
        }
        Ok(())
    }

    fn value_in(&self, body: &Node) -> Result<Node> {
        let path = FieldPath::parse(&self.field.replace("['", "[").replace("']", "]")).unwrap_or_default();
        let value = path.iter().try_fold(body, |node, step| match step {
            Step::Key(key) if node.is_list() => node.items().get(key.parse::<usize>().ok()?),
            _ => node.child(step),
        });
        value.cloned().ok_or_else(|| invalid(self.span, format!("{} has no field {}", self.object, self.field)))
    }
}

/// Adds `more` to `known`. One definition may arrive by two ways, but two may not share a name.
pub fn extend(known: &mut Vec<Var>, more: &[Var]) -> Result<()> {
    for var in more {
        match known.iter().find(|other| other.name == var.name) {
            None => known.push(var.clone()),
            Some(other) if other.span == var.span => {}
            Some(other) => return Err(var.defined_twice().related(other.span, "first defined here")),
        }
    }
    Ok(())
}

/// `text` with each known `$(NAME)` replaced and `$$` made `$`. A lone reference keeps its value's type.
fn expand(text: &Node, mut lookup: impl FnMut(&str) -> Option<Node>) -> Result<Node> {
    let (mut rest, mut expanded, mut secret) = (text.text(), String::new(), text.secret);
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        let reference = after.strip_prefix('(').and_then(|inner| inner.split_once(')'));
        let Some((name, following)) = reference else {
            expanded.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        match lookup(name) {
            Some(value) if name.len() + 3 == text.text().len() => return Ok(value),
            Some(value) => {
                expanded += &value.as_string().map_or_else(|| json::compact(&value), str::to_owned);
                secret |= value.secret;
            }
            None => expanded += &format!("$({name})"),
        }
        if expanded.len() > limits::EXPANDED_BYTES {
            return Err(limits::too_expanded(text.span, "these vars expand"));
        }
        rest = following;
    }
    Ok(Node { secret, ..Node::string(expanded + rest, text.span) })
}

pub fn resolve(vars: &[Var], specs: &[FieldSpec], draft: &mut Draft) -> Result<()> {
    let mut values = FxHashMap::default();
    for var in vars {
        let mut sources = draft.set.iter().filter(|resource| resource.marks.var_names.contains(&var.name));
        let missing =
            || invalid(var.span, format!("the var {} reads from {}, which is not in the build", var.name, var.object));
        let source = sources.next().ok_or_else(missing)?;
        if sources.next().is_some() {
            return Err(var.defined_twice().hint("its kustomization is included twice, under different names"));
        }
        let value = var.value_in(source.body())?;
        let secret = source.conceals(&FieldPath::parse(&var.field).unwrap_or_default(), &value);
        values.insert(var.name.as_str(), Node { span: var.span, secret, ..value });
    }
    let mut used = FxHashSet::default();
    for at in draft.set.positions() {
        for spec in specs {
            for path in fields_of(&mut draft.set, at, spec, false)? {
                let mut texts = vec![];
                let field = draft.set.get(at).body().closest(&path);
                field.for_each_scalar(&mut path.clone(), &mut |inner, text| {
                    if inner.len() <= path.len() + 1 && text.as_string().is_some_and(|text| text.contains('$')) {
                        texts.push((inner.clone(), text.clone()));
                    }
                });
                for (inner, text) in texts {
                    let new = expand(&text, |name| {
                        let (name, value) =
                            values.get_key_value(name).filter(|(_, value)| value.as_scalar().is_some())?;
                        used.insert(*name);
                        Some(value.clone())
                    })?;
                    if new != text {
                        let cause = Cause::base(new.span);
                        draft.set.edit(at, |resource| {
                            resource.set(&inner, new, cause)?;
                            ensure_named(resource, text.span, cause.step)
                        })?;
                    }
                }
            }
        }
    }
    let unused = vars.iter().filter(|var| !used.contains(var.name.as_str()));
    draft.warnings.extend(
        unused.map(|var| Diagnostic::warning(RuleName::Vars, var.span, format!("the var {} is never used", var.name))),
    );
    Ok(())
}

fn ensure_named(resource: &Resource, reference: Span, var: Span) -> Result<()> {
    if resource.is_identified() {
        return Ok(());
    }
    let error = Diagnostic::error(RuleName::Vars, reference, "this var leaves the resource without a kind or a name");
    Err(error.related(var, "its value is empty"))
}
