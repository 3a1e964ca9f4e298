//! Who can reach what in a rendering. `check`, `ports` and `diff` all take their answers from here.

mod entrances;
pub mod ports;
mod service;
mod topology;
mod workloads;

pub use entrances::{Entrances, Reported};
pub use service::{Pin, Reach, Service, ServiceType};
pub use topology::Topology;
pub use workloads::Workload;
