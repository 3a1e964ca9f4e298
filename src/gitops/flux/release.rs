//! A HelmRelease, rendered as helm-controller would. What its chart makes joins the build that holds it.

use std::sync::Arc;

use super::{merge_patches_and_images, source, variables};
use crate::base::diagnostic::Result;
use crate::base::parallel;
use crate::base::source::Origin;
use crate::build::helm::earlier::RemoteChart;
use crate::build::helm::values::merged;
use crate::gitops::editing::{self, editable, ensure_known, text_at};
use crate::gitops::helm::{Chart, Release, Values};
use crate::gitops::inherited_secrets;
use crate::gitops::work::{Attempt, Stop, Work, not_built};
use crate::kustomization::Kustomization;
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::resource::deployed::{VariableState, VariableUse};
use crate::vfs::loader::KUSTOMIZATION_NAMES;
use crate::yaml::{FieldPath, Map, Node, Spanned, parse};

/// A release that cannot be rendered stays unmarked, which is how the reports count it.
pub fn render_all(work: &mut Work<'_>) {
    let own = work.member.resources().to_vec();
    let mut releases = vec![];
    for (at, declaration) in own.iter().enumerate().filter(|(_, resource)| resource.is_helm_release()) {
        match work.in_part(|work| prepare(work, &own, declaration)) {
            (Ok(release), read) => releases.push((at, release, read)),
            (Err(Stop::Fault(fault)), _) if work.repositories.composer().options().runs_helm() => {
                work.member.problems.push(fault)
            }
            (Err(_), read) => work.member.unread.add_part(read),
        }
    }
    let composer = work.repositories.composer();
    let outputs = parallel::map(&releases, true, |(_, release, _)| release.render(composer));
    for ((at, release, read), output) in releases.iter().zip(outputs) {
        match output.and_then(|output| Ok(finish(work, &own[*at], release, output)?)) {
            Ok(made) => {
                if let Some(rendering) = &mut work.member.rendering {
                    let deployed = &mut Arc::make_mut(&mut rendering.resources[*at]).deployed;
                    let unknown = |name: &String| VariableUse {
                        path: FieldPath::of(&["spec", "valuesFrom"]),
                        name: name.into(),
                        state: VariableState::Unknown,
                    };
                    deployed.variables.extend(release.lacks.iter().map(unknown));
                    deployed.chart_is_rendered = true;
                    rendering.resources.extend(made);
                }
            }
            // The chart may only have refused the text that stands in for a value.
            Err(Stop::Fault(fault)) if !own[*at].deployed.has_unknowns => work.member.problems.push(fault),
            Err(_) => {
                release.chart.note_as_unread(work);
                work.member.unread.add_part(read.clone());
            }
        }
    }
}

/// What the build itself holds goes first, so that no second round is needed for it.
fn find(
    work: &mut Work<'_>,
    own: &[Arc<Resource>],
    (kind, namespace, name): (&str, &str, &str),
) -> Attempt<Arc<Resource>> {
    let is_wanted = |resource: &&Arc<Resource>| {
        let id = resource.id();
        id.name == name && id.kind == kind && id.stored_namespace() == namespace && !resource.has_unknown_data()
    };
    let found = own.iter().find(is_wanted).cloned().or_else(|| work.find(kind, namespace, name));
    found.map_or_else(|| not_built(format!("{kind}/{name} is not in git")), Ok)
}

fn prepare(work: &mut Work<'_>, own: &[Arc<Resource>], declaration: &Resource) -> Attempt<Release> {
    let (id, spec) = (declaration.id(), declaration.body().get("spec").unwrap_or(declaration.body()));
    ensure_known(declaration, spec, &["chart", "chartRef", "valuesFrom"])?;
    if spec.get("kubeConfig").is_some() {
        return not_built("it goes to another cluster");
    }
    let (chart, files) = chart(work, own, spec, id.stored_namespace())?;
    let target = text_at(spec, &["targetNamespace"]);
    let default_name = target.given().map_or(id.name.to_string(), |target| format!("{target}-{}", id.name));
    let mut release = Release::new(
        chart,
        text_at(spec, &["releaseName"]).given().map_or(default_name, str::to_owned),
        Spanned::new(target.given().unwrap_or(id.stored_namespace()), target.span),
        spec.get("values").unwrap_or(spec).span,
    );
    for file in files {
        release.add_values(file);
    }
    let attempt = add_values(&mut release, work, own, declaration);
    if matches!(attempt, Err(Stop::NotBuilt(_))) {
        release.chart.note_as_unread(work);
    }
    attempt?;
    release.has_unknowns |= declaration.deployed.has_unknowns;
    release.includes_crds = spec.text_at(&["install", "crds"]) != "Skip" && !spec.is_true_at(&["install", "skipCRDs"]);
    Ok(release)
}

fn add_values(
    release: &mut Release,
    work: &mut Work<'_>,
    own: &[Arc<Resource>],
    declaration: &Resource,
) -> Attempt<()> {
    if !work.repositories.composer().options().runs_helm() {
        return not_built("it needs --enable-helm");
    }
    let (id, spec) = (declaration.id(), declaration.body().get("spec").unwrap_or(declaration.body()));
    let mut all = Node::map(Map::default(), spec.span);
    for reference in spec.items_at(&["valuesFrom"]) {
        let wanted = (reference.text_at(&["kind"]), id.stored_namespace(), reference.text_at(&["name"]));
        let holder = match find(work, own, wanted) {
            Ok(holder) => holder,
            Err(_) if reference.is_true_at(&["optional"]) => {
                release.lacks.push(format!("{}/{}", wanted.0, wanted.2));
                continue;
            }
            Err(stop) => return Err(stop),
        };
        let key = reference.get("valuesKey").map_or("values.yaml", Node::text);
        let text = match variables::entries(&holder).filter(|(name, ..)| *name == key).last() {
            Some((.., Some(text))) => text,
            // Helm can pass a variable on as text, and nothing can be done with ciphertext.
            Some((_, written, None)) if holder.deployed.has_unknowns && holder.id().kind == "ConfigMap" => {
                written.clone()
            }
            Some(_) => return not_built("its values are encrypted"),
            None if reference.is_true_at(&["optional"]) => continue,
            None => return Err(invalid(reference.span, format!("{} has no key \"{key}\"", holder.id())).into()),
        };
        release.has_unknowns |= holder.deployed.has_unknowns;
        match text_at(reference, &["targetPath"]).given() {
            Some(path) => set(release, path, &text),
            None => all = merged(all, &embedded_values(work, &text)?),
        }
    }
    all = spec.get("values").filter(|inline| inline.is_map()).map_or(all.clone(), |inline| merged(all, inline));
    release.add_tree(&all);
    Ok(())
}

/// The value is a string if it stands in quotes.
fn set(release: &mut Release, path: &str, value: &Node) {
    let inside = |quote| value.text().strip_prefix(quote)?.strip_suffix(quote);
    match inside('"').or_else(|| inside('\'')) {
        Some(text) => release.set("set-string", path, text, value.secret),
        None => release.set("set", path, value.text(), value.secret),
    }
}

fn embedded_values(work: &Work<'_>, text: &Node) -> Result<Node> {
    let sources = work.repositories.composer().loader().sources();
    let mut values = parse::document(&sources.add(Origin::Inline(text.span), text.text().to_owned()))?;
    values.read_as_yaml_1_1();
    values.for_each_mut(&mut |value| value.secret |= text.secret);
    Ok(if values.is_null() { Node::map(Map::default(), text.span) } else { values })
}

/// The chart, and the files that take the place of its own values.
fn chart(work: &mut Work<'_>, own: &[Arc<Resource>], spec: &Node, namespace: &str) -> Attempt<(Chart, Vec<Values>)> {
    let Some(reference) = spec.get("chartRef") else {
        return chart_of_template(work, own, spec.dig(&["chart", "spec"]).unwrap_or(spec), namespace);
    };
    let wanted @ (kind, namespace, _) = source::named(reference, namespace);
    if kind == "ExternalArtifact" {
        let tree = source::find(work, reference, namespace, &[])?.tree;
        return Ok((Chart::local(&work.open(&tree), &Spanned::new(".", reference.span))?, vec![]));
    }
    let found = find(work, own, wanted)?;
    let source = found.body().get("spec").unwrap_or(found.body());
    ensure_known(&found, source, &["url", "ref", "chart", "version"])?;
    if kind == "HelmChart" {
        return chart_of_template(work, own, source, namespace);
    }
    let [digest, range, tag] = ["digest", "semver", "tag"].map(|key| source.text_at(&["ref", key]));
    let mut remote = RemoteChart::at(source.text_at(&["url"]), "", if range.is_empty() { tag } else { range });
    (remote.digest, remote.is_plain_http) = (digest.to_owned(), source.is_true_at(&["insecure"]));
    Ok((Chart::Remote(remote), vec![]))
}

fn chart_of_template(
    work: &mut Work<'_>,
    own: &[Arc<Resource>],
    spec: &Node,
    namespace: &str,
) -> Attempt<(Chart, Vec<Values>)> {
    let (reference, name) = (spec.get("sourceRef").unwrap_or(spec), text_at(spec, &["chart"]));
    let (files, is_optional) = (spec.items_at(&["valuesFiles"]), spec.is_true_at(&["ignoreMissingValuesFiles"]));
    if reference.text_at(&["kind"]) == "HelmRepository" {
        let found = find(work, own, source::named(reference, namespace))?;
        let source = found.body().get("spec").unwrap_or(found.body());
        ensure_known(&found, source, &["url"])?;
        let mut remote = RemoteChart::at(source.text_at(&["url"]), name.text(), spec.text_at(&["version"]));
        remote.is_plain_http = source.is_true_at(&["insecure"]);
        let values = files.iter().map(|file| Values::InChart { path: file.text().to_owned(), is_optional });
        return Ok((Chart::Remote(remote), values.collect()));
    }
    let tree = source::find(work, reference, namespace, &[])?.tree;
    let tree = work.open(&tree);
    let mut values = vec![];
    for file in files {
        match tree.loader().fetch(&tree.top(), &Spanned::new(file.text(), file.span)) {
            Ok((_, bytes)) => values.push(Values::Text(bytes)),
            Err(_) if is_optional => {}
            Err(fault) => return Err(fault.into()),
        }
    }
    Ok((Chart::local(&tree, &name)?, values))
}

/// Runs the post-renderers. Hooks pass them by, since one may share its name with a resource.
fn finish(
    work: &mut Work<'_>,
    declaration: &Resource,
    release: &Release,
    output: Vec<Arc<Resource>>,
) -> Result<Vec<Arc<Resource>>> {
    let (hooks, mut resources): (Vec<_>, Vec<_>) =
        output.into_iter().partition(|made| made.annotation("helm.sh/hook").is_some());
    let composer = work.repositories.composer();
    for step in declaration.body().items_at(&["spec", "postRenderers"]).iter().filter_map(|step| step.get("kustomize"))
    {
        let mut edited = editable(&Node::null(step.span), false);
        merge_patches_and_images(&mut edited, step);
        let built = composer.run(
            &Kustomization::decode(&edited, composer.loader().working_directory(), KUSTOMIZATION_NAMES[0])?,
            resources,
        )?;
        for rendering in work.member.rendering.iter_mut() {
            rendering.warnings.extend(built.warnings.iter().cloned());
        }
        resources = built.resources;
    }
    editing::stamp_for_flux(&mut resources, declaration)?;
    resources.extend(hooks);
    editing::fill_namespace(work, &mut resources, &release.namespace)?;
    inherited_secrets::mark((declaration, &[]), resources.iter_mut(), composer.loader().sources());
    Ok(resources)
}
