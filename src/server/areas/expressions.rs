//! The CEL expressions of webhooks, admission policies and device selectors, which the server compiles before it stores them.

use std::sync::Arc;

use crate::base::suggest;
use crate::cel::{self, Fault, Program, Scope, Type, Unparsed};
use crate::server::field::Field;

/// The fields of `request`.
const OF_REQUEST: &str = "dryRun kind name namespace operation options requestKind requestResource requestSubResource resource subResource userInfo";

/// What the expressions of one policy or webhook may name.
pub struct Expressions<'a> {
    has_params: bool,
    variables: Vec<(&'a str, Type)>,
}

/// `None` if it is not set, is too large to read, or has been refused.
fn parsed(field: Field<'_>) -> Option<Arc<Program>> {
    let program = field.is_set().then(|| Program::of(field.text()))?;
    if matches!(program, Err(Unparsed::Malformed)) {
        field.refuse("is not valid CEL", "check its quotes, brackets and operators");
    }
    program.ok()
}

/// The names that the server gives to every expression of a policy, each with its type.
pub const POLICY_NAMES: [(&str, Type); 7] = [
    ("object", Type::Dynamic),
    ("oldObject", Type::Dynamic),
    ("request", Type::Unsure),
    ("namespaceObject", Type::Unsure),
    ("params", Type::Dynamic),
    ("variables", Type::Unsure),
    ("authorizer", Type::Unsure),
];

impl<'a> Expressions<'a> {
    pub fn new(has_params: bool) -> Self {
        Self { has_params, variables: vec![] }
    }

    /// Later expressions may use it.
    pub fn variable(&mut self, name: Field<'a>, expression: Field<'a>) {
        let of_result = self.compile(expression, "");
        self.variables.push((name.text(), of_result));
    }

    /// Releases after 1.34 have not been asked whether it may use `variables`.
    pub fn match_condition(&self, field: Field<'_>) {
        let withheld = if field.releases().are_all_before(35) { "variables" } else { "" };
        gives(field, self.compile(field, withheld), Type::Boolean);
    }

    pub fn condition(&self, field: Field<'_>) {
        gives(field, self.compile(field, ""), Type::Boolean);
    }

    pub fn message(&self, field: Field<'_>) {
        gives(field, self.compile(field, "authorizer"), Type::Text);
    }

    pub fn annotation(&self, field: Field<'_>) {
        gives(field, self.compile(field, ""), Type::Text);
    }

    /// `withheld` is a name that this kind of expression does not get.
    fn compile(&self, field: Field<'_>, withheld: &str) -> Type {
        let Some(program) = parsed(field) else { return Type::Unsure };
        let is_given = |(name, _): &(&str, Type)| *name != withheld && (self.has_params || *name != "params");
        let names: Vec<_> = POLICY_NAMES.into_iter().filter(is_given).collect();
        let scope = Scope { names: &names, variables: &self.variables, release: field.releases().newest };
        let (of_result, faults) = program.compile(&scope);
        // A function that is not known may be a macro, which would have bound the names in it.
        let of_function = faults.iter().find(|fault| matches!(fault, Fault::UnknownFunction(..)));
        if let Some(fault) = of_function.or(faults.first()) {
            let (problem, fix) = explained(fault, &names);
            field.refuse(problem, fix);
        }
        let known: Vec<_> = OF_REQUEST.split(' ').collect();
        if let Some(name) = program.fields_of("request").into_iter().find(|name| !known.contains(name)) {
            field.refuse(format!("uses request.{name}, which does not exist"), suggest::one_of(name, &known));
        }
        of_result
    }
}

/// It has libraries that a policy lacks, so an unknown function is no fault here.
pub fn device_selector(field: Field<'_>) {
    let Some(program) = parsed(field) else { return };
    let names = [("device", Type::Unsure)];
    let (of_result, faults) = program.compile(&Scope { names: &names, variables: &[], release: u8::MAX });
    if let Some(fault) = faults.first().filter(|_| faults.iter().all(|own| matches!(own, Fault::UnknownVariable(_)))) {
        let (problem, fix) = explained(fault, &names);
        field.refuse(problem, fix);
    } else if of_result != Type::Dynamic {
        gives(field, of_result, Type::Boolean);
    }
}

fn gives(field: Field<'_>, found: Type, wanted: Type) {
    let fix = match (found, wanted) {
        _ if found == wanted || found == Type::Unsure => return,
        (Type::Dynamic, Type::Boolean) => "the server does not know the type of a field, so add `== true`",
        (Type::Dynamic, _) => "the server does not know the type of a field, so put it in string(…)",
        (_, Type::Boolean) => "write a condition",
        _ => "write an expression that gives a string",
    };
    field.refuse(format!("must give {}, and gives {}", wanted.name(), found.name()), fix);
}

/// The problem and its fix.
fn explained(fault: &Fault, names: &[(&str, Type)]) -> (String, String) {
    let words = |problem: &str, fix: &str| (problem.to_owned(), fix.to_owned());
    match fault {
        Fault::UnknownVariable(name) if name == "params" => {
            words("uses `params`, which needs a paramKind", "add spec.paramKind")
        }
        Fault::UnknownVariable(name) => {
            let names: Vec<_> = names.iter().map(|(name, _)| *name).collect();
            (format!("uses `{name}`, which does not exist there"), suggest::one_of(name, &names))
        }
        Fault::UndeclaredVariable(name) => {
            words(&format!("uses variables.{name}, which is not declared before it"), "add it to spec.variables")
        }
        Fault::UnknownFunction(name, Some(since)) => {
            let name = match name.as_str() {
                "@sortByAssociatedKeys" => "sortBy",
                "cel.@mapInsert" => "transformMap",
                name => name,
            };
            words(
                &format!("uses {name}, which a new policy may not before Kubernetes 1.{since}"),
                "write it without that",
            )
        }
        Fault::UnknownFunction(name, None) => (
            format!("calls `{name}`, which is no function of Kubernetes' CEL"),
            suggest::did_you_mean(name, cel::function_names()).unwrap_or("write it without that".to_owned()),
        ),
        Fault::MixedItems => {
            words("has a list or a map whose items differ in type", "convert each with string(…) or dyn(…)")
        }
        Fault::MixedComparison => words("compares two values of different types", "convert one of them"),
        Fault::BadPattern => words(
            "has a pattern that is not valid",
            "Go's patterns cannot look ahead or behind; check its brackets too",
        ),
    }
}
