//! kustomize's `vars`, for trees that have not moved to replacements yet.

use crate::base::limits;
use crate::resource::kustomize_view::KustomizeView;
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

/// A declared var: its name, and the field that gives its value.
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
        Diagnostic::error(RuleName::Vars, self.span, "`vars` are not supported: they hide what is deployed")
            .hint("`render migrate` rewrites them as replacements, and --legacy-vars resolves them as kustomize does")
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
            let anywhere = wanted.namespace.is_empty() || resource.id().is_cluster_scoped();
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

    fn value_in(&self, body: &Node) -> Result<(FieldPath, Node)> {
        let written = FieldPath::parse(&self.field.replace("['", "[").replace("']", "]")).unwrap_or_default();
        let mut path = FieldPath::default();
        let value = written.iter().try_fold(body, |node, step| {
            path.push(match step {
                Step::Key(key) if node.is_list() => Step::Index(key.parse().ok()?),
                _ => step.clone(),
            });
            node.child(path.last()?)
        });
        let value = value.ok_or_else(|| invalid(self.span, format!("{} has no field {}", self.object, self.field)))?;
        Ok((path, value.clone()))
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

/// A run of a string, as `vars` read it.
#[derive(Clone, Copy)]
pub enum Token<'a> {
    Text(&'a str),
    /// `$$`, which becomes `$`.
    Escape,
    /// The name in `$(NAME)`.
    Reference(&'a str),
}

pub fn tokens(mut rest: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?.len_utf8();
        let (token, following) =
            match (rest.strip_prefix("$$"), rest.strip_prefix("$(").and_then(|inner| inner.split_once(')'))) {
                (Some(following), _) => (Token::Escape, following),
                (_, Some((name, following))) => (Token::Reference(name), following),
                _ => {
                    let (text, following) = rest.split_at(rest[first..].find('$').map_or(rest.len(), |at| first + at));
                    (Token::Text(text), following)
                }
            };
        rest = following;
        Some(token)
    })
}

/// A value as it stands inside a longer string.
pub fn as_part(value: &Node) -> String {
    value.as_string().map_or_else(|| json::compact(value), str::to_owned)
}

/// `text` with each known `$(NAME)` replaced and `$$` made `$`. A lone reference keeps its value's type.
fn expand(text: &Node, mut lookup: impl FnMut(&str) -> Option<Node>) -> Result<Node> {
    let (mut expanded, mut secret) = (String::new(), text.secret);
    for token in tokens(text.text()) {
        match token {
            Token::Text(text) => expanded += text,
            Token::Escape => expanded.push('$'),
            Token::Reference(name) => match lookup(name) {
                Some(value) if name.len() + 3 == text.text().len() => return Ok(value),
                Some(value) => {
                    expanded += &as_part(&value);
                    secret |= value.secret;
                }
                None => expanded += &format!("$({name})"),
            },
        }
        if expanded.len() > limits::EXPANDED_BYTES {
            return Err(limits::too_expanded(text.span, "these vars expand"));
        }
    }
    Ok(Node { secret, ..Node::string(expanded, text.span) })
}

/// What the vars of one build did. A field is a resource's position and a path.
#[derive(Default)]
pub struct Resolution {
    /// The field that each var read.
    pub sources: FxHashMap<Text, (usize, FieldPath)>,
    pub changed: Vec<(usize, FieldPath)>,
}

pub fn resolve(vars: &[Var], specs: &[FieldSpec], draft: &mut Draft) -> Result<Resolution> {
    let (mut values, mut resolution) = (FxHashMap::default(), Resolution::default());
    let positions = draft.set.positions();
    for var in vars {
        let mut sources = positions.iter().filter(|&&at| draft.set.get(at).marks.var_names.contains(&var.name));
        let missing =
            || invalid(var.span, format!("the var {} reads from {}, which is not in the build", var.name, var.object));
        let &at = sources.next().ok_or_else(missing)?;
        if sources.next().is_some() {
            return Err(var.defined_twice().hint("its kustomization is included twice, under different names"));
        }
        let (path, value) = var.value_in(draft.set.get(at).body())?;
        let secret = draft.set.get(at).conceals(&path, &value);
        values.insert(var.name.as_str(), Node { span: var.span, secret, ..value });
        resolution.sources.insert(var.name.clone(), (at, path));
    }
    let mut used = FxHashSet::default();
    for at in positions {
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
                        resolution.changed.push((at, inner));
                    }
                }
            }
        }
    }
    let unused = vars.iter().filter(|var| !used.contains(var.name.as_str()));
    draft.warnings.extend(
        unused.map(|var| Diagnostic::warning(RuleName::Vars, var.span, format!("the var {} is never used", var.name))),
    );
    Ok(resolution)
}

fn ensure_named(resource: &Resource, reference: Span, var: Span) -> Result<()> {
    if resource.is_identified() {
        return Ok(());
    }
    let error = Diagnostic::error(RuleName::Vars, reference, "this var leaves the resource without a kind or a name");
    Err(error.related(var, "its value is empty"))
}
