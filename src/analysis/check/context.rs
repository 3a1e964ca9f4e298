//! What a rule looks at. Whatever several rules need is worked out once, when the first of them asks.

use std::cell::{OnceCell, RefCell};

use super::container::Container;
use super::flux::{Targets, is_of_flux};
use super::urls::{self, Mention};
use super::{CheckOptions, Coverage, dex};
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::exposure::{Entrances, Topology, Workload};
use crate::analysis::unseen::Unseen;

/// One cluster, and the options under which it is checked.
pub struct Context<'a> {
    pub cluster: &'a ClusterView,
    pub topology: &'a Topology<'a>,
    pub options: &'a CheckOptions,
    pub coverage: RefCell<Coverage>,
    pub unseen: RefCell<Unseen>,
    entrances: OnceCell<Entrances<'a>>,
    mentions: OnceCell<Vec<Mention<'a>>>,
    dex_instances: OnceCell<Vec<dex::Instance<'a>>>,
    flux_targets: OnceCell<Option<Targets<'a>>>,
}

impl<'a> Context<'a> {
    pub fn new(topology: &'a Topology<'a>, options: &'a CheckOptions) -> Self {
        let (coverage, unseen, entrances, mentions, dex_instances, flux_targets) = Default::default();
        Self {
            cluster: topology.cluster,
            topology,
            options,
            coverage,
            unseen,
            entrances,
            mentions,
            dex_instances,
            flux_targets,
        }
    }

    pub fn is_node_port(&self, number: i64) -> bool {
        u16::try_from(number).is_ok_and(|number| self.options.node_ports().contains(&number))
    }

    pub fn entrances(&self) -> &Entrances<'a> {
        self.entrances.get_or_init(|| Entrances::new(self.topology))
    }

    pub fn dex_instances(&self) -> &[dex::Instance<'a>] {
        self.dex_instances.get_or_init(|| dex::instances(self.topology))
    }

    /// Each dex whose command line names settings that could be read.
    pub fn read_dex_instances(&self) -> impl Iterator<Item = &dex::Dex<'a>> {
        self.dex_instances().iter().filter_map(|instance| instance.named.as_ref().ok())
    }

    /// The containers of a workload, without those that only prepare or debug it.
    pub fn containers_of(&self, workload: &'a Workload<'a>) -> impl Iterator<Item = Container<'a>> + use<'a> {
        let (nodes, cluster) = (workload.pod.spec.items_at(&["containers"]), self.cluster);
        nodes.iter().map(move |node| Container { node, workload, cluster })
    }

    /// Each dex that can be reached from outside, and whose settings are in the rendering.
    pub fn open_dex_instances(&self) -> impl Iterator<Item = &dex::Dex<'a>> {
        self.dex_instances().iter().filter_map(dex::Instance::likely).filter(|dex| self.entrances().is_open(dex.at))
    }

    /// `None` for anything but a whole cluster that has some of Flux's resources.
    pub fn flux_targets(&self) -> Option<&Targets<'a>> {
        let has_flux = || self.cluster.resources.iter().any(|resource| is_of_flux(&resource.id().group));
        let find = || (self.cluster.is_whole_cluster && has_flux()).then(|| Targets::new(self.cluster));
        self.flux_targets.get_or_init(find).as_ref()
    }

    /// The URLs whose port could be a node port.
    pub fn mentions(&self) -> &[Mention<'a>] {
        self.mentions.get_or_init(|| urls::mentions(self))
    }
}
