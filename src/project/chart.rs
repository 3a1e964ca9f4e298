//! A chart that nothing deploys, rendered with its own values.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Project;
use super::build::{Build, Outcome, Recipe};
use crate::base::diagnostic::{Diagnostic, Lack, Result};
use crate::base::parallel;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::helm::{
    CHART_FILE, Chart, ChartState, Helm, Made, Release, Template, UsedChart, VALUES_FILE, Values, values,
};
use crate::build::rendering::Rendering;
use crate::yaml::Spanned;

impl Project {
    /// Nobody has said that it must work with those values, so what is wrong with it is only a warning.
    pub(super) fn chart(&self, directory: &Path) -> Outcome {
        let loader = self.loader();
        Chart::depend_on(loader, directory);
        let description = loader.source_at(&directory.join(CHART_FILE)).and_then(|file| values::read(&file));
        if description.as_ref().is_ok_and(|own| own.text_at(&["type"]) == "library") {
            return Outcome::default();
        }
        let mut used = UsedChart::named(&loader.display_path(directory), "default");
        let place = description.map_or_else(|fault| fault.span, |own| own.span);
        let mut made = match self.render_chart(directory, place, &mut used) {
            Ok(made) => {
                used.state = ChartState::Rendered;
                made
            }
            Err(fault) if fault.lack() == Some(Lack::Helm) && !self.composer.options().excuses(&fault) => {
                return Err(fault.or_at(place)).into();
            }
            Err(fault)
                if fault.lack().is_some() || Release::asks_for_values(&fault) || fault.is(RuleName::NotAResource) =>
            {
                used.excuse(&fault);
                Made::default()
            }
            Err(fault) => return Err(Diagnostic::into_warning(fault.or_at(place))).into(),
        };
        made.resources.iter_mut().for_each(|resource| Arc::make_mut(resource).deployed.may_lack_values = true);
        if let Ok(own) = loader.source_at(&directory.join(VALUES_FILE)) {
            used.add_values_file(&own, loader.sources());
        }
        Ok(Rendering { warnings: made.warnings, charts: vec![used], ..Rendering::of(made.resources, loader) }).into()
    }

    fn render_chart(&self, directory: &Path, place: Span, used: &mut UsedChart) -> Result<Made> {
        let helm = Helm::of(self.composer.options(), self.loader(), place)?;
        let mut template = Template { name: Some("release".to_owned()), ..Template::default() };
        template.unless_given("namespace", ["default"]);
        template.add_flags(&helm.options.helm);
        template.switch_on([(true, "--include-crds"), (true, "--skip-tests")]);
        let release = Release {
            name: format!("of {}", used.name),
            chart: Arc::new(Chart::with_dependencies(helm, directory)?),
            version: Spanned::new("", place),
            template,
            values: Values::at(place),
            as_kustomize: None,
            place,
        };
        used.release.insert(Arc::new(release)).render(helm, &used.name)
    }
}

/// Leaves out the charts that another build uses.
pub(super) fn retain_undeployed(builds: &mut Vec<Build>) {
    let is_chart = |build: &Build| matches!(build.recipe, Recipe::Chart { .. });
    if !builds.iter().any(is_chart) {
        return;
    }
    let users: Vec<_> = builds.iter().filter(|build| !is_chart(build)).collect();
    let descriptions = parallel::map(&users, parallel::has_started(), |build| {
        build.trace().used().into_iter().filter(|file| file.ends_with(CHART_FILE)).collect::<Vec<_>>()
    });
    let used: FxHashSet<PathBuf> = descriptions.into_iter().flatten().collect();
    builds.retain(
        |build| !matches!(&build.recipe, Recipe::Chart { directory } if used.contains(&directory.join(CHART_FILE))),
    );
}
