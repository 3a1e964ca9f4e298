//! `render fetch`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::console::{self, ProgressLine};
use super::flags::{Building, SELECTING, Selection, Server};
use super::usage_error;
use super::workspace::{Workspace, print_findings};
use crate::build::options::Options;
use crate::project::subject::Subject;
use crate::report::count;
use crate::review::Progress;
use crate::review::fetch::Fetch;
use crate::vfs::remote::{Downloads, Errands};

#[derive(clap::Args)]
#[command(after_help = "\
It brings charts, remote bases and files, other repositories, OCI artifacts, and schemas from the catalogues.
With no path it takes what the flags select, or else every site, or else this directory.

Examples:
  render fetch . && render check . --offline
  render fetch . --rev origin/main...")]
pub struct Args {
    /// A directory to search for builds
    #[arg(value_name = "PATH", conflicts_with_all = SELECTING)]
    paths: Vec<PathBuf>,

    /// Also fetch what this git revision needs; REV... is the merge base with HEAD
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    building: Building,

    #[command(flatten)]
    server: Server,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    let mut options = args.server.added_to(args.building.for_review(None, args.rev.as_deref()));
    let errands = Arc::<Errands>::default();
    if matches!(options.downloads, Downloads::Never) {
        return Err(usage_error("`fetch` cannot be --offline"));
    }
    // They are builds too, and may need downloads before they can be read.
    let crds = std::mem::take(&mut options.crds);
    let workspace =
        Workspace::around(&args.paths, root, Options { downloads: Downloads::Listed(errands.clone()), ..options })?;
    let (mut subjects, revision) = workspace.subjects_since(&args.paths, &args.selection, args.rev.as_deref(), root)?;
    subjects.extend(crds.into_iter().map(Subject::Path));
    let (project, options) = (&workspace.project, &args.server.options());
    let fetch = Fetch { project, subjects: &subjects, revision: revision.as_ref(), options, errands: &errands };
    let line = ProgressLine::start();
    let report = fetch.run(&Progress::new(&|done, all| line.show("building", done, all)), &|done, all| {
        line.show("fetching", done, all)
    });
    drop(line);
    let has_all = print_findings(&report.findings);
    if report.has_failed_builds && has_all.is_ok() {
        console::note("some builds fail, and may name more; `render check` says why");
    }
    let (fetched, failed) = (count(report.fetched, "download"), report.findings.len());
    console::diagnose(&format!("{fetched} fetched, {} already in the cache, {failed} failed\n", report.were_there));
    has_all
}
