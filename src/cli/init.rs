//! `render init`.

use std::path::Path;

use anyhow::Result;

use super::console;
use super::workspace::Workspace;
use crate::build::options::Options;
use crate::project::listing::CatalogueKind;
use crate::report;
use crate::rewrite::output::Output;
use crate::rewrite::output::{NamedBy, WriteOptions};
use crate::rewrite::starter::starter;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Base,
    Overlay,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  render init overlay my-site\n  render init base my-dex --from dex")]
pub struct Args {
    /// What to start
    kind: Kind,

    /// Its name, which becomes a directory under bases/ or overlays/
    name: String,

    /// Copy this base or overlay
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    let workspace = Workspace::on_disk(root, Options::default())?;
    let (kind, flag) = match args.kind {
        Kind::Base => (CatalogueKind::Bases, "--base"),
        Kind::Overlay => (CatalogueKind::Overlays, "--overlay"),
    };
    let (mut files, mut lines) = (Output::new(&workspace.project), vec![]);
    for (path, contents) in workspace.accept(starter(&workspace.project, kind, &args.name, args.from.as_deref()))? {
        lines.push(format!("created {}\n", report::printable(&workspace.project.loader().display_path(&path))));
        files.add_file(&path, contents, NamedBy::User);
    }
    files.write(WriteOptions { create_parents: true, prune: false })?;
    lines.push(format!("try it with: render {flag} {}\n", args.name));
    if kind == CatalogueKind::Bases {
        lines.push(
            "without --base, only those in bases/kustomization.yaml are rendered, or else the shipped three\n".into(),
        );
    }
    console::print(lines.concat())
}
