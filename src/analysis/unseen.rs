//! What a report did not look at.

use std::collections::BTreeSet;

use crate::base::diagnostic::Lack;
use crate::base::provisos::Proviso;
use crate::base::secrets::{Conceal, conceal_fields};
use crate::base::source::Sources;
use crate::build::helm::ChartState;
use crate::build::rendering::Rendering;
use crate::resource::Resource;
use crate::resource::deployed::VariableState;

/// What lies behind the resources that were read, or beside them.
#[derive(Clone, Debug, Default)]
pub struct Unseen {
    pub spots: BTreeSet<BlindSpot>,
    pub provisos: BTreeSet<Proviso>,
}

/// One thing that was not looked at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlindSpot {
    pub kind: SpotKind,
    pub name: String,
    /// Tells apart the builds or charts that several clusters have under one name.
    pub place: String,
    /// Empty where the kind says it all.
    pub reason: String,
    /// Whether the change under review leaves it alone.
    pub is_standing: bool,
}

/// What a blind spot is. Reports list them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpotKind {
    /// It could not be made in full.
    Build,
    /// An ApplicationSet that may make Applications for more clusters than git and the settings name.
    PartialSet,
    /// Its resources are not in the rendering. `lack` is `None` if the cause lies with its values or its source,
    /// or no cluster deploys it.
    Chart { lack: Option<Lack>, is_helm_release: bool },
    /// One of Flux's, whose value git does not hold.
    Variable,
    /// A resource that SOPS has encrypted.
    Encrypted,
    /// A path that `exclude` in `render.yaml` left out of the search.
    Excluded,
    /// A file that no build reads, and that a script or another tool may apply.
    AppliedApart,
    /// A route or gateway that may open something, and was not followed.
    Route,
    /// A network policy of a kind that we do not read.
    NetworkPolicy,
    /// A resource whose images were not all listed.
    Images,
    /// An admission policy or binding that was not evaluated at all.
    Policy,
    /// A resource on which a policy gave no answer.
    Undecided,
}

conceal_fields!(BlindSpot { name, place, reason; kind, is_standing });
conceal_fields!(Unseen { spots, provisos; });

impl BlindSpot {
    pub(crate) fn new(kind: SpotKind, name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { kind, name: name.into(), place: String::new(), reason: reason.into(), is_standing: false }
    }

    /// Whether it is something that could have been checked, as against a part of something that was.
    pub fn is_build_or_chart(&self) -> bool {
        matches!(self.kind, SpotKind::Build | SpotKind::Chart { .. })
    }
}

impl Unseen {
    /// What holds for all builds alike.
    pub(crate) fn of_run(sources: &Sources) -> Self {
        Self { provisos: sources.provisos.all(), ..Self::default() }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.spots.extend(other.spots);
        self.provisos.extend(other.provisos);
    }

    pub(crate) fn add_spot(&mut self, kind: SpotKind, name: impl Into<String>, reason: impl Into<String>) {
        self.spots.insert(BlindSpot::new(kind, name, reason));
    }

    pub(crate) fn add_excluded(&mut self, paths: &[String]) {
        self.spots.extend(paths.iter().map(|path| BlindSpot::new(SpotKind::Excluded, path, "")));
    }

    pub(crate) fn with_spots(mut self, spots: &BTreeSet<BlindSpot>) -> Self {
        self.spots.extend(spots.iter().cloned());
        self
    }

    fn edited(self, edit: impl Fn(BlindSpot) -> BlindSpot) -> Self {
        Self { spots: self.spots.into_iter().map(edit).collect(), ..self }
    }

    /// The same, so that its builds and charts count apart from those of other clusters.
    pub(crate) fn in_cluster(self, cluster: &str) -> Self {
        self.edited(|spot| match spot.kind {
            SpotKind::Build | SpotKind::PartialSet | SpotKind::Chart { .. } => {
                BlindSpot { place: format!("{cluster} {}", spot.place), ..spot }
            }
            _ => spot,
        })
    }

    /// The same, under a change that bears only on the spots that it `touches`.
    pub(crate) fn under_change(self, touches: impl Fn(&BlindSpot) -> bool) -> Self {
        self.edited(|spot| BlindSpot { is_standing: !touches(&spot), ..spot })
    }
}

/// The variables of a resource whose values git does not hold, as a report names them.
pub fn unknown_variables(resource: &Resource) -> impl Iterator<Item = String> {
    let unknown = resource.deployed.variables.iter().filter(|used| used.state == VariableState::Unknown);
    unknown.map(|used| resource.shown_name(used).map_or_else(|| format!("those in {}", resource.id()), str::to_owned))
}

impl Rendering {
    /// What it stands for and does not hold.
    pub fn unseen(&self) -> Unseen {
        let mut unseen = Unseen::of_run(&self.sources);
        for (at, (name, reason)) in self.not_built.iter().enumerate() {
            // Two destinations of one cluster may each have a build of one name.
            unseen.spots.insert(BlindSpot { place: at.to_string(), ..BlindSpot::new(SpotKind::Build, name, reason) });
        }
        for name in &self.partial_sets {
            unseen.add_spot(SpotKind::PartialSet, name, "");
        }
        let tried: BTreeSet<_> = self.charts.iter().map(|chart| &*chart.name).collect();
        for chart in &self.charts {
            if let ChartState::NotRendered(lack) = chart.state {
                let kind = SpotKind::Chart { lack, is_helm_release: chart.is_helm_release() };
                unseen.add_spot(kind, &*chart.name, &chart.cause);
            }
        }
        for resource in &self.resources {
            if resource.is_helm_release() && !tried.contains(&*resource.release_name()) {
                unseen.add_spot(SpotKind::Chart { lack: None, is_helm_release: true }, resource.release_name(), "");
            } else if resource.is_encrypted() {
                unseen.add_spot(SpotKind::Encrypted, resource.id().in_full(), "");
            }
            for name in unknown_variables(resource) {
                unseen.add_spot(SpotKind::Variable, name, "");
            }
        }
        unseen.concealed(&self.sources.secrets)
    }
}
