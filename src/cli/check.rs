//! `render check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::destination::Destination;
use super::flags::{Building, Checking, SELECTING, Selection};
use super::hook::Staged;
use super::workspace::Workspace;
use super::{Reported, console, hook};
use crate::analysis::unseen::BlindSpot;
use crate::build::options::Options;
use crate::report::{self, Finding};
use crate::review::check::CheckReport;
use crate::review::check::check_all;
use crate::review::new_findings::check_since;
use crate::review::placement::place_in_repository;
use crate::review::revision::Sides;
use crate::review::staged::check_commit;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Github,
    Gitlab,
    Markdown,
    Sarif,
}

#[derive(clap::Args)]
#[command(after_help = "\
With no path it checks what the flags select, or else every site, or else this directory.

Examples:
  render check --overlay nodeport
  render check clusters/ --format github
  render check . --rev origin/main...
  render check --staged")]
pub struct Args {
    /// A file, a kustomization, a directory to search for them, or - for stdin
    #[arg(value_name = "PATH", conflicts_with_all = SELECTING)]
    paths: Vec<PathBuf>,

    /// Report only what the staged changes add, to the builds as they are in the git index
    #[arg(long, conflicts_with_all = SELECTING, conflicts_with_all = ["paths", "rev"])]
    staged: bool,

    /// Report only what is new since this git revision; REV... is the merge base with HEAD
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    destination: Destination,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    checking: Checking,

    #[command(flatten)]
    building: Building,
}

fn building(args: &Args, revision: Option<&str>) -> Options {
    args.checking.added_to(args.building.for_review(args.destination.output.as_deref(), revision))
}

fn check_staged(args: &Args, root: Option<&Path>) -> Result<(Workspace, CheckReport)> {
    let (files, staged) = hook::staged(root)?;
    let parent = if let Staged::Commit(commit) = &staged { Some(commit.parent.as_str()) } else { None };
    let workspace = Workspace::new(Arc::new(files), root, building(args, parent))?;
    let options = args.checking.options();
    let outcome = console::ProgressLine::during(|progress| match staged {
        Staged::Commit(commit) => check_commit(&workspace.project, &commit, &options, progress),
        Staged::Everything(subject) => check_all(&workspace.project, &[subject], &options, progress),
    });
    Ok((workspace, outcome))
}

fn check(args: &Args, root: Option<&Path>) -> Result<(Workspace, CheckReport)> {
    let workspace = Workspace::around(&args.paths, root, building(args, args.rev.as_deref()))?;
    let (subjects, revision) = workspace.subjects_since(&args.paths, &args.selection, args.rev.as_deref(), root)?;
    let options = args.checking.options();
    let outcome = workspace.accept(console::ProgressLine::during(|progress| match &revision {
        Some(revision) => Sides::find(&workspace.project, &subjects, revision, progress)
            .map(|sides| check_since(&sides, &options, progress)),
        None => Ok(check_all(&workspace.project, &subjects, &options, progress)),
    }))?;
    Ok((workspace, outcome))
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    args.destination.validate()?;
    let (workspace, outcome) = if args.staged { check_staged(args, root)? } else { check(args, root)? };
    let CheckReport { checked, findings, unseen, .. } = &outcome;
    let is_review = workspace.project.is_review();
    let is_empty = *checked == 0 && findings.is_empty() && !unseen.spots.iter().any(BlindSpot::is_build_or_chart);
    if is_empty && !args.staged && args.rev.is_none() {
        bail!("there is nothing to check: no site, kustomization or manifest was found");
    }
    args.destination.deliver_report(
        &workspace.project,
        &match args.format {
            Format::Text => report::findings(findings),
            Format::Json => report::json(findings),
            Format::Github => report::github(&place_in_repository(&workspace.project, findings)),
            Format::Gitlab => report::gitlab(&place_in_repository(&workspace.project, findings)),
            Format::Markdown => report::check_markdown(&outcome, is_review),
            Format::Sarif => report::sarif(&place_in_repository(&workspace.project, findings)),
        },
    )?;
    console::diagnose(&report::tally(&outcome, is_review));
    if outcome.coverage.checked + outcome.coverage.not_checked() > 0 {
        console::diagnose(&report::coverage(&outcome.coverage));
    }
    console::diagnose(&report::unseen(&outcome.unseen));
    if findings.iter().any(Finding::is_error) { Err(Reported.into()) } else { Ok(()) }
}
