//! `render localize`.

use std::path::PathBuf;

use anyhow::Result;
use render::Localization;
use render::report::printable;

use super::console;
use super::flags::Building;
use super::workspace::Workspace;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  render localize overlays/prod offline --scope .")]
pub struct Args {
    /// A directory with a kustomization, or a git URL of one
    #[arg(default_value = ".")]
    target: String,

    /// A directory that does not exist yet [default: localized-TARGET]
    destination: Option<PathBuf>,

    /// The directory that the copy stands for, which holds every local file [default: TARGET]
    #[arg(long, value_name = "DIR")]
    scope: Option<PathBuf>,

    /// Do not check that the copy builds the same
    #[arg(long)]
    no_verify: bool,

    #[command(flatten)]
    building: Building,
}

pub fn run(args: Args) -> Result<()> {
    let mut request = Localization::default();
    (request.target, request.destination, request.scope, request.skips_check) =
        (args.target, args.destination, args.scope, args.no_verify);
    let mut options = args.building.options();
    // Copying is no way to deploy them.
    options.legacy_vars = true;
    let workspace = Workspace::like_kustomize(options)?;
    let copy = workspace.engine.display_path(&workspace.accept(workspace.engine.localize(&request))?);
    let verdict = if args.no_verify { "which has not been built" } else { "which builds the same" };
    console::print(&[format!("copied to {}, {verdict}\n", printable(&copy))])
}
