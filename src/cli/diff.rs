//! `render diff`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use render::{Allowance, Composition, Diff, GitSnapshot, Rendering, report};

use super::destination::Destination;
use super::flags::{Building, Cluster, Selection, Unchecked};
use super::workspace::{Workspace, working_directory};
use super::{Reported, console};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(clap::Args)]
#[command(after_help = "\
The old side is the same bases with no overlay or, for a site, its committed output.

Examples:
  render diff --overlay loadbalancer --from nodeport
  render diff --site gcp --rev origin/main --format markdown
  render diff --base vendor/ --overlay clusterip --only 'Service/*:spec'")]
pub struct Args {
    /// Compare with the same bases under this overlay; repeatable
    #[arg(long, value_name = "OVERLAY", group = "old")]
    from: Vec<String>,

    /// Compare with earlier output: a file, or a directory of files
    #[arg(long, value_name = "FILE", group = "old")]
    from_file: Option<PathBuf>,

    /// Compare with what the same command renders at this git revision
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
    cluster: Cluster,

    #[command(flatten)]
    unchecked: Unchecked,
}

fn old_side(args: &Args, workspace: &Workspace, composition: &Composition, root: Option<&Path>) -> Result<Rendering> {
    let site = args.selection.site.as_ref().map(|name| workspace.accept(workspace.engine.site(name))).transpose()?;
    if let Some(revision) = &args.rev {
        let files = GitSnapshot::revision(
            &root.map_or_else(working_directory, |_| Ok(workspace.engine.root().to_owned()))?,
            revision,
        );
        let then = Workspace::new(
            Arc::new(files.with_context(|| format!("cannot read the revision {revision}"))?),
            root,
            args.building.options(),
        )?;
        let rendered = match site {
            Some(site) if then.accept(then.engine.sites())?.iter().all(|known| known.name != site.name) => {
                Ok(Rendering::default())
            }
            Some(_) => then.engine.render(&then.composition(&args.selection)?),
            None => then.engine.render(composition),
        };
        return then.accept(rendered).inspect_err(|_| console::note(&format!("that is at the revision {revision}")));
    }
    let committed = site.and_then(|site| site.output).filter(|_| args.from.is_empty());
    workspace.accept(match (&args.from_file, committed) {
        (Some(path), _) => workspace.engine.read_output(path),
        (None, Some(path)) if path.exists() => workspace.engine.read_output(&path),
        (None, Some(_)) => Ok(Rendering::default()),
        (None, None) => workspace.engine.render(&composition.with_overlays(&args.from)),
    })
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    args.destination.validate()?;
    let workspace = Workspace::on_disk(root, args.building.options())?;
    let composition = workspace.composition(&args.selection)?;
    let new = workspace.render_unchecked(&composition)?;
    let diff =
        Diff::for_cluster(&old_side(args, &workspace, &composition, root)?, &new, &args.cluster.options(&workspace)?);
    args.destination.deliver_report(
        &workspace.engine,
        &match args.format {
            Format::Text => report::diff(&diff),
            Format::Json => report::json(&diff.changes),
            Format::Markdown => report::diff_markdown(&diff),
        },
    )?;
    workspace.report(&diff.warnings)?;
    let mut has_failed = args.exit_code && !diff.changes.is_empty();
    for change in
        diff.changes.iter().filter(|change| !args.only.is_empty() && !args.only.iter().any(|only| only.covers(change)))
    {
        let field = change.field.as_ref().map(|field| format!(":{field}")).unwrap_or_default();
        console::error(&format!("{}{field} changes, and no --only allows that", change.resource));
        has_failed = true;
    }
    if has_failed { Err(Reported.into()) } else { Ok(()) }
}
