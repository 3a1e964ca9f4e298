//! What HelmReleases and Argo CD's Helm sources share: where a chart is, and whether it is rendered now.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::deployers::may_deploy;
use super::member::WantedCharts;
use super::repositories::SourceTree;
use super::work::{Attempt, Stop, Work};
use crate::base::diagnostic::{Diagnostic, Lack, Result};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::build::helm::{Chart, ChartState, Helm, Made, Release, RemoteChart, UsedChart};
use crate::resource::Resource;
use crate::vfs::Entry;
use crate::yaml::{Node, Spanned, json};

/// Where the chart of a release is.
pub struct ChartSource {
    /// It records into the part of the build that the release is.
    composer: Composer,
    place: Place,
    /// The version that is asked for, at the line that chooses the chart.
    pub version: Spanned,
}

enum Place {
    /// A directory or a packaged chart.
    Local(PathBuf),
    Remote(RemoteChart),
}

impl ChartSource {
    pub fn local(tree: &SourceTree, path: &Spanned) -> Result<Self> {
        let package = tree.loader().resolve(&tree.top(), Path::new(path.text().trim_start_matches('/')));
        let place = match package {
            Ok((file, Entry::File(_))) => file,
            _ => tree.directory(path)?.path,
        };
        Ok(Self { composer: tree.composer.clone(), place: Place::Local(place), version: Spanned::new("", path.span) })
    }

    pub fn remote(work: &Work<'_>, chart: RemoteChart) -> Self {
        let version = Spanned::new(chart.wanted(), chart.span);
        let composer = work.repositories.composer().recording_into(&work.member.inputs);
        Self { composer, place: Place::Remote(chart), version }
    }

    /// `run` has the options of the run, which a controller's own builds lack.
    pub fn open(&self, run: &Composer) -> Result<Arc<Chart>> {
        let helm = Helm::of(run.options(), run.loader(), self.version.span)?;
        let opened = match &self.place {
            Place::Local(path) => self.composer.chart(path.to_string_lossy().into_owned(), |loader| {
                Chart::with_dependencies(Helm { loader, ..helm }, path)
            }),
            Place::Remote(chart) => self.composer.chart(chart.identity(), |loader| chart.open(Helm { loader, ..helm })),
        };
        opened.map_err(|fault| fault.or_at(self.version.span))
    }

    /// Records that a change to the chart changes the cluster in a way that the rendering does not show.
    pub fn note_as_unread(&self, work: &Work<'_>) {
        let loader = self.composer.loader().recording_into(&work.member.unread);
        let path = match &self.place {
            Place::Local(path) => Some(path.clone()),
            Place::Remote(chart) => chart.local_copy(&self.composer.options().sources, &loader),
        };
        path.inspect(|path| Chart::depend_on(&loader, path));
    }
}

/// A release that is ready for helm.
pub struct Order {
    pub release: Arc<Release>,
    /// Whether a `${NAME}` in its values stands for one that git does not hold.
    pub has_unknowns: bool,
    /// Optional sources of values that are not in git, and that the cluster may have all the same.
    pub lacks: Vec<String>,
    pub runs_tests: bool,
}

/// Helm's own `--skip-tests` also drops a test that is a hook for an install too, which a controller runs.
fn is_only_a_test(resource: &Resource) -> bool {
    let is_test = |event: &str| matches!(event.trim().to_lowercase().as_str(), "test" | "test-success");
    resource.annotation("helm.sh/hook").is_some_and(|events| events.text().split(',').all(is_test))
}

impl Order {
    /// `None` if it is put off. Without `wanted`, none is.
    pub fn render(
        &self,
        UsedChart { name, declaration, .. }: &UsedChart,
        run: &Composer,
        wanted: Option<&WantedCharts>,
    ) -> Attempt<Option<Made>> {
        if wanted.is_some_and(|wanted| !wanted.contains(name)) && !self.may_lead_to_builds() {
            return Ok(None);
        }
        let mut made = match self.release.render(Helm::of(run.options(), run.loader(), self.release.place)?, name) {
            Err(fault) if fault.is(RuleName::Helm) && (self.has_unknowns || !self.lacks.is_empty()) => {
                return Err(Stop::NotBuilt(format!("without the values that git does not hold, {}", fault.message)));
            }
            made => made?,
        };
        made.resources.retain(|resource| self.runs_tests || !is_only_a_test(resource));
        for resource in made.resources.iter_mut().map(Arc::make_mut) {
            resource.deployed.release.clone_from(declaration);
            resource.deployed.has_unknowns = self.has_unknowns && resource.names_a_variable();
        }
        Ok(Some(made))
    }

    /// Which builds the cluster has cannot wait for a review to ask.
    fn may_lead_to_builds(&self) -> bool {
        let leads = |text: &str| {
            may_deploy(text)
                || ["helm.toolkit.fluxcd.io/v", "argocd-cm", "/secret-type"].iter().any(|word| text.contains(word))
        };
        let may_make = |(_, text): (&Path, &str)| leads(text) && !text.contains("kind: CustomResourceDefinition");
        let chart = &self.release.chart;
        let is_read =
            |(path, _): &(&Path, &str)| path.extension().is_none_or(|ending| ending != "md" && ending != "json");
        *chart.may_lead_to_builds.get_or_init(|| chart.texts().filter(is_read).any(may_make))
            || leads(&json::compact(&self.release.values.tree))
    }
}

impl Work<'_> {
    /// Adds the record of a chart. Gives what it has made, or else why that is a fault or leaves a gap.
    pub fn settle_chart(&mut self, mut used: UsedChart, outcome: Attempt<Option<Made>>) -> Attempt<Option<Made>> {
        let lack = if let Err(Stop::Fault(fault)) = &outcome { fault.lack() } else { None };
        let outcome = outcome.map_err(|stop| match stop {
            // Even a command that prints manifests leaves it out, and goes on.
            Stop::Fault(_) if lack == Some(Lack::Permission) => {
                Stop::NotBuilt("it is a Helm chart, which needs --enable-helm".into())
            }
            stop => self.excuse(stop),
        });
        used.state = match &outcome {
            Ok(Some(_)) => ChartState::Rendered,
            Ok(None) => ChartState::PutOff,
            Err(Stop::NotBuilt(reason)) => {
                used.cause.clone_from(reason);
                ChartState::NotRendered(lack)
            }
            Err(Stop::Fault(_)) => ChartState::Failed,
        };
        self.member.charts.push(used);
        outcome
    }
}

/// A values file that lies inside a chart. `None` if it has none.
pub fn values_in(chart: &Chart, path: &Spanned, work: &Work<'_>) -> Option<Result<Node>> {
    let inside = paths::clean(Path::new(path.text().trim_start_matches('/')));
    chart.document(&inside, work.repositories.composer().loader().sources(), path.span)
}

pub fn no_such_file(path: &str, span: Span) -> Diagnostic {
    Diagnostic::error(RuleName::MissingFile, span, format!("the chart has no file {path}"))
}
