//! A Helm source.

use std::path::Path;
use std::sync::Arc;

use super::{Application, repository};
use crate::base::source::Source;
use crate::build::helm::earlier::RemoteChart;
use crate::build::rendering::Rendering;
use crate::gitops::editing::text_at;
use crate::gitops::helm::{Chart, Release, Values};
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Stop, Work, not_built};
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::vfs::loader::Directory;
use crate::vfs::remote::is_http;
use crate::yaml::{Node, parse};

/// The repository and directory of a chart that is not pulled.
type Local<'a> = Option<(&'a SourceTree, &'a Directory)>;

pub fn render(
    application: &Application<'_>,
    work: &mut Work<'_>,
    source: &Node,
    local: Local<'_>,
) -> Attempt<Rendering> {
    let settings = source.get("helm").unwrap_or(source);
    let chart = local.map_or_else(
        || Chart::Remote(remote(source)),
        |(tree, directory)| Chart::Local(tree.clone(), directory.clone()),
    );
    let name = text_at(settings, &["releaseName"]).given().unwrap_or(&application.resource.id().name).to_owned();
    let namespace = Some(text_at(settings, &["namespace"])).filter(|own| own.given().is_some());
    let mut release = Release::new(chart, name, namespace.unwrap_or(application.namespace.clone()), settings.span);
    (release.includes_crds, release.has_unknowns) =
        (!settings.is_true_at(&["skipCrds"]), application.resource.deployed.has_unknowns);

    let mut files = vec![];
    let attempt = add_values(&mut release, &mut files, (application, work), source, local)
        .and_then(|()| release.render(work.repositories.composer()));
    if matches!(attempt, Err(Stop::NotBuilt(_))) {
        release.chart.note_as_unread(work);
        let own_values =
            local.and_then(|(tree, directory)| tree.loader().source_at(&directory.path.join("values.yaml")).ok());
        files.extend(own_values.filter(|own| files.iter().all(|file| file.start != own.start)));
        let stand_ins: Vec<_> = files.iter().map(|file| values_as_resource(work, file)).collect();
        work.member.stand_ins.extend(stand_ins);
    }
    Ok(Rendering::of(attempt?, work.repositories.composer().loader()))
}

fn remote(source: &Node) -> RemoteChart {
    let url = source.text_at(&["repoURL"]);
    // Argo CD writes a registry without a scheme.
    let url = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
    RemoteChart::at(&url, source.text_at(&["chart"]), source.text_at(&["targetRevision"]))
}

/// `files` gets the values files of our repositories that were read.
fn add_values(
    release: &mut Release,
    files: &mut Vec<Arc<Source>>,
    (application, work): (&Application<'_>, &Work<'_>),
    source: &Node,
    local: Local<'_>,
) -> Attempt<()> {
    let Some(settings) = source.get("helm") else { return Ok(()) };
    let is_optional = settings.is_true_at(&["ignoreMissingValueFiles"]);
    for written in settings.items_at(&["valueFiles"]) {
        match read_file(application, work, source, written, local) {
            Ok(Some(file)) => {
                release.add_values(Values::Text(file.text.clone().into()));
                files.push(file);
            }
            Ok(None) => release.add_values(Values::InChart { path: written.text().to_owned(), is_optional }),
            Err(Stop::Fault(_)) if is_optional => {}
            Err(stop) => return Err(stop),
        }
    }
    match (settings.get("valuesObject"), settings.get("values")) {
        (Some(values), _) => release.add_tree(values),
        (None, Some(text)) => release.add_text(text),
        (None, None) => {}
    }
    for parameter in settings.items_at(&["parameters"]) {
        let value = application.with_environment(source, parameter.get("value").unwrap_or(&Node::null(parameter.span)));
        let is_list = value.text().starts_with('{') && value.text().ends_with('}');
        let text = if is_list { value.text().to_owned() } else { value.text().replace(r"\,", ",").replace(',', r"\,") };
        let option = if parameter.is_true_at(&["forceString"]) { "set-string" } else { "set" };
        release.set(option, parameter.text_at(&["name"]), &text, value.secret);
    }
    for parameter in settings.items_at(&["fileParameters"]) {
        let Some(file) = read_file(application, work, source, &text_at(parameter, &["path"]).node(), local)? else {
            return not_built("a file parameter is inside a chart that has to be pulled");
        };
        release.add_option("set-literal", &format!("{}={}", parameter.text_at(&["name"]), file.text));
        files.push(file);
    }
    for version in text_at(settings, &["kubeVersion"]).given().iter() {
        release.add_option("kube-version", version);
    }
    for version in settings.items_at(&["apiVersions"]).iter() {
        release.add_option("api-versions", version.text());
    }
    Ok(())
}

/// `None` for a file inside a chart that has to be pulled. `$NAME/` starts a path in the source with that `ref`.
fn read_file(
    application: &Application<'_>,
    work: &Work<'_>,
    source: &Node,
    written: &Node,
    local: Local<'_>,
) -> Attempt<Option<Arc<Source>>> {
    let referred = written
        .text()
        .strip_prefix('$')
        .and_then(|rest| rest.split_once('/'))
        .filter(|(name, _)| !name.contains("ARGOCD_"));
    let (tree, from, path) = match (referred, local) {
        _ if is_http(written.text()) => return not_built("one of its values files is a URL"),
        _ if application.resource.is_unknown(written) || written.text().contains('*') => {
            return not_built("the name of a values file is a pattern, or is not known");
        }
        (Some((name, path)), _) => {
            let other = application.sources.iter().find(|other| other.text_at(&["ref"]) == name);
            let other = other.ok_or_else(|| invalid(written.span, format!("no source has `ref: {name}`")))?;
            let tree = repository(work, other, "targetRevision")?;
            (tree.clone(), tree.top(), path)
        }
        (None, Some((tree, _))) if written.text().starts_with('/') => (tree.clone(), tree.top(), written.text()),
        (None, Some((tree, directory))) => (tree.clone(), directory.clone(), written.text()),
        (None, None) => return Ok(None),
    };
    let path = application.with_environment(source, &Node::string(path.trim_start_matches('/'), written.span));
    let found = tree.loader().resolve(&from, Path::new(path.text()));
    let (file, _) = found.map_err(|error| tree.loader().missing(&from, path.text(), written.span, &error))?;
    Ok(Some(tree.loader().source_at(&file)?))
}

/// Lets `diff` compare a values file field by field.
fn values_as_resource(work: &Work<'_>, file: &Source) -> Arc<Resource> {
    let text = |text: &str| Node::string(text, file.start);
    let name = file.path().map(|path| work.repositories.display_path(path)).unwrap_or_default();
    let values = parse::document(file).unwrap_or_else(|_| text(&file.text));
    let metadata = Node::map_of([("name", text(&name))], file.start);
    Arc::new(Resource::new(Node::map_of(
        [("kind", text("HelmValues")), ("metadata", metadata), ("values", values)],
        file.start,
    )))
}
