//! The helm program, for `helmCharts`, HelmReleases and Argo CD's Helm sources alike.
//!
//! A chart is pulled ([`RemoteChart`]) or copied out of the repository ([`ChartFiles`]), and then a [`Template`] is run on
//! it. Callers decide what the values and options are. Nothing here knows a kustomization or a controller.

mod chart_files;
mod program;
mod pull;
mod template;

pub use chart_files::ChartFiles;
pub use program::Helm;
pub use pull::RemoteChart;
pub use template::Template;
