//! What Flux and Argo CD would deploy. `cluster` starts at one directory and follows what each build holds.
//!
//! Each resource that asks for a build is a `Task`. `controllers` hands it, as `Work`, to `flux` or `argo`, and the
//! result is a `Member`. Those read their source through `repositories`, and other builds only through the `Index`,
//! so that every dependency is on record. Nothing here knows of projects, revisions or reports.

mod argo;
mod cluster;
mod controllers;
mod deployers;
mod destinations;
mod editing;
mod elsewhere;
mod flux;
pub mod guess;
mod helm;
mod index;
mod inherited_secrets;
mod member;
mod parked;
mod repositories;
mod start;
mod task;
mod templates;
mod work;

pub use argo::override_files;
pub use argo::settings::sets_build_options;
pub use cluster::{Cluster, MemberCache, Request};
pub use deployers::{DEPLOYER_WORDS, may_deploy, may_deploy_by_flux};
pub use destinations::{DESTINATION_KEYS, Destinations};
pub use flux::patched_fields::patched_fields;
pub use member::{Member, WantedCharts};
pub use parked::Neighbour;
pub use repositories::Repositories;
pub use task::{Role, Task};
