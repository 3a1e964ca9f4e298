//! Turns the API server's verdicts into findings.

use super::{Context, Findings};
use crate::base::diagnostic::Diagnostic;
use crate::k8s::Id;
use crate::k8s::api::Releases;
use crate::resource::deployed::Applier;
use crate::resource::{Resource, labelled};
use crate::server::{self, Gap, Problem, Refusal};
use crate::yaml::{FieldPath, Step};

const LOST_QUOTES: &str =
    "Flux drops the quotes around a variable; define `quote: '\"'`, and write ${quote}${NAME}${quote}";
const OTHER_RELEASE: &str = "or, if the cluster's release takes it, name its CRD with --crds or `crds`";

/// Judges each resource that `is_wanted`, and counts it as checked or not.
pub fn report_all(context: &Context<'_>, findings: &mut Findings, is_wanted: fn(&Id) -> bool) {
    let releases = Releases::of(context.options.kube_version);
    for resource in context.cluster.resources.iter().filter(|resource| is_wanted(resource.id())) {
        let mut verdict = server::judge(resource, releases, &context.cluster.schemas);
        if verdict.refusals.extract_if(.., |refusal| waits_for_value(resource, &refusal.path)).count() > 0 {
            verdict.gap = Some(Gap::UnknownValue);
        }
        context.coverage.borrow_mut().count(resource.id(), verdict.gap);
        if let Some(fault) = verdict.schema_fault {
            findings.add_once(fault);
        }
        for refusal in verdict.refusals {
            // What `kubectl get` pipes in has the version that the server holds.
            if !matches!(refusal.problem, Problem::LeftIn) || findings.is_in_a_file(resource) {
                report(resource, refusal, findings);
            }
        }
    }
}

/// Whether the template has written the key, and nothing but empty values under it.
fn waits_for_value(resource: &Resource, path: &[Step]) -> bool {
    resource.deployed.may_lack_values
        && resource.body().at(path).is_some_and(|value| !value.any(&|node| !node.text().is_empty()))
}

/// The server takes a set whose Applications it will refuse. But for their metadata, those were judged as its template.
pub fn report_generated(context: &Context<'_>, findings: &mut Findings) {
    let releases = Releases::of(context.options.kube_version);
    let generated = context.cluster.declared.iter().filter(|build| build.is_generated);
    for application in generated.filter_map(|build| build.declaration.as_ref()).filter(|own| own.is_application()) {
        let refusals = server::judge(application, releases, &context.cluster.schemas).refusals;
        for refusal in refusals.into_iter().filter(|refusal| refusal.path.starts_with(&[Step::key("metadata")])) {
            report(application, refusal, findings);
        }
    }
}

/// For the user's own policies, which are in no build.
pub fn report_own_policies(context: &Context<'_>, findings: &mut Findings) {
    for policy in &context.options.policies.refused {
        for refusal in server::judge(policy, Releases::ALL, &context.cluster.schemas).refusals {
            report(policy, refusal, findings);
        }
    }
}

/// Flux reads such labels as none at all, and then writes its own over them.
fn makes_flux_drop_labels(resource: &Resource, refusal: &Refusal) -> bool {
    let applier = resource.deployed.owner.as_ref().map(|owner| owner.applier);
    matches!(refusal.problem, Problem::NotAString(_))
        && refusal.path.starts_with(&FieldPath::of(&["metadata", "labels"]))
        && (matches!(applier, Some(Applier::Flux { .. }))
            || resource.deployed.patched_fields.is_some()
            || resource.is_flux_kustomization())
}

fn report(resource: &Resource, mut refusal: Refusal, findings: &mut Findings) {
    if makes_flux_drop_labels(resource, &refusal) {
        refusal.is_certain = false;
        refusal.fix += ", or Flux drops all the labels of this resource";
    }
    let Refusal { path, problem, fix, because, is_certain, stand_in, .. } = refusal;
    let field = if path.is_empty() { "it".to_owned() } else { labelled(resource.body(), &path).to_string() };
    let has_lost_quotes = matches!(problem, Problem::NotAString(_)) && resource.variables_at(&path).next().is_some();
    let fix = if has_lost_quotes { LOST_QUOTES.to_owned() } else { fix };
    let fix = if stand_in.is_some() && !is_certain { format!("{fix}\n{OTHER_RELEASE}") } else { fix };
    let source = stand_in.map(|schema| format!(" (schema: {schema})")).unwrap_or_default();
    findings.add_with(resource, &path, format!("{field} {problem}{source}"), |finding: Diagnostic| {
        let mut finding = finding.hint(fix);
        if let Some(other) = because.filter(|other| resource.body().at(other).is_some_and(|value| !value.is_null())) {
            let name =
                other.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None });
            finding = finding.related(resource.span_of(&other), format!("`{}` is set here", name.unwrap_or_default()));
        }
        if is_certain { finding } else { finding.into_warning() }
    });
}
