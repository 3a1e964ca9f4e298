//! `render migrate`, and `render edit fix`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::flags::Building;
use super::workspace::{Workspace, take_turn};
use super::{Reported, console};
use crate::build::options::Options;
use crate::report::{count, printable};
use crate::rewrite::migrate;
use crate::rewrite::migrate::{Migration, MigrationScope};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  render migrate --dry-run\n  render migrate apps/shop")]
pub struct Args {
    /// Change only the files in and below these
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print the changes as a unified diff, and write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    building: Building,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    let scope = MigrationScope { paths: args.paths.clone(), ..MigrationScope::default() };
    let migration = migrate(&scope, root, args.building.options(), args.dry_run)?;
    if migration.left.is_empty() { Ok(()) } else { Err(Reported.into()) }
}

/// Like kustomize's, it succeeds even if something is left.
pub fn fix(with_vars: bool) -> Result<()> {
    let scope = MigrationScope { paths: vec![".".into()], is_shallow: true, keeps_vars: !with_vars };
    migrate(&scope, None, Options::default(), false).map(drop)
}

fn migrate(scope: &MigrationScope, root: Option<&Path>, mut options: Options, is_dry_run: bool) -> Result<Migration> {
    options.legacy_vars = true;
    let turn = (!is_dry_run).then(|| take_turn(&scope.paths)).transpose()?;
    let workspace = Workspace::around(&scope.paths, root, options)?;
    let migration = workspace.accept(migrate::migrate(&workspace.project, scope))?;
    let Migration { rewrite, left, proved, .. } = &migration;
    if let Some(turn) = &turn {
        workspace.write(rewrite, turn)?;
        let line = |path| format!("{}\n", printable(&workspace.project.loader().display_path(path)));
        console::print(rewrite.paths().map(line).collect::<String>())?;
    } else {
        console::print(rewrite.diff())?;
        for note in rewrite.notes().iter() {
            console::note(note);
        }
    }
    workspace.report(left)?;
    console::diagnose(&format!(
        "{} {}, with the same data in {}; {} written out, {} left\n",
        if is_dry_run { "would change" } else { "changed" },
        count(rewrite.paths().count(), "file"),
        count(*proved, "build"),
        count(rewrite.notes().len(), "value"),
        left.len(),
    ));
    Ok(migration)
}
