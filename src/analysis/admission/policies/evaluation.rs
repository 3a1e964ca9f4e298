//! Runs the expressions of one policy on one request, with one set of params.

use std::collections::BTreeSet;

use super::inputs::RequestValues;
use super::params::Params;
use super::policy::{Expression, Policy};
use crate::analysis::admission::Guards;
use crate::analysis::admission::request::Request;
use crate::base::source::Span;
use crate::cel::{Failure, Outcome, Program, TOO_COSTLY, Value};
use crate::yaml::{FieldPath, Step};

/// The server falls back on `message` for a longer one.
const LONGEST_MESSAGE: usize = 5 << 10;
/// An expression that is longer is not repeated in a finding.
const LONGEST_QUOTE: usize = 160;

/// One thing that a policy has against a request.
pub struct Breach {
    pub reason: String,
    pub fix: String,
    /// The field of the object that the expression read last.
    pub path: FieldPath,
    /// Of the expression.
    pub span: Span,
    /// Whatever the binding's actions are.
    pub always_denies: bool,
}

impl Breach {
    /// For a policy that the server cannot even start.
    pub fn of_set_up(why: &str, span: Span) -> Self {
        let fix = "add the params, or mend the binding's paramRef".to_owned();
        Self { reason: why.to_owned(), fix, path: own_name(), span, always_denies: true }
    }
}

fn own_name() -> FieldPath {
    FieldPath::of(&["metadata", "name"])
}

/// The state of one such run.
pub struct Evaluation<'e> {
    policy: &'e Policy,
    values: &'e RequestValues<'e>,
    params: &'e Params,
    /// Those that an expression has needed so far.
    variables: Value,
    /// For each of the policy's: `None` until it has run, and then the field that it read last.
    reads: Vec<Option<Option<FieldPath>>>,
}

impl<'e> Evaluation<'e> {
    pub fn new(policy: &'e Policy, values: &'e RequestValues<'e>, params: &'e Params) -> Self {
        Self { policy, values, params, variables: Value::map(vec![]), reads: vec![None; policy.variables.len()] }
    }

    /// Adds what the policy has against the request, and why a part of it could not be evaluated.
    pub fn judge(mut self, breaches: &mut Vec<Breach>, gaps: &mut Vec<&'static str>) {
        let (policy, mut unknown, mut failed) = (self.policy, None, None);
        for condition in &policy.conditions {
            match self.run(condition) {
                (Ok(truth), _) if truth.as_boolean() == Some(false) => return,
                (Ok(_), _) => {}
                (Err(Failure::Unknown(why)), _) => unknown = Some(why),
                (Err(failure), path) => failed = Some(self.breach_by_failure(condition, &failure, path)),
            }
        }
        let mut found = match failed {
            Some(breach) => Vec::from_iter(breach),
            None => self.validate(gaps),
        };
        // If all passes, it does not matter whether the policy holds for this request.
        match unknown {
            Some(why) if !found.is_empty() => gaps.push(why),
            _ => breaches.append(&mut found),
        }
    }

    fn validate(&mut self, gaps: &mut Vec<&'static str>) -> Vec<Breach> {
        let (policy, mut found) = (self.policy, vec![]);
        for (at, validation) in policy.validations.iter().enumerate() {
            match self.run(validation) {
                (Ok(truth), _) if truth.as_boolean() == Some(true) => {}
                (Ok(_), path) => found.push(self.breach(at, path)),
                (Err(Failure::Unknown(why)), _) => gaps.push(why),
                (Err(failure), path) => found.extend(self.breach_by_failure(validation, &failure, path)),
            }
        }
        for annotation in policy.annotations.iter().filter(|_| !policy.is_of_kyverno) {
            if let (Err(failure @ (Failure::MissingField(_) | Failure::Error(_))), path) = self.run(annotation) {
                let breach = self.breach_by_failure(annotation, &failure, path);
                found.extend(breach.map(|breach| Breach { always_denies: true, ..breach }));
            }
        }
        found
    }

    /// What an expression works out may quote any value that it can read.
    fn may_quote_values(&self) -> bool {
        let (Request { resource, object, old, namespace, .. }, policy) = (self.values.request, &self.policy.resource);
        let of_request = [resource.body(), object].into_iter().chain(old).any(|node| resource.conceals(&[], node));
        let of_namespace = self.values.guards.namespaces.find(namespace).is_some_and(|own| own.has_secrets);
        !(of_request || of_namespace || self.params.has_secrets || policy.body().any(&|node| node.secret))
    }

    /// For the validation at this position.
    fn breach(&mut self, at: usize, path: FieldPath) -> Breach {
        let validation = &self.policy.validations[at];
        let worked_out = Expression::at(&validation.item, "messageExpression").filter(|_| self.may_quote_values());
        let worked_out = worked_out.and_then(|message| Some(self.run(&message).0.ok()?.as_text()?.trim().to_owned()));
        let worked_out =
            worked_out.filter(|text| !text.is_empty() && text.len() <= LONGEST_MESSAGE && !text.contains('\n'));
        let written = validation.item.get("message").filter(|message| !message.secret).map(|own| one_line(own.text()));
        let reason = worked_out.or(written).unwrap_or_else(|| format!("validations[{at}] is false"));
        Breach { reason, fix: fix_for(validation), path, span: validation.written.span, always_denies: false }
    }

    /// `None` under `failurePolicy: Ignore`.
    fn breach_by_failure(&self, expression: &Expression, failure: &Failure, path: FieldPath) -> Option<Breach> {
        (!self.policy.ignores_failures).then(|| Breach {
            reason: if self.may_quote_values() {
                format!("an expression fails on {failure}")
            } else {
                "an expression fails".to_owned()
            },
            fix: "set what it reads, or let the policy test for that with has()".to_owned(),
            path,
            span: expression.written.span,
            always_denies: false,
        })
    }

    /// Also gives the field of the object that most likely decided the result.
    fn run(&mut self, expression: &Expression) -> (Result<Value, Failure>, FieldPath) {
        let Some(program) = &expression.program else { return (Err(TOO_COSTLY), own_name()) };
        for at in self.variables_to_run(program) {
            let variable = &self.policy.variables[at];
            let (result, read) = variable.program.as_ref().map_or((Err(TOO_COSTLY), None), |own| self.run_alone(own));
            self.variables.insert(variable.name(), result.unwrap_or_else(Value::failed));
            self.reads[at] = Some(read);
        }
        let (result, read) = self.run_alone(program);
        (result, read.unwrap_or_else(own_name))
    }

    fn run_alone(&self, program: &Program) -> (Result<Value, Failure>, Option<FieldPath>) {
        let own = [("params", &self.params.value), ("variables", &self.variables)];
        let outcome = run(program, self.values, &own);
        let of_variables = || self.used_by(program).filter_map(|at| self.reads[at].clone()?).last();
        let read = deciding_read(&outcome).or_else(of_variables);
        (outcome.result, read)
    }

    fn used_by(&self, program: &'e Program) -> impl Iterator<Item = usize> {
        program.fields_of("variables").into_iter().filter_map(|name| self.policy.variables_by_name.get(name).copied())
    }

    /// In their order, so that each comes after those that it uses.
    fn variables_to_run(&self, program: &Program) -> BTreeSet<usize> {
        let (mut unvisited, mut needed): (Vec<_>, _) = (self.used_by(program).collect(), BTreeSet::new());
        while let Some(at) = unvisited.pop() {
            if self.reads[at].is_none() && needed.insert(at) {
                unvisited.extend(self.policy.variables[at].program.iter().flat_map(|own| self.used_by(own)));
            }
        }
        needed
    }
}

fn run(program: &Program, values: &RequestValues<'_>, more: &[(&str, &Value)]) -> Outcome {
    let read = RequestValues::NAMES.into_iter().filter(|name| program.reads(name));
    let bindings: Vec<_> = read.map(|name| (name, values.get(name))).chain(more.iter().copied()).collect();
    values.guards.cluster.schemas.evaluator().run(program, &bindings, &mut values.guards.budget.borrow_mut())
}

/// False only if one of the `matchConditions` of a mutator surely is.
pub fn may_hold(conditions: &[Expression], request: &Request<'_>, guards: &Guards<'_>) -> bool {
    let values = RequestValues::new(request, guards);
    conditions
        .iter()
        .filter_map(|condition| condition.program.as_ref())
        .all(|program| run(program, &values, &[]).result.ok().and_then(|truth| truth.as_boolean()) != Some(false))
}

/// A policy reads an object's type and name to choose what to do, and seldom has anything against them.
fn deciding_read(outcome: &Outcome) -> Option<FieldPath> {
    outcome.last_reads().rfind(|path| match &path[..] {
        [Step::Key(key)] => !matches!(key.as_str(), "apiVersion" | "kind" | "metadata"),
        [Step::Key(holder), Step::Key(key)] if holder == "metadata" => !matches!(key.as_str(), "name" | "namespace"),
        _ => true,
    })
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn fix_for(validation: &Expression) -> String {
    match one_line(validation.written.text()) {
        short if short.len() <= LONGEST_QUOTE && !validation.written.secret => format!("make this true: {short}"),
        _ => "make the policy's expression true".to_owned(),
    }
}
