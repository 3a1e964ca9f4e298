//! Holds an Application and its resources to its AppProject.

use rustc_hash::FxHashSet;

use super::project::{Place, Project, Projects};
use super::{Findings, sources};
use crate::base::diagnostic::Diagnostic;
use crate::base::suggest;
use crate::build::declared::{Builds, DeclaredBuild};
use crate::k8s::argo::{LOCAL_NAME, LOCAL_SERVER};
use crate::k8s::{ObjectKey, Scope};
use crate::resource::Resource;
use crate::yaml::FieldPath;

/// A name that is not there is compared with no more than this many.
const MOST_COMPARED: usize = 500;

struct Permissions<'a> {
    projects: &'a Projects<'a>,
    project: &'a Project<'a>,
    build: &'a DeclaredBuild,
    application: &'a Resource,
    findings: &'a mut Findings,
}

pub fn check(projects: &Projects<'_>, build: &DeclaredBuild, application: &Resource, findings: &mut Findings) {
    let Some(project) = projects.of_application(application) else {
        return report_absent_project(projects, application, findings);
    };
    let mut permissions = Permissions { projects, project, build, application, findings };
    permissions.check_sources();
    let refused_namespace = permissions.check_destination();
    permissions.check_resources(refused_namespace);
}

/// Projects are often made by hand or by a chart, so one that is merely absent is no finding.
fn report_absent_project(projects: &Projects<'_>, application: &Resource, findings: &mut Findings) {
    let (path, name) = (FieldPath::of(&["spec", "project"]), application.body().text_at(&["spec", "project"]));
    if matches!(name, "" | "default") || projects.has(name) {
        return;
    }
    let problem = format!("its project {name} is not in the cluster's files");
    let known = projects.names().take(MOST_COMPARED).chain(["default"]);
    if let Some(meant) = known.filter(|known| suggest::is_near_miss(name, known)).min() {
        let complete = |finding: Diagnostic| finding.into_warning().hint(format!("did you mean \"{meant}\"?"));
        findings.add_with(application, &path, &problem, complete);
    }
    let project = ObjectKey { kind: "AppProject".into(), name: name.into(), ..projects.cluster.key(application) };
    findings.add_if_removed((application, &path), &problem, &project, Builds::clone(&projects.cluster.unmade));
}

impl Permissions<'_> {
    /// `list` is the key of the project's that decides it.
    fn refuse(&mut self, (resource, path): (&Resource, &FieldPath), what: &str, list: &str, is_certain: bool) {
        let project = self.project.resource;
        let problem = format!("the project {} does not permit {what}", project.id().name);
        self.findings.add_with(resource, path, problem, |finding| {
            let finding = finding
                .related(project.span_of(&FieldPath::of(&["spec", list])), format!("its `{list}` decides that"))
                .hint("permit it there, or move the Application to another project");
            let finding = finding.in_build(&self.build.name);
            if is_certain && !self.application.deployed.is_assumed { finding } else { finding.into_warning() }
        });
    }

    fn check_sources(&mut self) {
        for (path, source) in sources(self.application) {
            let url = source.text_at(&["repoURL"]);
            if !url.is_empty() && !self.project.permits_source(url, &self.projects.patterns) {
                self.refuse(
                    (self.application, &path.key("repoURL")),
                    &format!("the repository {url}"),
                    "sourceRepos",
                    true,
                );
            }
        }
    }

    /// Gives the Application's namespace if that was refused.
    fn check_destination(&mut self) -> Option<String> {
        let path = FieldPath::of(&["spec", "destination"]);
        let destination = self.application.body().at(&path)?;
        let namespace = destination.text_at(&["namespace"]);
        let is_certain = self.refuses(namespace)?;
        let cluster = ["name", "server"].map(|key| destination.text_at(&[key])).concat();
        let what = format!("the namespace \"{namespace}\" in {cluster}");
        self.refuse((self.application, &path), &what, "destinations", is_certain);
        Some(namespace.to_owned())
    }

    /// Whether it is certain, if the project refuses this namespace of the Application's cluster.
    fn refuses(&self, namespace: &str) -> Option<bool> {
        let given =
            |key| Some(self.application.body().text_at(&["spec", "destination", key])).filter(|own| !own.is_empty());
        let known = match &self.build.facts.recorded_cluster {
            Some((name, server)) => Place { name: Some(name), server: server.as_deref() },
            None if given("name") == Some(LOCAL_NAME) => Place { name: Some(LOCAL_NAME), server: Some(LOCAL_SERVER) },
            None => Place { name: given("name"), server: given("server") },
        };
        if [known.name, known.server, Some(namespace)].iter().flatten().any(|text| text.contains("${")) {
            return None;
        }
        // A Secret that git does not hold may give the local cluster another name.
        let likely = Place { name: known.name.or((known.server == Some(LOCAL_SERVER)).then_some(LOCAL_NAME)), ..known };
        let permits = |place| self.project.permits_destination(place, namespace, &self.projects.patterns);
        (!permits(likely)).then(|| !permits(known))
    }

    /// Each kind and each namespace is reported once.
    fn check_resources(&mut self, refused_namespace: Option<String>) {
        let (mut kinds, mut namespaces) = (FxHashSet::default(), FxHashSet::from_iter(refused_namespace));
        for resource in &self.build.resources {
            let (id, patterns) = (resource.id(), &self.projects.patterns);
            let scope = self.projects.cluster.schemas.scope(id);
            let bars = |scope| self.project.bars(id, scope, patterns);
            let list = scope.map_or_else(|| bars(Scope::Cluster).and(bars(Scope::Namespaced)), bars);
            if let Some(list) = list.filter(|_| !resource.is_unknown_text(&id.name)) {
                if kinds.insert((&id.group, &id.kind)) {
                    self.refuse((resource, &FieldPath::of(&["kind"])), &format!("this {}", id.kind), list, true);
                }
            } else if scope == Some(Scope::Namespaced)
                && !id.namespace.is_empty()
                && namespaces.insert(id.namespace.to_string())
                && let Some(is_certain) = self.refuses(&id.namespace)
            {
                let (path, what) =
                    (FieldPath::of(&["metadata", "namespace"]), format!("the namespace {}", id.namespace));
                self.refuse((resource, &path), &what, "destinations", is_certain);
            }
        }
    }
}
