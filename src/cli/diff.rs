//! `render diff`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::destination::Destination;
use super::flags::{Building, OwnPolicies, SELECTING, Selection, Server, Unchecked};
use super::workspace::{Workspace, print_findings};
use super::{Reported, console, usage_error};
use crate::analysis::diff::{Allowance, Audience, Diff};
use crate::build::options::Options;
use crate::build::rendering::Rendering;
use crate::project::composition::Composition;
use crate::project::subject::Subject;
use crate::report;
use crate::review::revision::Sides;
use crate::review::{Progress, changes};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(clap::Args)]
#[command(after_help = "\
With --rev it compares every build below the paths, or else every site, or else this directory. Without it,
the old side is the same bases with no overlay or, for a site, its committed output.

Examples:
  render diff . --rev origin/main... --format markdown
  render diff --overlay loadbalancer --from nodeport
  render diff --site gcp --rev origin/main
  render diff --base vendor/ --overlay clusterip --only 'Service/*:spec'")]
pub struct Args {
    /// With --rev, a directory to search for builds
    #[arg(value_name = "PATH", requires = "rev", conflicts_with_all = SELECTING, conflicts_with_all = ["from", "from_file"])]
    paths: Vec<PathBuf>,

    /// Compare with the same bases under this overlay; repeatable
    #[arg(long, value_name = "OVERLAY", group = "old")]
    from: Vec<String>,

    /// Compare with earlier output: a file, or a directory of files
    #[arg(long, value_name = "FILE", group = "old")]
    from_file: Option<PathBuf>,

    /// Compare with this git revision; REV... is the merge base with HEAD
    #[arg(long, value_name = "REV", group = "old")]
    rev: Option<String>,

    /// Fail if anything changes
    #[arg(long)]
    exit_code: bool,

    /// Fail if anything changes outside KIND[/NAME][:FIELD], where * is a wildcard; repeatable
    #[arg(long, value_name = "PATTERN")]
    only: Vec<Allowance>,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    destination: Destination,

    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    server: Server,

    #[command(flatten)]
    policies: OwnPolicies,

    #[command(flatten)]
    unchecked: Unchecked,
}

/// What to compare with when there is no revision.
fn old_side(args: &Args, workspace: &Workspace, composition: &Composition) -> Result<Rendering> {
    let site = args.selection.site.as_ref().map(|name| workspace.accept(workspace.project.site(name))).transpose()?;
    let committed = if args.from.is_empty() { site.and_then(|site| site.output) } else { None };
    workspace.accept(match (&args.from_file, committed) {
        (Some(path), _) => {
            workspace.project.loader().admit(path);
            workspace.project.read_output(path)
        }
        (None, Some(path)) if path.exists() => {
            workspace.project.loader().admit_tracked(&path);
            workspace.project.read_output(&path)
        }
        (None, Some(_)) => Ok(Rendering::default()),
        (None, None) if composition.is_cluster() => return Err(usage_error("a cluster needs --rev or --from-file")),
        (None, None) => workspace.project.compose(&composition.with_overlays(&args.from)),
    })
}

/// Earlier output was made without the cache, and so is what it is compared with.
fn building(args: &Args) -> Options {
    let has_earlier_output = args.from_file.is_some() || (args.selection.site.is_some() && args.from.is_empty());
    if has_earlier_output && args.rev.is_none() {
        return args.policies.added_to(args.building.options());
    }
    let options = args.building.for_review(args.destination.output.as_deref(), args.rev.as_deref());
    Options { is_compared: true, ..args.policies.added_to(args.server.added_to(options)) }
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    args.destination.validate()?;
    let workspace = Workspace::around(&args.paths, root, building(args))?;
    let composition = (!args.selection.is_empty()).then(|| workspace.composition(&args.selection)).transpose()?;
    match &args.rev {
        Some(revision) if composition.as_ref().is_none_or(Composition::is_cluster) => {
            many_builds(args, &workspace, revision, root)
        }
        _ => one_build(args, &workspace, &composition.unwrap_or_default(), root),
    }
}

fn one_build(args: &Args, workspace: &Workspace, composition: &Composition, root: Option<&Path>) -> Result<()> {
    let new = workspace.render_unchecked(composition)?;
    let options = workspace.with_settings(composition, &args.server.options())?;
    let (mut diff, has_unshown_changes) = match &args.rev {
        Some(name) => {
            let (revision, subject) = (workspace.revision(name, &[], root)?, Subject::Composition(composition.clone()));
            let sides =
                workspace.accept(Sides::find(&workspace.project, &[subject], &revision, &Progress::new(&|_, _| {})))?;
            let diff = workspace.accept(changes::of_one_build(&sides, &new, &options));
            diff.inspect_err(|_| console::note(&format!("that is at the revision {name}")))?
        }
        None => (Diff::new(&old_side(args, workspace, composition)?, &new, &options), false),
    };
    for change in diff.changes.iter_mut().filter(|change| change.build.is_none()) {
        change.build.clone_from(&args.selection.site);
    }
    args.destination.deliver_report(
        &workspace.project,
        &match args.format {
            Format::Text => report::diff(&diff, has_unshown_changes),
            Format::Json => json(&diff),
            Format::Markdown => report::diff_markdown(&diff, has_unshown_changes),
        },
    )?;
    workspace.report(&diff.warnings)?;
    let mut unseen = new.unseen().with_spots(&diff.not_followed);
    unseen.spots.append(&mut diff.undecided);
    console::diagnose(&report::unseen(&unseen));
    judge(args, &diff, has_unshown_changes)
}

fn many_builds(args: &Args, workspace: &Workspace, revision: &str, root: Option<&Path>) -> Result<()> {
    let revision = workspace.revision(revision, &args.paths, root)?;
    let subjects = workspace.subjects(&args.paths, &args.selection, Some(&revision))?;
    let options = args.server.options();
    let changed = console::ProgressLine::during(|progress| {
        Sides::find(&workspace.project, &subjects, &revision, progress)
            .map(|sides| changes::since(&sides, &revision.name, &options, progress))
    });
    let changed = workspace.accept(changed)?;
    args.destination.deliver_report(
        &workspace.project,
        &match args.format {
            Format::Text => report::changes(&changed),
            Format::Json => json(&changed.diff),
            Format::Markdown => report::changes_markdown(&changed),
        },
    )?;
    let all_build = print_findings(&changed.findings);
    console::diagnose(&report::unseen(&changed.unseen));
    judge(args, &changed.diff, changed.has_unshown_changes).and(all_build)
}

/// The JSON is a list of changes, so what loosens the review goes to stderr, ahead of all else.
fn json(diff: &Diff) -> String {
    console::diagnose(&report::findings(&diff.loosened));
    report::json(&diff.changes_for(Audience::Programs).collect::<Vec<_>>())
}

/// Fails under `--exit-code` and `--only`.
fn judge(args: &Args, diff: &Diff, has_unshown_changes: bool) -> Result<()> {
    let Diff { changes, loosened, .. } = diff;
    let mut has_failed = args.exit_code && !(changes.is_empty() && loosened.is_empty());
    if !args.only.is_empty() && !loosened.is_empty() {
        console::error("the change loosens its own review, and no --only allows that");
        has_failed = true;
    }
    for change in diff
        .changes_for(Audience::Programs)
        .filter(|change| !args.only.is_empty() && !args.only.iter().any(|only| only.covers(change)))
    {
        let field = change.field.as_ref().map(|field| format!(":{field}")).unwrap_or_default();
        console::error(&format!("{}{field} changes, and no --only allows that", change.resource));
        has_failed = true;
    }
    if !has_failed && has_unshown_changes && (args.exit_code || !args.only.is_empty()) {
        console::error("something has changed that could not be compared");
        has_failed = true;
    }
    if has_failed { Err(Reported.into()) } else { Ok(()) }
}
