//! `render build`: the drop-in for `kustomize build`.

use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::console;
use super::destination::ManifestDestination;
use super::flags::{Building, Unchecked};
use super::workspace::Workspace;
use crate::analysis::check::CheckOptions;
use crate::build::options::Options;
use crate::vfs::Disk;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Reorder {
    Legacy,
    None,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  render build ./clusters/prod\n  render build --enable-helm -o rendered/ ./charts")]
pub struct Args {
    /// A directory with a kustomization, or a git URL of one
    #[arg(default_value = ".", value_name = "DIR")]
    target: String,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// `none` keeps the order of the files; `sortOptions` wins over this
    #[arg(long, value_enum, value_name = "ORDER")]
    reorder: Option<Reorder>,

    /// Label every resource app.kubernetes.io/managed-by
    #[arg(long)]
    enable_managedby_label: bool,

    #[command(flatten)]
    destination: ManifestDestination,

    #[command(flatten)]
    building: Building,

    #[command(flatten)]
    unchecked: Unchecked,

    #[command(flatten)]
    inert: InertFlags,
}

// kustomize's flags for container functions, which are refused where they are met, and for its own debugging.
#[derive(clap::Args)]
struct InertFlags {
    #[arg(short, long, hide = true)]
    env: Vec<String>,
    #[arg(long, hide = true)]
    mount: Vec<String>,
    #[arg(long, hide = true)]
    network: bool,
    #[arg(long, hide = true)]
    network_name: Option<String>,
    #[arg(long, hide = true)]
    as_current_user: bool,
    #[arg(long, hide = true)]
    stack_trace: bool,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    args.destination.validate()?;
    let options = Options {
        reads_any_file: true,
        keep_order: args.reorder == Some(Reorder::None),
        managed_by_label: args.enable_managedby_label,
        ..args.building.options()
    };
    let workspace = match root {
        Some(_) => Workspace::new(Arc::new(Disk), root, options)?,
        None => Workspace::like_kustomize(options)?,
    };
    let rendering = ManuallyDrop::new(workspace.accept(workspace.project.build(&args.target))?);
    for note in rendering.notes().iter() {
        console::note(note);
    }
    let checks = CheckOptions { skip_rules: true, strict: args.strict, ..CheckOptions::default() };
    workspace.report(&rendering.check(&checks))?;
    args.destination.deliver(&workspace.project, &rendering)
}
