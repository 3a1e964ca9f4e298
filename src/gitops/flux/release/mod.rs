//! A HelmRelease, rendered as helm-controller would. What its chart makes joins the build that holds it.
//!
//! `chart` follows its references to a chart, `values` merges what it is given, and `post_render` changes the output.
//! Those look into the cluster, one release after another. Charts are opened and rendered in parallel.

mod chart;
mod post_render;
mod values;

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::base::digest::hex;
use crate::base::parallel;
use crate::build::helm::{Chart, Helm, Made, Release, Template, UsedChart};
use crate::gitops::editing::{ensure_known, text_at};
use crate::gitops::helm::Order;
use crate::gitops::work::{Attempt, Stop, Work, not_built};
use crate::resource::Resource;
use crate::resource::deployed::{VariableState, VariableUse};
use crate::vfs::inputs::Inputs;
use crate::yaml::{FieldPath, Node, Spanned};
use chart::Choice;

/// Of a release's name, in Helm.
const LONGEST_NAME: usize = 53;

/// One HelmRelease on its way.
struct Step<T> {
    /// Its position among the build's resources.
    at: usize,
    used: UsedChart,
    read: Arc<Inputs>,
    choice: Option<Choice>,
    state: Attempt<T>,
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

fn spec_of(resource: &Resource) -> &Node {
    resource.body().get("spec").unwrap_or(resource.body())
}

fn namespace_of(declaration: &Resource) -> Spanned {
    let target = text_at(spec_of(declaration), &["targetNamespace"]);
    Spanned::new(target.given().unwrap_or(declaration.id().stored_namespace()), target.span)
}

pub fn render_all(work: &mut Work<'_>) {
    let (own, run, wanted) = (work.member.resources().to_vec(), work.repositories.composer(), work.wanted_charts);
    let releases = own.iter().enumerate().filter(|(_, resource)| resource.is_helm_release());
    let chosen: Vec<_> = releases.map(|(at, _)| choose(work, &own, at)).collect();
    let charts = parallel::map(&chosen, true, |step| step.choice.as_ref().map(|choice| choice.source.open(run)));
    let order = |(Step { at, mut used, read, choice, state }, chart): (Step<()>, Option<_>)| {
        let state = state.and_then(|()| match choice.as_ref().zip(chart) {
            Some((choice, chart)) => order(work, &own, &own[at], choice, &chart?),
            None => not_built("it has no chart"),
        });
        used.release = state.as_ref().ok().map(|order| order.release.clone());
        Step { at, used, read, choice, state }
    };
    let ordered: Vec<_> = chosen.into_iter().zip(charts).map(order).collect();
    let outputs = parallel::map(&ordered, true, |Step { used, state, .. }| {
        state.as_ref().map_or(Ok(None), |order| order.render(used, run, wanted))
    });
    for (step, output) in ordered.into_iter().zip(outputs) {
        let declaration = &own[step.at];
        finish(work, declaration, step, output);
    }
}

fn choose(work: &mut Work<'_>, own: &[Arc<Resource>], at: usize) -> Step<()> {
    let (declaration, spec) = (&own[at], spec_of(&own[at]));
    let (choice, read) = work.in_part(|work| {
        ensure_known(declaration, spec, &["chart", "chartRef", "valuesFrom"])?;
        if spec.get("kubeConfig").is_some() {
            return not_built("it goes to another cluster");
        }
        chart::choose(work, own, spec, declaration.id().stored_namespace())
    });
    let used = UsedChart {
        declaration: Some(declaration.clone()),
        needs_new_version: choice.as_ref().is_ok_and(|choice| choice.needs_new_version),
        ..UsedChart::named(&declaration.release_name(), namespace_of(declaration).text())
    };
    match choice {
        Ok(choice) => Step { at, used, read, choice: Some(choice), state: Ok(()) },
        // A run that renders no chart has nothing to say of its path either.
        Err(stop) => {
            let run = work.repositories.composer();
            let refusal = Helm::of(run.options(), run.loader(), spec.span).err().filter(|_| !run.options().runs_helm());
            Step { at, used, read, choice: None, state: Err(refusal.map_or(stop, Stop::Fault)) }
        }
    }
}

fn order(
    work: &mut Work<'_>,
    own: &[Arc<Resource>],
    declaration: &Resource,
    choice: &Choice,
    chart: &Arc<Chart>,
) -> Attempt<Order> {
    let (spec, run) = (spec_of(declaration), work.repositories.composer());
    let given = values::of(work, own, declaration)?;
    let name = name_of(declaration);
    let mut template = Template { name: Some(name.clone()), ..Template::default() };
    template.unless_given("namespace", [namespace_of(declaration).text()]);
    template.add_flags(&run.options().helm);
    let is_on = |key| ["install", "upgrade"].map(|action| spec.is_true_at(&[action, key]));
    let skips_crds = spec.text_at(&["install", "crds"]) == "Skip" || spec.is_true_at(&["install", "skipCRDs"]);
    template.switch_on([
        (!skips_crds, "--include-crds"),
        (is_on("disableSchemaValidation").contains(&true), "--skip-schema-validation"),
        (is_on("disableHooks") == [true; 2], "--no-hooks"),
    ]);
    let release = Release {
        name,
        chart: choice.with_values_files(chart, work)?,
        version: choice.source.version.clone(),
        template,
        place: given.values.tree.span,
        values: given.values,
        as_kustomize: None,
    };
    let runs_tests = spec.is_true_at(&["test", "enable"]);
    Ok(Order { release: Arc::new(release), has_unknowns: given.has_unknowns, lacks: given.lacks, runs_tests })
}

/// One that is too long for Helm ends in a hash of the whole.
fn name_of(declaration: &Resource) -> String {
    let (spec, own) = (spec_of(declaration), &declaration.id().name);
    let name = match ["releaseName", "targetNamespace"].map(|key| spec.text_at(&[key])) {
        ["", ""] => own.to_string(),
        ["", target] => format!("{target}-{own}"),
        [given, _] => given.to_owned(),
    };
    if name.len() <= LONGEST_NAME {
        return name;
    }
    format!("{}-{}", &name[..name.floor_char_boundary(40)], hex(&Sha256::digest(&name)[..6]))
}

/// A release that cannot be rendered stays unmarked, and its record says why.
fn finish(work: &mut Work<'_>, declaration: &Resource, step: Step<Order>, output: Attempt<Option<Made>>) {
    let Step { at, used, read, choice, state } = step;
    let lacks = state.as_ref().map(|order| order.lacks.clone()).unwrap_or_default();
    let outcome = state
        .and(output)
        .and_then(|made| Ok(made.map(|made| post_render::run(work, declaration, made)).transpose()?));
    match (work.settle_chart(used, outcome), &mut work.member.rendering) {
        (Ok(Some(made)), Some(rendering)) => {
            let deployed = &mut Arc::make_mut(&mut rendering.resources[at]).deployed;
            let unknown = |name: &String| VariableUse {
                path: FieldPath::of(&["spec", "valuesFrom"]),
                name: name.into(),
                state: VariableState::Unknown,
            };
            deployed.variables.extend(lacks.iter().map(unknown));
            deployed.chart_is_rendered = true;
            rendering.resources.extend(made.resources);
            rendering.warnings.extend(made.warnings);
        }
        (Ok(_), _) => {}
        (Err(Stop::Fault(fault)), _) => work.member.problems.push(fault.or_at(declaration.span())),
        (Err(Stop::NotBuilt(_)), _) => {
            choice.inspect(|choice| choice.source.note_as_unread(work));
            work.member.unread.add_part(read);
        }
    }
}
