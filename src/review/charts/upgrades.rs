//! What goes wrong between two versions of a chart: values that it has dropped, and edits that Flux will not deploy.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::analysis::check::CheckOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::Finding;
use crate::base::rule_name::RuleName;
use crate::base::source::Sources;
use crate::build::helm::{Chart, Helm, Release, UsedChart};
use crate::project::build::Build;
use crate::review::settings;

/// The charts that both sides have.
pub fn pairs<'a>(old: &'a [UsedChart], new: &'a [UsedChart]) -> impl Iterator<Item = (&'a UsedChart, &'a UsedChart)> {
    let earlier: FxHashMap<_, _> = old.iter().map(|chart| (&chart.name, chart)).collect();
    new.iter().filter_map(move |chart| Some((*earlier.get(&chart.name)?, chart)))
}

/// Whether two charts differ in a text that `counts`, and that is no prose.
pub fn differ(old: &Chart, new: &Chart, counts: impl Fn(&Path) -> bool) -> bool {
    let is_decisive = |(path, _): &(&Path, &str)| counts(path) && path.extension().is_none_or(|ending| ending != "md");
    old.texts().filter(is_decisive).ne(new.texts().filter(is_decisive))
}

/// For the two sides of one build.
pub fn findings(old: &Build, new: &Build, given: &CheckOptions) -> Vec<Finding> {
    let composer = new.cluster().map_or(new.project.composer(), |own| own.repositories.composer());
    let (mut found, earlier) = (vec![], FxHashMap::from_iter(old.charts()));
    for (member, charts) in new.charts() {
        for (was, is) in pairs(earlier.get(&member).unwrap_or(&&[][..]), charts) {
            let Some((before, after)) = was.release.as_ref().zip(is.release.as_ref()) else { continue };
            if before.chart.digest() == after.chart.digest() {
                continue;
            }
            let mut warnings = Vec::from_iter(undeployed_edit((was, before), (is, after), composer.loader().sources()));
            if let Ok(helm) = Helm::of(composer.options(), composer.loader(), after.place)
                && is.is_rendered()
            {
                warnings.extend(after.dropped_values(before, helm));
            }
            found.extend(
                warnings.into_iter().map(|warning| member.map_or(warning.clone(), |name| warning.in_build(name))),
            );
        }
    }
    let options = (!found.is_empty()).then(|| settings::with_project(&new.project, given).ok()).flatten();
    let at_its_level = |warning| options.as_ref().unwrap_or(given).at_its_level(warning);
    found.into_iter().filter_map(at_its_level).map(|finding| new.finding(&finding)).collect()
}

/// Flux keeps the chart that it has packed until the `version` changes, or the way in which the release asks for it.
fn undeployed_edit(
    (was, before): (&UsedChart, &Release),
    (is, after): (&UsedChart, &Release),
    sources: &Sources,
) -> Option<Diagnostic> {
    let request = |chart: &UsedChart| {
        chart.declaration.as_ref().map(|own| ["chart", "chartRef"].map(|key| own.body().dig(&["spec", key]).cloned()))
    };
    let [old, new] = [before, after].map(|release| release.chart.description(Path::new(""), sources));
    let is_same = |key| old.text_at(&[key]) == new.text_at(&[key]);
    let is_kept = is.needs_new_version && is_same("name") && is_same("version") && request(was) == request(is);
    if !(is_kept && differ(&before.chart, &after.chart, |_| true)) {
        return None;
    }
    let message = format!(
        "the chart {} has changed and its `version` has not, so Flux will not deploy the change",
        new.text_at(&["name"])
    );
    let span =
        new.get("version").filter(|_| after.chart.is_editable()).map_or(after.version.span, |version| version.span);
    let warning = Diagnostic::warning(RuleName::UnversionedChart, span, message)
        .hint("raise the version, or set `reconcileStrategy: Revision` in the HelmRelease");
    Some(warning.related(after.version.span, format!("{} uses it", is.name)))
}
