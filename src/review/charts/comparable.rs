//! A chart that one side has not rendered is still deployed. Both sides are then compared by its version and values.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::diagnostic::Lack;
use crate::build::helm::{ChartState, UsedChart};
use crate::build::rendering::Rendering;
use crate::resource::Resource;

/// The charts that are not rendered on some side, though nothing is wrong with them.
#[derive(Default)]
pub struct Absent(FxHashSet<Arc<str>>);

impl Absent {
    /// `charts` are those of both sides.
    pub fn among<'a>(charts: impl Iterator<Item = &'a UsedChart>) -> Self {
        let absent = charts.filter(|chart| matches!(chart.state, ChartState::NotRendered(_)));
        Self(absent.map(|chart| chart.name.clone()).collect())
    }

    pub fn has_made(&self, resource: &Resource) -> bool {
        resource.marks.provenance.chart.as_ref().is_some_and(|chart| self.0.contains(chart))
    }

    pub fn stand_ins<'a>(&'a self, charts: &'a [UsedChart]) -> impl Iterator<Item = Arc<Resource>> {
        charts.iter().filter(|chart| self.0.contains(&chart.name)).flat_map(|chart| chart.stand_ins.iter().cloned())
    }

    /// `rendering` with what stands in for them, in the place of what they have made.
    pub fn applied_to(&self, mut rendering: Rendering) -> Rendering {
        if !self.0.is_empty() {
            rendering.resources.retain(|one| !self.has_made(one));
            let stand_ins: Vec<_> = self.stand_ins(&rendering.charts).collect();
            rendering.resources.extend(stand_ins);
        }
        rendering
    }
}

/// Why the two sides of a build do not show all that has changed in its charts.
pub fn blind_spot(old: &[UsedChart], new: &[UsedChart]) -> Option<String> {
    super::upgrades::pairs(old, new).find_map(|(old, new)| match (old.state, new.state) {
        (ChartState::Rendered, ChartState::NotRendered(lack)) => {
            let remedy = lack.map(|lack| format!(": {}", lack.remedy())).unwrap_or_default();
            Some(format!("the chart {} is no longer rendered{remedy}", new.name))
        }
        (ChartState::NotRendered(lack), ChartState::Rendered) => {
            let remedy = if lack == Some(Lack::Download) { ": run `render fetch` with the same --rev" } else { "" };
            Some(format!("the chart {} is not rendered at the revision{remedy}", new.name))
        }
        _ => {
            let (before, after) = old.release.as_ref().zip(new.release.as_ref())?;
            let is_one_copy = after.chart.is_editable() && before.chart.digest() == after.chart.digest();
            (is_one_copy && before.version.text() != after.version.text())
                .then(|| format!("one local copy stands for both versions of the chart {}", new.name))
        }
    })
}
