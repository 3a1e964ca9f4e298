//! `render images`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::console;
use super::destination::Destination;
use super::flags::{Building, ReportFormat, SELECTING, Selection, Server, Unchecked};
use super::workspace::{Workspace, print_findings};
use crate::report;
use crate::review::images;
use crate::review::revision::Sides;

#[derive(clap::Args)]
#[command(after_help = "\
With no path it takes what the flags select, or else every site, or else this directory.

Examples:
  render images --cluster clusters/production
  render images . --rev origin/main... | xargs -r -n 1 docker pull")]
pub struct Args {
    /// A file, a kustomization, a directory to search for them, or - for stdin
    #[arg(value_name = "PATH", conflicts_with_all = SELECTING)]
    paths: Vec<PathBuf>,

    /// List only the images that a cluster or build lacked at this git revision; REV... is the merge base with HEAD
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    destination: Destination,

    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    #[command(flatten)]
    building: Building,

    #[command(flatten)]
    server: Server,

    #[command(flatten)]
    unchecked: Unchecked,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    args.destination.validate()?;
    let options = args.building.for_review(args.destination.output.as_deref(), args.rev.as_deref());
    let workspace = Workspace::around(&args.paths, root, args.server.added_to(options))?;
    let (subjects, revision) = workspace.subjects_since(&args.paths, &args.selection, args.rev.as_deref(), root)?;
    let list = workspace.accept(console::ProgressLine::during(|progress| match &revision {
        Some(revision) => Ok(images::since(&Sides::find(&workspace.project, &subjects, revision, progress)?, progress)),
        None => Ok(images::all(&workspace.project, &subjects, progress)),
    }))?;
    args.destination.deliver_report(
        &workspace.project,
        &match args.format {
            ReportFormat::Text => report::images(&list.images),
            ReportFormat::Json => report::json(&list.images),
        },
    )?;
    let all_build = print_findings(&list.findings);
    console::diagnose(&report::unseen(&list.unseen));
    all_build
}
