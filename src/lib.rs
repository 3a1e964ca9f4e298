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
//! The library does not print. It ends the process only on a signal, once its temporary files are removed.
//!
//! # Map of the source
//!
//! Each layer uses only those above it in this table; `tests/offline/layers.rs` reads the order from here.
//!
//! | Layer | Job |
//! |---|---|
//! | `base` | Spans, loaded text, diagnostics, limits and small helpers |
//! | `yaml` | The tree: parsing, paths and printing. It knows no Kubernetes |
//! | `vfs` | Files from disk, git, the catalogue and remotes; the walker; the record of inputs |
//! | `k8s` | Facts about Kubernetes: identity, selectors, schemas, references |
//! | `resource` | A body with its log of writes, and the indexed set of them |
//! | `kustomization` | The typed model of a kustomization, and the inputs that it names |
//! | `build` | The pipeline from kustomizations to a rendering: generators, transformers, diamonds, overlays |
//! | `gitops` | What Flux and Argo CD make of a repository: clusters, their sources, variables and charts |
//! | `project` | The root, `render.yaml`, names, the type for a build and the search for builds |
//! | `analysis` | Plain functions over renderings: check, diff, ports and explain |
//! | `review` | Runs those over many builds |
//! | `rewrite` | Changes to the user's files |
//! | `report` | Results as text, JSON, SARIF, annotations and Markdown |
//! | `engine` | The public entry point, which hands each call on |
//! | `fuzzing` | What the targets under `fuzz/` call |
//!
//! `cli/` and `main.rs` are the binary. They use the library as any other program would.

mod analysis;
mod base;
mod build;
mod engine;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod gitops;
mod k8s;
mod kustomization;
mod project;
pub mod report;
mod resource;
mod review;
mod rewrite;
mod vfs;
mod yaml;

pub use analysis::check::{CheckOptions, Coverage, RULES, Rule};
pub use analysis::diff::{Allowance, Change, ChangeKind, Diff};
pub use analysis::explain::{Event, Explanation};
pub use analysis::exposure::{Port, Reach, Route, widening::Shift};
pub use analysis::server::{Gap, custom::Definitions};
pub use analysis::unseen::Unseen;
pub use base::diagnostic::{Details, Diagnostic, Severity};
pub use base::source::Span;
pub use build::compose::finish::KUSTOMIZE_VERSION;
pub use build::options::{HelmOptions, Options};
pub use build::rendering::{Attribution, Rendering};
pub use engine::Engine;
pub use k8s::api::KubeVersion;
pub use kustomization::plugins::builtin_plugins;
pub use project::composition::Composition;
pub use project::listing::{CatalogueKind, Listing};
pub use project::search::Subject;
pub use project::settings::{node_port_range, schema as settings_schema};
pub use project::sites::Site;
pub use review::changes::ChangeReport;
pub use review::check::CheckReport;
pub use review::listing::{BuildKind, BuildList, ListedBuild};
pub use review::revision::Revision;
pub use review::staged::Commit;
pub use rewrite::create::NewKustomization;
pub use rewrite::edit::{Edit, Generator, GeneratorData, PairMap, PatchSpec, PathList};
pub use rewrite::localize::Localization;
pub use rewrite::migrate::{Migration, MigrationScope};
pub use rewrite::output::{NamedBy, Output, WriteOptions};
pub use rewrite::{Rewrite, Turn};
pub use vfs::{Disk, Entry, FileSystem, GitSnapshot, working_tree};
