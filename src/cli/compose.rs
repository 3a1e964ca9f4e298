//! The main command: compose, check, print.

use std::path::Path;

use anyhow::{Result, bail};

use super::destination::Destination;
use super::files::Files;
use super::flags::{Building, Checking, ManifestFormat, Selection};
use super::workspace::Workspace;
use super::{Reported, console};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Write the output of every site in render.yaml
    #[arg(long, conflicts_with_all = ["bases", "overlays", "site", "output", "format"])]
    all: bool,

    #[command(flatten)]
    destination: Destination,

    /// json is a List that kubectl accepts
    #[arg(long, value_enum, default_value_t)]
    format: ManifestFormat,

    #[command(flatten)]
    checking: Checking,

    #[command(flatten)]
    building: Building,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    if args.all {
        return all_sites(args, &Workspace::on_disk(root, args.building.options())?);
    }
    args.destination.validate()?;
    let workspace = Workspace::on_disk(root, args.building.options())?;
    let rendering = workspace.render(&workspace.composition(&args.selection)?)?;
    workspace.report(&rendering.check(&args.checking.options()))?;
    if rendering.is_empty() {
        console::warning("the bases hold no resources");
    }
    args.destination.deliver_manifests(&rendering, args.format)
}

/// Every site is rendered and checked before any output is touched.
fn all_sites(args: &Args, workspace: &Workspace) -> Result<()> {
    let sites = workspace.accept(workspace.engine.sites())?;
    if sites.is_empty() {
        bail!("--all needs a render.yaml with `sites`, in this directory or one above it, or under --root");
    }
    let (mut files, mut has_failed) = (Files::default(), false);
    for site in &sites {
        let rendered = workspace.engine.render(&site.composition);
        let found = rendered
            .as_ref()
            .map_or_else(|error| vec![error.clone()], |rendering| rendering.check(&args.checking.options()));
        has_failed |= workspace.report_for_site(&found, &site.name).is_err();
        if let (Ok(rendering), Some(path)) = (&rendered, &site.output) {
            let is_json = path.extension().is_some_and(|extension| extension == "json");
            let format = if is_json { ManifestFormat::Json } else { ManifestFormat::Yaml };
            files.add_manifests(path, site.output_is_directory, rendering, format)?;
        }
    }
    if has_failed {
        Err(Reported.into())
    } else if args.destination.verify {
        files.verify("run `render --all`")
    } else {
        files.create_parents().and_then(|()| files.write())
    }
}
