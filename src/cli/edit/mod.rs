//! `render edit`, with kustomize's subcommands and arguments.
//!
//! Each subcommand only builds an `Edit`. What that does to the file is for `rewrite::edit` to know.

mod add;
mod remove;
mod set;

use anyhow::Result;

use super::workspace::{Workspace, take_turn};
use super::{console, migrate};
use crate::build::edit::{Generator, PatchSpec};
use crate::build::options::Options;
use crate::kustomization::plugins::builtin_plugins;
use crate::rewrite::edit::edit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  render edit set image web=registry.example.org/web:2.0
  render edit add resource service.yaml
  render edit remove label tier")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a resource, component, patch, generator, label or annotation
    #[command(subcommand)]
    Add(add::What),
    /// Set the namespace, a prefix, an image, replicas, a label or a literal
    #[command(subcommand)]
    Set(set::What),
    /// Remove a resource, component, patch, generator, label or annotation
    #[command(subcommand)]
    Remove(remove::What),
    /// Rewrite the deprecated fields of this kustomization, as `migrate` does
    Fix {
        /// Rewrite its `vars` too
        #[arg(long)]
        vars: bool,
    },
    /// List the built-in generators and transformers
    #[command(hide = true)]
    AlphaListBuiltinPlugin,
}

pub fn run(args: Args) -> Result<()> {
    let request = match args.action {
        Action::Add(what) => what.request(),
        Action::Set(what) => what.request(),
        Action::Remove(what) => what.request(),
        Action::Fix { vars } => return migrate::fix(vars),
        Action::AlphaListBuiltinPlugin => {
            return console::print(builtin_plugins().map(|kind| format!("{kind}\n")).collect::<String>());
        }
    };
    let turn = take_turn(&[".".into()])?;
    let workspace = Workspace::like_kustomize(Options::default())?;
    workspace.write(&workspace.accept(edit(workspace.project.loader(), &request))?, &turn)
}

#[derive(clap::Args)]
struct Patch {
    /// The patch's file
    #[arg(long, conflicts_with = "patch")]
    path: Option<String>,
    /// The patch itself
    #[arg(long, allow_hyphen_values = true)]
    patch: Option<String>,
    /// The target's API group
    #[arg(long)]
    group: Option<String>,
    /// The target's API version
    #[arg(long)]
    version: Option<String>,
    /// The target's kind
    #[arg(long)]
    kind: Option<String>,
    /// The target's name
    #[arg(long)]
    name: Option<String>,
    /// The target's namespace
    #[arg(long)]
    namespace: Option<String>,
    /// The target's annotations
    #[arg(long, value_name = "SELECTOR")]
    annotation_selector: Option<String>,
    /// The target's labels
    #[arg(long, value_name = "SELECTOR")]
    label_selector: Option<String>,
}

impl Patch {
    fn spec(self) -> PatchSpec {
        let target = [
            ("group", self.group),
            ("version", self.version),
            ("kind", self.kind),
            ("name", self.name),
            ("namespace", self.namespace),
            ("annotationSelector", self.annotation_selector),
            ("labelSelector", self.label_selector),
        ];
        PatchSpec {
            path: self.path.unwrap_or_default(),
            patch: self.patch.unwrap_or_default(),
            target: target.map(|(key, value)| (key, value.unwrap_or_default())).into(),
        }
    }
}

#[derive(clap::Args)]
struct Named {
    /// The generator's name
    name: String,
    /// The generator's namespace
    #[arg(long)]
    namespace: Option<String>,
}

impl Named {
    fn generator(self, is_secret: bool) -> Generator {
        Generator { is_secret, name: self.name, namespace: self.namespace.unwrap_or_default() }
    }
}

#[derive(clap::Args)]
struct BuildMetadata {
    /// With commas between
    #[arg(required = true, num_args = 1, action = clap::ArgAction::Set, value_delimiter = ',')]
    #[arg(value_parser = ["originAnnotations", "transformerAnnotations", "managedByLabel"])]
    options: Vec<String>,
}

#[derive(clap::Args)]
struct Paths {
    /// Paths, or patterns with * and ?
    #[arg(required = true, value_name = "PATH")]
    patterns: Vec<String>,
}

#[derive(clap::Args)]
struct Pairs {
    /// The pairs
    #[arg(required = true, value_name = "KEY:VALUE")]
    pairs: Vec<String>,
}

fn at_commas(list: &str) -> Vec<String> {
    list.split(',').map(str::to_owned).collect()
}
