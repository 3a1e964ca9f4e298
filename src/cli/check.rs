//! `render check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use render::report::{self, Finding};
use render::{CheckReport, Subject};

use super::destination::Destination;
use super::flags::{Building, Checking, Selection};
use super::workspace::Workspace;
use super::{Reported, console, hook};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Github,
    Sarif,
}

#[derive(clap::Args)]
#[command(after_help = "\
With no path it checks what the flags select, or else every site.

Examples:
  render check --overlay nodeport
  render check clusters/ --format github
  render check --staged")]
pub struct Args {
    /// A file, a kustomization, a directory to search for them, or - for stdin
    #[arg(value_name = "PATH", conflicts_with_all = ["bases", "overlays", "site"])]
    paths: Vec<PathBuf>,

    /// Check the sites and kustomizations that staged changes affect, as they are in the git index
    #[arg(long, conflicts_with_all = ["paths", "bases", "overlays", "site"])]
    staged: bool,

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

fn staged(args: &Args, root: Option<&Path>) -> Result<(Workspace, Vec<Subject>)> {
    let (files, subject) = hook::staged(root)?;
    Ok((Workspace::new(Arc::new(files), root, args.building.options())?, vec![subject]))
}

fn on_disk(args: &Args, root: Option<&Path>) -> Result<(Workspace, Vec<Subject>)> {
    let workspace = Workspace::on_disk(root, args.building.options())?;
    let subject = |path: &PathBuf| match path.to_str() {
        Some("-") => Subject::input(std::io::stdin().lock()).context("cannot read standard input"),
        _ => Ok(Subject::Path(path.clone())),
    };
    let subjects = if !args.paths.is_empty() {
        args.paths.iter().map(subject).collect::<Result<_>>()?
    } else if args.selection.is_empty() && !workspace.engine.sites().is_ok_and(|sites| sites.is_empty()) {
        vec![Subject::Sites]
    } else {
        vec![Subject::Composition(workspace.composition(&args.selection)?)]
    };
    Ok((workspace, subjects))
}

fn summary(outcome: &CheckReport) -> String {
    let count = |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
    let errors = outcome.findings.iter().filter(|finding| finding.is_error()).count();
    let warnings = outcome.findings.len() - errors;
    format!("checked {}: {}, {}\n", count(outcome.checked, "build"), count(errors, "error"), count(warnings, "warning"))
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    args.destination.validate()?;
    let (workspace, subjects) = if args.staged { staged(args, root)? } else { on_disk(args, root)? };
    let options = args.checking.options(&workspace)?;
    let progress = console::Progress::start();
    let outcome = workspace.engine.check(&subjects, &options, &|done, total| progress.show(done, total));
    progress.clear();
    if outcome.checked == 0 && outcome.findings.is_empty() && !args.staged {
        bail!("there is nothing to check: no site, kustomization or manifest was found");
    }
    let findings = &outcome.findings;
    args.destination.deliver_report(
        &workspace.engine,
        &match args.format {
            Format::Text => report::findings(findings),
            Format::Json => report::json(findings),
            Format::Github => report::github(&workspace.engine.place_in_repository(findings)),
            Format::Sarif => report::sarif(&workspace.engine.place_in_repository(findings)),
        },
    )?;
    console::diagnose(&summary(&outcome));
    if outcome.coverage.checked + outcome.coverage.not_checked() > 0 {
        console::diagnose(&report::coverage(&outcome.coverage));
    }
    if findings.iter().any(Finding::is_error) { Err(Reported.into()) } else { Ok(()) }
}
