//! Kubernetes manifests from bases and named overlays, with the history of every value.
//!
//! This library is the inside of the `render` program. Its API is internal, and may change in any commit.
//! `docs/architecture.md` explains the ideas and the words.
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
//! | `cel` | Expressions in CEL, with Kubernetes' libraries. It knows no resource or schema |
//! | `resource` | A body with its log of writes, and the indexed set of them |
//! | `server` | What the API server would refuse and store. It knows nothing of builds |
//! | `kustomization` | The typed model of a kustomization, and the inputs that it names |
//! | `build` | The pipeline from kustomizations to a rendering: generators, transformers, diamonds, overlays |
//! | `analysis` | Plain functions over renderings: check, diff, ports and explain |
//! | `gitops` | What Flux and Argo CD make of a repository: clusters, their sources, variables and charts |
//! | `project` | The root, `render.yaml`, names, the type for a build and the search for builds |
//! | `review` | Runs those over many builds |
//! | `rewrite` | Changes to the user's files |
//! | `report` | Results as text, JSON, SARIF, annotations and Markdown |
//! | `cli` | The commands. No other layer prints or picks an exit code |
//! | `fuzzing` | What the targets under `fuzz/` call |

mod analysis;
mod base;
mod build;
mod cel;
mod cli;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod gitops;
mod k8s;
mod kustomization;
mod project;
mod report;
mod resource;
mod review;
mod rewrite;
mod server;
mod vfs;
mod yaml;

pub use cli::main;

// For the tests that build many times in one process, and for the generated parts of the manual.
pub use analysis::check::{RULES, Rule};
pub use analysis::diff::Diff;
pub use build::options::Options;
pub use build::rendering::Rendering;
pub use k8s::ProjectKind;
pub use project::Project;
pub use project::composition::Composition;
pub use project::settings::schema as settings_schema;
pub use vfs::Disk;
