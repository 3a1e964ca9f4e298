//! A Helm source, rendered as the repository server would.
//!
//! `files` finds the files that it names. Its inline values and its parameters are laid over those here.

mod files;

use std::sync::Arc;

use super::Application;
use crate::build::helm::values::{self, Typing};
use crate::build::helm::{Chart, Release, RemoteChart, Template, UsedChart, VALUES_FILE, Values};
use crate::build::rendering::Rendering;
use crate::gitops::editing::text_at;
use crate::gitops::helm::{ChartSource, Order, no_such_file, values_in};
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Stop, Work, not_built};
use crate::vfs::loader::Directory;
use crate::yaml::Node;
use files::{Files, NamedFile};

/// The repository and directory of a chart that is not pulled.
type Local<'a> = Option<(&'a SourceTree, &'a Directory)>;

/// It is empty if the chart is put off.
pub fn render(
    application: &Application<'_>,
    work: &mut Work<'_>,
    source: &Node,
    local: Local<'_>,
) -> Attempt<Rendering> {
    let (run, settings) = (work.repositories.composer(), source.get("helm").unwrap_or(source));
    let place = match local {
        Some((tree, _)) => ChartSource::local(tree, &text_at(source, &["path"]))?,
        None => ChartSource::remote(work, remote(source)),
    };
    let namespace = text_at(settings, &["namespace"]);
    let namespace = namespace.given().or(application.namespace.given()).unwrap_or("default");
    let mut used = UsedChart::named(&application.name_of_chart(work, source), namespace);
    used.declaration.clone_from(&work.member.task.declaration);
    let mut files = Files::of(application, work, source, local);
    let (named, chart) = (files.values_files(), place.open(run));
    let order = named.and_then(|named| order(application, &mut files, named, (&place, chart?), namespace));
    let own_values =
        local.and_then(|(tree, directory)| tree.loader().source_at(&directory.path.join(VALUES_FILE)).ok());
    for file in files.read.iter().chain(&own_values) {
        used.add_values_file(file, run.loader().sources());
    }
    used.release = order.as_ref().ok().map(|order| order.release.clone());
    let outcome = order.and_then(|order| order.render(&used, run, work.wanted_charts));
    let made = work.settle_chart(used, outcome);
    if matches!(made, Err(Stop::NotBuilt(_))) {
        place.note_as_unread(work);
    }
    let made = made?.unwrap_or_default();
    Ok(Rendering { warnings: made.warnings, ..Rendering::of(made.resources, run.loader()) })
}

fn remote(source: &Node) -> RemoteChart {
    let (url, version) = (source.text_at(&["repoURL"]), text_at(source, &["targetRevision"]));
    // Argo CD writes a registry without a scheme.
    let url = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
    RemoteChart::at(&url, source.text_at(&["chart"]), version.text(), version.span)
}

fn order(
    application: &Application<'_>,
    files: &mut Files<'_>,
    named: Vec<NamedFile>,
    (place, chart): (&ChartSource, Arc<Chart>),
    namespace: &str,
) -> Attempt<Order> {
    let (source, work) = (files.source, files.work);
    let nothing = Node::null(source.span);
    let settings = source.get("helm").unwrap_or(&nothing);
    let mut values = Values::at(settings.span);
    for file in named {
        match file {
            NamedFile::Read(file) => values.add(&values::read(&file)?),
            NamedFile::InChart(path) => match values_in(&chart, &path, work) {
                Some(read) => values.add(&read?),
                None if files.are_optional() => {}
                None => return Err(no_such_file(path.text(), path.span).into()),
            },
        }
    }
    match (settings.get("valuesObject").filter(|object| !object.is_null()), settings.get("values")) {
        (Some(object), _) => values.add(object),
        (None, Some(text)) => values.add(&values::read_text(text, work.repositories.composer().loader().sources())?),
        (None, None) => {}
    }
    add_parameters(&mut values, application, files, settings)?;
    let name = text_at(settings, &["releaseName"]).given().unwrap_or(&application.resource.id().name).to_owned();
    let mut template = Template { name: Some(name.clone()), ..Template::default() };
    template.unless_given("namespace", [namespace]);
    template.unless_given("kube-version", [settings.text_at(&["kubeVersion"])]);
    template.unless_given("api-versions", settings.items_at(&["apiVersions"]).iter().map(Node::text));
    template.add_flags(&work.repositories.composer().options().helm);
    template.switch_on([
        (!settings.is_true_at(&["skipCrds"]), "--include-crds"),
        (settings.is_true_at(&["skipSchemaValidation"]), "--skip-schema-validation"),
        (settings.is_true_at(&["skipTests"]), "--skip-tests"),
    ]);
    let has_unknowns = application.resource.deployed.has_unknowns
        || values.tree.any(&|value| value.text().contains("${ARGOCD_APP_REVISION"));
    let (version, place) = (place.version.clone(), settings.span);
    let release = Release { name, chart, version, template, values, as_kustomize: None, place };
    Ok(Order { release: Arc::new(release), has_unknowns, lacks: vec![], runs_tests: false })
}

/// Helm takes those that are strings after the others, and the files last.
fn add_parameters(
    values: &mut Values,
    application: &Application<'_>,
    files: &mut Files<'_>,
    settings: &Node,
) -> Attempt<()> {
    let typing = |parameter: &Node| if parameter.is_true_at(&["forceString"]) { Typing::Text } else { Typing::Guessed };
    let mut parameters: Vec<_> = settings.items_at(&["parameters"]).iter().collect();
    parameters.sort_by_key(|parameter| typing(parameter));
    for parameter in parameters {
        let value =
            application.with_environment(files.source, parameter.get("value").unwrap_or(&Node::null(parameter.span)));
        let is_list = value.text().starts_with('{') && value.text().ends_with('}');
        let text = if is_list { value.text().to_owned() } else { value.text().replace(r"\,", ",").replace(',', r"\,") };
        let escaped = Node { secret: value.secret, ..Node::string(text, value.span) };
        values.assign(&text_at(parameter, &["name"]), &escaped, typing(parameter))?;
    }
    for parameter in settings.items_at(&["fileParameters"]) {
        let NamedFile::Read(file) = files.single(&text_at(parameter, &["path"]).node())? else {
            return not_built("a file parameter is inside a chart that has to be pulled");
        };
        values.assign(&text_at(parameter, &["name"]), &Node::string(&file.text, file.start), Typing::Literal)?;
    }
    Ok(())
}
