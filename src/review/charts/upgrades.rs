//! What goes wrong between two versions of a chart: values that it has dropped, and edits that Flux will not deploy.

use rustc_hash::FxHashMap;

use crate::build::helm::UsedChart;

/// The charts that both sides have.
pub fn pairs<'a>(old: &'a [UsedChart], new: &'a [UsedChart]) -> impl Iterator<Item = (&'a UsedChart, &'a UsedChart)> {
    let earlier: FxHashMap<_, _> = old.iter().map(|chart| (&chart.name, chart)).collect();
    new.iter().filter_map(move |chart| Some((*earlier.get(&chart.name)?, chart)))
}
