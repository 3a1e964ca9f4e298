//! Who can reach what in a rendering. `check`, `ports` and `diff` all take their answers from here.

mod clouds;
mod entrances;
mod port;
pub mod ports;
mod routes;
mod routing;
mod topology;
pub mod widening;
mod workloads;

pub use crate::resource::service::{Pin, Reach, Service, ServiceType};
pub use entrances::{Entrances, Reported};
pub use port::{Port, Route};
use routes::Matching;
use routing::Routing;
pub use topology::Topology;
pub use workloads::{ADDED_LABELS, Workload};
