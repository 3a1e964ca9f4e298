//! What a report did not look at.

use std::collections::BTreeSet;

use crate::base::secrets::{Conceal, conceal_fields};
use crate::build::rendering::Rendering;
use crate::resource::deployed::VariableState;

/// What lies behind the resources that were read, or beside them.
#[derive(Clone, Debug, Default)]
pub struct Unseen {
    /// Builds that could not be made in full, each with the reason.
    pub builds: BTreeSet<(String, String)>,
    /// ApplicationSets that may make Applications for more clusters than git and the settings name.
    pub partial_sets: BTreeSet<String>,
    /// HelmReleases whose charts were not rendered, as `NAMESPACE/NAME`.
    pub helm_releases: BTreeSet<String>,
    /// Flux variables whose values git does not hold.
    pub variables: BTreeSet<String>,
    /// Resources that SOPS has encrypted, as `Kind/name`.
    pub encrypted: BTreeSet<String>,
    /// Routes and gateways that may open something and were not followed, each with the reason.
    pub routes: BTreeSet<(String, String)>,
    /// Paths that `exclude` in `render.yaml` left out of the search.
    pub excluded: BTreeSet<String>,
}

conceal_fields!(Unseen { builds, partial_sets, helm_releases, variables, encrypted, routes; excluded });

impl Unseen {
    pub(crate) fn add(&mut self, other: Self) {
        self.builds.extend(other.builds);
        self.partial_sets.extend(other.partial_sets);
        self.helm_releases.extend(other.helm_releases);
        self.variables.extend(other.variables);
        self.encrypted.extend(other.encrypted);
        self.routes.extend(other.routes);
        self.excluded.extend(other.excluded);
    }
}

impl Rendering {
    /// What it stands for and does not hold.
    pub fn unseen(&self) -> Unseen {
        let mut unseen = Unseen { builds: self.not_built.iter().cloned().collect(), ..Unseen::default() };
        unseen.partial_sets.extend(self.partial_sets.iter().cloned());
        for resource in &self.resources {
            let id = resource.id();
            if resource.is_helm_release() && !resource.deployed.chart_is_rendered {
                unseen.helm_releases.insert(format!("{}/{}", id.stored_namespace(), id.name));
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
