//! Who can reach what in a rendering. `check`, `ports` and `diff` all take their answers from here.
//!
//! `Topology` joins Services to pods, `Routing` joins routes to Services, and `Entrances` follows both from outside
//! to a pod's port. In doubt a port is open. Nothing here says whether an open port is a fault.

mod clouds;
mod entrances;
pub mod network_policies;
mod port;
pub mod ports;
mod routes;
mod routing;
mod rows;
mod topology;
pub mod widening;
mod workloads;

pub use crate::resource::service::{Pin, Reach, Service, ServiceType};
pub use entrances::{Entrances, Reported};
pub use port::{Port, Route};
use routes::Matching;
pub use routes::{Backend, Cause, Field, GATEWAY_LABEL, IstioServer, Proxy, Refusal, gateway_named};
use routing::Routing;
pub use rows::HOSTNAME_ANNOTATIONS;
pub use topology::Topology;
pub use workloads::Workload;
