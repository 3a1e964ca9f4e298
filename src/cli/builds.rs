//! `render builds`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::console;
use super::destination::Destination;
use super::flags::{Building, ReportFormat, SELECTING, Selection, Unchecked};
use super::workspace::{Workspace, print_findings};
use crate::analysis::check::CheckOptions;
use crate::build::options::Options;
use crate::report;
use crate::review::revision::Sides;
use crate::review::{changes, listing};

#[derive(clap::Args)]
#[command(after_help = "\
With no path it takes what the flags select, or else every site, or else this directory.

Examples:
  render builds .
  render builds --cluster clusters/production --rev origin/main... --format json")]
pub struct Args {
    /// A directory to search
    #[arg(value_name = "PATH", conflicts_with_all = SELECTING)]
    paths: Vec<PathBuf>,

    /// List only the builds whose output differs from this git revision's; REV... is the merge base with HEAD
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
    unchecked: Unchecked,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    args.destination.validate()?;
    let options = args.building.for_review(args.destination.output.as_deref(), args.rev.as_deref());
    let workspace = Workspace::around(&args.paths, root, Options { is_compared: args.rev.is_some(), ..options })?;
    let (subjects, revision) = workspace.subjects_since(&args.paths, &args.selection, args.rev.as_deref(), root)?;
    let (builds, findings, unseen) = workspace.accept(console::ProgressLine::during(|progress| match &revision {
        Some(revision) => {
            let mut changed = changes::since(
                &Sides::find(&workspace.project, &subjects, revision, progress)?,
                &revision.name,
                &CheckOptions::default(),
                progress,
            );
            // The list itself shows the builds that could not be compared.
            changed.findings.retain(|finding| finding.is_error() || finding.builds.is_empty());
            Ok((changed.builds, [changed.diff.loosened, changed.findings].concat(), changed.unseen))
        }
        None => {
            let all = listing::list(&workspace.project, &subjects, progress);
            Ok((all.builds, all.findings, all.unseen))
        }
    }))?;
    args.destination.deliver_report(
        &workspace.project,
        &match args.format {
            ReportFormat::Text => report::builds(&builds),
            ReportFormat::Json => report::json(&builds),
        },
    )?;
    console::diagnose(&report::unseen(&unseen));
    print_findings(&findings)
}
