//! `render localize`.

use std::path::PathBuf;

use anyhow::Result;

use super::console;
use super::flags::Building;
use super::workspace::Workspace;
use crate::build::options::Options;
use crate::report::printable;
use crate::rewrite::localize::Localization;
use crate::rewrite::localize::localize;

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
    let request = Localization {
        target: args.target,
        destination: args.destination,
        scope: args.scope,
        skips_check: args.no_verify,
    };
    // Copying is no way to deploy them.
    let options = Options { legacy_vars: true, ..args.building.options() };
    let workspace = Workspace::like_kustomize(options)?;
    let copy = workspace.project.loader().display_path(&workspace.accept(localize(&workspace.project, &request))?);
    let verdict = if args.no_verify { "which has not been built" } else { "which builds the same" };
    console::print(format!("copied to {}, {verdict}\n", printable(&copy)))
}
