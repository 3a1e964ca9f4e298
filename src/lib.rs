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

mod analysis;
mod base;
mod build;
mod engine;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod k8s;
mod kustomization;
mod project;
pub mod report;
mod resource;
mod review;
mod rewrite;
mod vfs;
mod yaml;

pub use analysis::check::{CheckOptions, RULES, Rule};
pub use analysis::diff::{Allowance, Change, ChangeKind, Diff};
pub use analysis::explain::{Event, Explanation};
pub use analysis::exposure::{Reach, ports::Port};
pub use base::diagnostic::{Details, Diagnostic, Severity};
pub use base::source::{Location, Span};
pub use build::compose::finish::KUSTOMIZE_VERSION;
pub use build::options::{HelmOptions, Options};
pub use build::rendering::{Attribution, Rendering};
pub use engine::Engine;
pub use project::composition::Composition;
pub use project::listing::{CatalogueKind, CatalogueKind as Shelf, Listing};
pub use project::search::Subject;
pub use project::sites::Site;
pub use review::check::CheckReport;
pub use vfs::{Disk, Entry, FileSystem, GitSnapshot};
