//! The helm program, for `helmCharts`, HelmReleases, Argo CD's Helm sources and charts on their own alike.
//!
//! A [`Chart`] is read into memory, from a repository or from what `pull` has brought, and `dependencies` completes
//! it. A [`Release`] adds a name and [`Values`]. `template` runs helm on a copy, or recalls what it printed, and the
//! other files make sense of that. Callers decide what the values and options are: nothing here knows a kustomization
//! or a controller.

mod capabilities;
mod causes;
mod chart;
mod decoy;
mod dependencies;
mod failure;
mod ignored;
mod output;
mod program;
mod pull;
mod random;
mod release;
mod schemas;
mod secrecy;
mod template;
mod trials;
mod used;
pub mod values;

pub use causes::{Leaf, keys_to, leaves};
pub use chart::{CHART_FILE, Chart, VALUES_FILE};
pub use program::{Helm, HelmOptions, Program};
pub use pull::RemoteChart;
pub use release::{Made, Release};
pub use template::{Template, tidy_cache};
pub use used::{ChartState, UsedChart};
pub use values::Values;
