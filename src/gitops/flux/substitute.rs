//! Puts variables into resources. Flux does that in the printed YAML and reads the result again, so the
//! author's quotes are gone by then. Doing the same to one value at a time keeps each value's line.

use std::sync::Arc;

use super::expression::{self, Fault};
use super::variables::Variables;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::base::secrets::{SHORTEST_PART, Secrets};
use crate::base::source::Span;
use crate::gitops::task::Role;
use crate::resource::deployed::{VariableState, VariableUse};
use crate::resource::{Cause, Resource, Size, is_name_at};
use crate::yaml::scalar::Resolved;
use crate::yaml::{FieldPath, Node, Step, emit, parse};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub fn all(resources: &mut [Arc<Resource>], variables: &Variables, secrets: &Secrets) -> Result<()> {
    let mut written = Size::default();
    let has_dollar = |node: &Node| node.text().contains('$') || node.entries().iter().any(|(key, _)| key.contains('$'));
    for resource in resources {
        let is_off = |section| resource.body().text_at(&["metadata", section, SWITCH]) == "disabled";
        if resource.body().any(&has_dollar) && !is_off("labels") && !is_off("annotations") {
            let body = resource.body().clone();
            let resource = Arc::make_mut(resource);
            Pass { resource, variables, secrets, path: FieldPath::default(), written: &mut written }.value(&body)?;
        }
    }
    Ok(())
}

/// Where a scalar stands, which decides what its text can turn into.
#[derive(Clone, Copy)]
enum Position {
    Key,
    Value,
    Item,
}

struct Pass<'a> {
    resource: &'a mut Resource,
    variables: &'a Variables,
    secrets: &'a Secrets,
    path: FieldPath,
    /// Over the whole build.
    written: &'a mut Size,
}

impl Pass<'_> {
    fn value(&mut self, node: &Node) -> Result<()> {
        if node.text().contains('$') {
            let position =
                if matches!(self.path.last(), Some(Step::Key(_))) { Position::Value } else { Position::Item };
            let value = self.substituted(node, position)?;
            if value != *node {
                self.resource.set(&self.path, value, Cause::base(node.span))?;
            }
        }
        for (step, child) in node.steps() {
            self.path.push(step.clone());
            if let Step::Key(key) = step
                && key.contains('$')
            {
                let renamed = self.substituted(&Node::string(key, child.span), Position::Key)?;
                self.resource.remove(&self.path, child.span, Cause::base(child.span));
                self.path.pop();
                self.path.push(Step::key(renamed.text()));
                self.resource.set(&self.path, child.clone(), Cause::base(child.span))?;
            }
            self.value(child)?;
            self.path.pop();
        }
        Ok(())
    }

    fn substituted(&mut self, node: &Node, position: Position) -> Result<Node> {
        let (mut uses, mut secret_parts, mut looked_up) = (vec![], vec![], 0);
        let mut resolve = |name: &str, has_default: bool| {
            let (state, value) = self.variables.get(name);
            if matches!(state, VariableState::Undefined | VariableState::Emptied) && has_default {
                return Some(String::new());
            }
            uses.push(VariableUse { path: self.path.clone(), name: name.into(), state });
            looked_up += value.map_or(0, |value| value.text().len());
            secret_parts.extend(value.filter(|value| value.secret).map(Node::text));
            value.map(|value| value.text().to_owned()).or((state == VariableState::Emptied).then(String::new))
        };
        let (text, is_known) =
            expression::expand(node.text(), &mut resolve).map_err(|fault| self.refusal(fault, node.span))?;
        self.written.grow(Size::of_text(text.len().max(looked_up)), node.span)?;
        self.resource.deployed.variables.extend(uses);
        self.resource.deployed.has_unknowns |= !is_known;
        self.note_secrets(&secret_parts, &text, position);
        let secret = node.secret || !secret_parts.is_empty();
        let mut value = if is_known { self.read_again(node, position)? } else { Node::string(text, node.span) };
        value.for_each_mut(&mut |part| (part.span, part.secret) = (node.span, secret));
        Ok(value)
    }

    /// `parts` have gone into `text`, which a report may show without a look at its mark.
    fn note_secrets(&self, parts: &[&str], text: &str, position: Position) {
        let is_name = matches!(position, Position::Key) || is_name_at(&self.path, text);
        let id = self.resource.id();
        let feeds_a_build = Role::of(self.resource).is_some() || id.group.contains("fluxcd.");
        for part in parts {
            if part.len() >= SHORTEST_PART && (is_name || feeds_a_build) {
                self.secrets.add(part);
            }
            if is_name && !(part.len() >= SHORTEST_PART && text.contains(part)) {
                self.secrets.add(text);
            }
        }
    }

    fn read_again(&self, node: &Node, position: Position) -> Result<Node> {
        let (scalar, other) = (Node::string(node.text(), node.span), Node::plain("k", node.span));
        let printed = emit::to_string(&match position {
            Position::Key => Node::map_of([(node.text(), other)], node.span),
            Position::Value => Node::map_of([("k", scalar)], node.span),
            Position::Item => Node::list(vec![scalar], node.span),
        });
        let mut resolve = |name: &str, _| Some(self.variables.get(name).1.map_or("", Node::text).to_owned());
        let (text, _) = expression::expand(&printed, &mut resolve).map_err(|fault| self.refusal(fault, node.span))?;
        let read = parse::embedded(&text).and_then(|holder| match position {
            Position::Key => holder.entries().first().map(|(key, _)| Node::string(key.clone(), node.span)),
            Position::Value | Position::Item => holder.children().next().cloned(),
        });
        let mut value = read.ok_or_else(|| {
            self.error(node.span, "is no longer valid YAML once its variables are put in").hint(
                "Flux drops the quotes around a value first; put them in a variable, as in ${quote}${NAME}${quote}",
            )
        })?;
        value.read_as_yaml_1_1();
        value.for_each_mut(&mut through_json);
        Ok(value)
    }

    fn refusal(&self, fault: Fault, span: Span) -> Diagnostic {
        match fault {
            Fault::TooLarge => limits::too_expanded(span, "the variables in this value grow or nest"),
            Fault::Malformed => self
                .error(span, "has a `${` that Flux cannot read")
                .hint(format!("write `$${{` to keep it, or annotate the resource with `{SWITCH}: disabled`")),
        }
    }

    fn error(&self, span: Span, problem: &str) -> Diagnostic {
        let id = self.resource.id();
        Diagnostic::error(RuleName::Substitution, span, format!("{id}: {} {problem}", self.path)).about(id, &self.path)
    }
}

/// Flux hands the result on as JSON, in which `004` is 4 and no string has quotes of its own.
fn through_json(node: &mut Node) {
    *node = match (node.resolve(), node.as_string()) {
        (_, Some(text)) => Node::string(text, node.span),
        (Some(Resolved::Integer(number)), _) => Node::plain(number.to_string(), node.span),
        _ if node.is_null() => Node::null(node.span),
        _ => return,
    };
}
