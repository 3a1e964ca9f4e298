//! An Application that the API server takes, and that Argo CD will not sync.
//!
//! What its own fields must be is here. `project` reads what an AppProject permits, and `permissions` holds an
//! Application and its resources to that.

mod permissions;
mod project;

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::refusals;
use crate::base::diagnostic::Severity;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step};
use project::Projects;

pub const RULE: Rule = Rule {
    name: "refused-by-argocd",
    severity: Severity::Error,
    description: "An Application whose source or destination Argo CD cannot use, a generated one whose name or labels are not valid, or a repository, destination, namespace or kind that [its AppProject](argocd.md#projects) does not permit.",
    traits: &[Trait::AcrossBuilds],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    refusals::report_generated(context, findings);
    let mut projects = None;
    for build in &context.cluster.declared {
        let Some(application) = build.declaration.as_ref().filter(|own| own.is_application()) else { continue };
        check_destination(application, findings);
        for (path, source) in sources(application) {
            check_source(application, (&path, source), findings);
        }
        let projects = projects.get_or_insert_with(|| Projects::of(context.cluster));
        permissions::check(projects, build, application, findings);
    }
}

/// Those that Argo CD reads, each with its path.
fn sources(application: &Resource) -> Vec<(FieldPath, &Node)> {
    let body = application.body();
    let several = body.items_at(&["spec", "sources"]).iter().enumerate();
    let several = several.map(|(at, source)| (FieldPath::of(&["spec", "sources"]).join(Step::Index(at)), source));
    let single = [&["spec", "source"][..], &["spec", "sourceHydrator", "drySource"]].into_iter();
    let single = single.filter_map(|keys| Some((FieldPath::of(keys), body.dig(keys).filter(|own| own.is_map())?)));
    if several.len() > 0 { several.collect() } else { single.take(1).collect() }
}

fn check_destination(application: &Resource, findings: &mut Findings) {
    let path = FieldPath::of(&["spec", "destination"]);
    let Some(destination) = application.body().at(&path) else { return };
    if ["name", "server"].iter().all(|key| !destination.text_at(&[key]).is_empty()) {
        findings.add(application, &path.key("name"), "its destination has both `name` and `server`", "remove one");
    }
}

fn check_source(application: &Resource, (path, source): (&FieldPath, &Node), findings: &mut Findings) {
    let has = |key| !source.text_at(&[key]).is_empty();
    if source.text_at(&["path"]).starts_with('/') && !has("chart") {
        let fix = "leave out the first `/`, and write `.` for the top of the repository";
        findings.add(application, &path.key("path"), "Argo CD takes no absolute `path`", fix);
    } else if has("chart") && !has("targetRevision") {
        findings.add(application, &path.key("chart"), "its chart has no `targetRevision`", "add the chart's version");
    } else if source.is_map() && !["path", "chart", "ref"].into_iter().any(has) {
        let fix = "add one; `path: .` is the top of the repository";
        findings.add(application, path, "its source has neither `path` nor `chart`", fix);
    }
}
