//! The main command: compose, check, print.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::destination::ManifestDestination;
use super::flags::{Building, Checking, ManifestFormat, SELECTING, Selection};
use super::workspace::Workspace;
use super::{Reported, console, destination, hook};
use crate::analysis::check::{CheckOptions, Checked, check};
use crate::analysis::unseen::Unseen;
use crate::build::options::Options;
use crate::build::rendering::Rendering;
use crate::project::composition::Composition;
use crate::project::sites::Site;
use crate::report;
use crate::rewrite::output::Output;
use crate::rewrite::output::{NamedBy, WriteOptions};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Write the output of every site in render.yaml
    #[arg(long, conflicts_with_all = SELECTING, conflicts_with_all = ["output", "format"])]
    all: bool,
    /// With --all --verify, compare the inputs and the output as they are in the git index
    #[arg(long, requires_all = ["all", "verify"])]
    staged: bool,

    #[command(flatten)]
    destination: ManifestDestination,

    #[command(flatten)]
    checking: Checking,

    #[command(flatten)]
    building: Building,
}

fn building(args: &Args) -> Options {
    args.checking.added_to(args.building.options())
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    if args.staged {
        return verify_staged(args, root);
    } else if args.all {
        let workspace = Workspace::on_disk(root, building(args))?;
        let sites = workspace.accept(workspace.project.sites())?;
        if sites.is_empty() {
            bail!("--all needs a render.yaml with `sites`, in this directory or one above it, or under --root");
        }
        return all_sites(args, &workspace, &sites);
    }
    args.destination.validate()?;
    let workspace = Workspace::on_disk(root, building(args))?;
    let composition = workspace.composition(&args.selection)?;
    let rendering = workspace.render(&composition)?;
    let is_piped = args.destination.common.output.is_none();
    let options = CheckOptions { is_advisory: true, is_piped, ..args.checking.options() };
    let Checked { findings, unseen, .. } = check(&rendering, &workspace.with_settings(&composition, &options)?);
    workspace.report(&findings)?;
    print_unseen(&workspace, &composition, &rendering, unseen);
    if rendering.is_empty() && !composition.is_cluster() {
        console::warning("the bases hold no resources");
    }
    args.destination.deliver(&workspace.project, &rendering)
}

fn print_unseen(workspace: &Workspace, composition: &Composition, rendering: &Rendering, of_policies: Unseen) {
    let mut unseen = if composition.is_cluster() { rendering.unseen() } else { Unseen::default() };
    unseen.add(workspace.if_asked_for(of_policies));
    console::diagnose(&report::unseen(&unseen));
}

/// A hook runs at the top of the repository, so with no sites there it looks for those further down.
fn verify_staged(args: &Args, root: Option<&Path>) -> Result<()> {
    let index = Arc::new(hook::index(root)?);
    let open = |root| Workspace::new(index.clone(), root, building(args));
    let mut workspaces = vec![open(root)?];
    if root.is_none() && workspaces[0].project.sites().is_ok_and(|sites| sites.is_empty()) {
        workspaces =
            index.directories_holding("render.yaml").into_iter().map(|root| open(Some(root))).collect::<Result<_>>()?;
    }
    let (mut outcomes, mut has_output) = (vec![], false);
    for workspace in &workspaces {
        outcomes.push(workspace.accept(workspace.project.sites()).and_then(|sites| {
            has_output |= sites.iter().any(|site| site.output.is_some());
            all_sites(args, workspace, &sites)
        }));
    }
    outcomes.into_iter().collect::<Result<()>>()?;
    if !has_output {
        console::note("no site in the git index has an `output`, so there was nothing to compare");
    }
    Ok(())
}

/// Every site is rendered and checked before any output is touched.
fn all_sites(args: &Args, workspace: &Workspace, sites: &[Site]) -> Result<()> {
    let (mut output, mut has_failed) = (Output::new(&workspace.project), false);
    let options = CheckOptions { is_advisory: true, ..args.checking.options() };
    for site in sites {
        let options = workspace.with_settings(&site.composition, &options)?;
        let rendered = workspace.project.compose(&site.composition);
        let Checked { findings, unseen, .. } = match &rendered {
            Ok(rendering) => check(rendering, &options),
            Err(error) => Checked { findings: vec![error.clone()], ..Checked::default() },
        };
        has_failed |= workspace.report_for_site(&findings, &site.name).is_err();
        if let (Ok(rendering), Some(path)) = (&rendered, &site.output) {
            for note in rendering.notes().iter() {
                console::note(note);
            }
            print_unseen(workspace, &site.composition, rendering, unseen);
            let is_json = path.extension().is_some_and(|extension| extension == "json");
            let format = if is_json { ManifestFormat::Json } else { ManifestFormat::Yaml };
            let is_directory = site.output_is_directory || path.is_dir();
            destination::add_manifests(&mut output, path, is_directory, rendering, format, NamedBy::Site)?;
        }
    }
    if has_failed {
        Err(Reported.into())
    } else if args.staged {
        destination::verify(&output, "run `render --all`, and stage what it writes")
    } else if args.destination.common.verify {
        destination::verify(&output, "run `render --all`")
    } else {
        destination::write(&output, WriteOptions { create_parents: true, prune: args.destination.prune })
    }
}
