//! The containers that run etcd, and what each is told.
//!
//! `launches` finds each start of etcd, `settings` reads its flags, variables and file, and `ports` says which of
//! its ports ask for no certificate.

mod launches;
mod ports;
mod settings;

pub use ports::Guard;
pub use settings::{LISTENERS, Settings, Url, is_unknown};
