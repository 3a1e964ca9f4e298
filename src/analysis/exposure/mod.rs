//! Who can reach what in a rendering. `check`, `ports` and `diff` all take their answers from here.

mod entrances;
pub mod ports;
mod service;
mod workloads;

pub use entrances::{Entrance, Topology};
pub use service::{Pin, Reach, Service, ServiceType};
pub use workloads::Workload;
