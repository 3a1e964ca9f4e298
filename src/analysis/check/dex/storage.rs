//! The etcd in which a dex keeps its data.

use super::{Dex, Setting};
use crate::analysis::check::etcd::Url;
use crate::analysis::exposure::{Service, Topology};

/// An entry of the storage's `endpoints` that leads to a Service of the rendering.
pub struct Endpoint<'d, 'a> {
    pub setting: Setting<'d>,
    /// Its scheme is empty if none is written.
    pub url: Url<'d>,
    pub service: Service<'a>,
}

impl<'a> Dex<'a> {
    pub fn etcd_endpoints<'d>(&'d self, topology: &Topology<'a>) -> Vec<Endpoint<'d, 'a>> {
        let (storage, namespace) =
            (self.settings().get("storage"), self.container.workload.resource.id().stored_namespace());
        let endpoint = |setting: Setting<'d>| {
            let text = self.expanded(&setting, "")?;
            let url = if text.contains("://") { Url::parse(text) } else { Url::at("", text) };
            // A member's own name is one label longer than its Service's.
            let of_member =
                || topology.service_at(url.host.split_once('.')?.1, namespace).filter(|own| own.is_headless());
            let service = topology.service_at(url.host, namespace).or_else(of_member)?;
            Some(Endpoint { setting, url, service })
        };
        storage
            .get("config.endpoints")
            .only_if(storage.get("type").text() == "etcd")
            .items()
            .filter_map(endpoint)
            .collect()
    }
}
