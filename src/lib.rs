//! Kubernetes manifests from bases and named overlays, with the history of every value.
//!
//! ```
//! use render::{CheckOptions, Composition, Disk, Engine, Options};
//!
//! let engine = Engine::new(std::sync::Arc::new(Disk), std::env::current_dir()?, None, Options::default())?;
//! let rendering = engine.render(&Composition::new(&["dex".into()], &["nodeport".into()]))?;
//! assert!(rendering.check(&CheckOptions::default()).iter().all(|finding| !finding.is_error()));
//! assert!(rendering.to_yaml().contains("type: NodePort"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The library neither prints nor exits. `docs/architecture.md` has a map of the modules.

mod base;
mod check;
mod compose;
mod composition;
mod config;
mod diff;
mod draft;
mod engine;
mod explain;
mod exposure;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod k8s;
mod options;
mod patch;
mod project;
mod rendering;
pub mod report;
mod resource;
mod transform;
mod vfs;
mod yaml;

pub use base::diagnostic::{Details, Diagnostic, Severity};
pub use base::source::{Location, Span};
pub use check::{CheckOptions, CheckReport, RULES, Rule, Subject};
pub use compose::finish::KUSTOMIZE_VERSION;
pub use composition::Composition;
pub use diff::{Allowance, Change, ChangeKind, Diff};
pub use engine::Engine;
pub use explain::{Event, Explanation};
pub use exposure::{Reach, ports::Port};
pub use options::{HelmOptions, Options};
pub use project::shelves::{Listing, Shelf};
pub use project::sites::Site;
pub use rendering::{Attribution, Rendering};
pub use vfs::{Disk, Entry, FileSystem, GitSnapshot};
