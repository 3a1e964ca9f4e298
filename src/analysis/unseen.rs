//! What a report did not look at.

use std::collections::BTreeSet;

use crate::base::diagnostic::Lack;
use crate::base::provisos::Proviso;
use crate::base::secrets::{Conceal, conceal_fields};
use crate::base::source::Sources;
use crate::build::helm::ChartState;
use crate::build::rendering::Rendering;
use crate::resource::deployed::VariableState;

/// What lies behind the resources that were read, or beside them.
#[derive(Clone, Debug, Default)]
pub struct Unseen {
    /// Builds that could not be made in full, each with the reason.
    pub builds: BTreeSet<(String, String)>,
    /// ApplicationSets that may make Applications for more clusters than git and the settings name.
    pub partial_sets: BTreeSet<String>,
    pub charts: BTreeSet<Unrendered>,
    /// Flux variables whose values git does not hold.
    pub variables: BTreeSet<String>,
    /// Resources that SOPS has encrypted, as `Kind/name`.
    pub encrypted: BTreeSet<String>,
    /// Routes and gateways that may open something and were not followed, each with the reason.
    pub routes: BTreeSet<(String, String)>,
    /// Paths that `exclude` in `render.yaml` left out of the search.
    pub excluded: BTreeSet<String>,
    pub provisos: BTreeSet<Proviso>,
}

/// A chart whose resources are not in the rendering.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unrendered {
    pub name: String,
    /// `None` if the cause lies with its values or its source, or no cluster deploys it.
    pub lack: Option<Lack>,
    pub is_helm_release: bool,
}

conceal_fields!(Unrendered { name; lack, is_helm_release });
conceal_fields!(Unseen { builds, partial_sets, charts, variables, encrypted, routes, provisos; excluded });

impl Unseen {
    /// What holds for all builds alike.
    pub(crate) fn of_run(sources: &Sources) -> Self {
        Self { provisos: sources.provisos.all(), ..Self::default() }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.builds.extend(other.builds);
        self.partial_sets.extend(other.partial_sets);
        self.charts.extend(other.charts);
        self.provisos.extend(other.provisos);
        self.variables.extend(other.variables);
        self.encrypted.extend(other.encrypted);
        self.routes.extend(other.routes);
        self.excluded.extend(other.excluded);
    }
}

impl Rendering {
    /// What it stands for and does not hold.
    pub fn unseen(&self) -> Unseen {
        let mut unseen = Unseen { builds: self.not_built.iter().cloned().collect(), ..Unseen::of_run(&self.sources) };
        unseen.partial_sets.extend(self.partial_sets.iter().cloned());
        let tried: BTreeSet<_> = self.charts.iter().map(|chart| &*chart.name).collect();
        for chart in &self.charts {
            if let ChartState::NotRendered(lack) = chart.state {
                unseen.charts.insert(Unrendered {
                    name: chart.name.to_string(),
                    lack,
                    is_helm_release: chart.is_helm_release(),
                });
            }
        }
        for resource in &self.resources {
            let id = resource.id();
            if resource.is_helm_release() && !tried.contains(&*resource.release_name()) {
                unseen.charts.insert(Unrendered { name: resource.release_name(), lack: None, is_helm_release: true });
            } else if resource.is_encrypted() {
                unseen.encrypted.insert(id.in_full());
            }
            let unknown = resource.deployed.variables.iter().filter(|used| used.state == VariableState::Unknown);
            let name = |used| resource.shown_name(used).map_or_else(|| format!("those in {id}"), str::to_owned);
            unseen.variables.extend(unknown.map(name));
        }
        unseen.concealed(&self.sources.secrets)
    }
}
