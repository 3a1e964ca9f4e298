//! What the API server refuses. `server` works that out.

use super::{Context, Findings, Rule};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::rule_name::RuleName;
use crate::k8s::api::Releases;
use crate::resource::{Resource, labelled};
use crate::server::{self, Refusal};
use crate::yaml::Step;

pub const SERVICE: Rule = Rule::new(
    RuleName::InvalidService,
    Severity::Error,
    "Anything that the API server refuses in a new Service, unknown fields and wrong types included. What depends on the cluster's networks, such as a free cluster IP or IPv6, is not judged.",
    |context, findings| run(context, findings, true),
)
.conclusive()
.despite_unknowns();

pub const RESOURCE: Rule = Rule::new(
    RuleName::InvalidResource,
    Severity::Error,
    "Anything that the API server refuses in a new resource of another kind, built-in or [custom](#custom-resources). Only a warning in the main command, and in a base that another checked kustomization includes, and so may complete.",
    |context, findings| run(context, findings, false),
)
.conclusive()
.despite_unknowns();

const LOST_QUOTES: &str =
    "Flux drops the quotes around a variable; define `quote: '\"'`, and write ${quote}${NAME}${quote}";

fn run(context: &Context<'_>, findings: &mut Findings, of_services: bool) {
    let options = context.options;
    let releases = Releases::of(options.kube_version);
    for resource in context.cluster.resources.iter().filter(|resource| resource.id().is_core("Service") == of_services)
    {
        let verdict = server::judge(resource, releases, &context.cluster.schemas);
        context.coverage.borrow_mut().count(resource.id(), verdict.gap);
        let is_advice = options.is_advisory && !of_services;
        verdict.refusals.into_iter().for_each(|refusal| report(resource, refusal, is_advice, findings));
    }
}

fn report(resource: &Resource, refusal: Refusal, is_advice: bool, findings: &mut Findings) {
    let Refusal { path, problem, fix, because, is_certain, .. } = refusal;
    let field = if path.is_empty() { "it".to_owned() } else { labelled(resource.body(), &path).to_string() };
    let has_lost_quotes = problem.starts_with("must be a string") && resource.variables_at(&path).next().is_some();
    let fix = if has_lost_quotes { LOST_QUOTES.to_owned() } else { fix };
    findings.add_with(resource, &path, format!("{field} {problem}"), |finding: Diagnostic| {
        let mut finding = finding.hint(fix);
        if let Some(other) = because.filter(|other| resource.body().at(other).is_some_and(|value| !value.is_null())) {
            let name =
                other.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None });
            finding = finding.related(resource.span_of(&other), format!("`{}` is set here", name.unwrap_or_default()));
        }
        if is_certain && !is_advice { finding } else { finding.into_warning() }
    });
}
