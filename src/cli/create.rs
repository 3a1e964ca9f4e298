//! `render create`.

use anyhow::Result;

use super::workspace::{Workspace, take_turn};
use crate::build::options::Options;
use crate::rewrite::create::NewKustomization;
use crate::rewrite::create::create;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  render create --autodetect --recursive\n  render create --resources ../base --namespace shop"
)]
pub struct Args {
    /// Files, directories, patterns or URLs, with commas between
    #[arg(long, value_name = "PATHS", value_delimiter = ',')]
    resources: Vec<String>,
    /// List the files in this directory that hold resources
    #[arg(long)]
    autodetect: bool,
    /// With --autodetect, those in the directories below it too
    #[arg(long)]
    recursive: bool,
    /// Its `namespace`
    #[arg(long)]
    namespace: Option<String>,
    /// Its `namePrefix`
    #[arg(long, value_name = "PREFIX")]
    nameprefix: Option<String>,
    /// Its `nameSuffix`
    #[arg(long, value_name = "SUFFIX", allow_hyphen_values = true)]
    namesuffix: Option<String>,
    /// Its `commonLabels`, with commas between
    #[arg(long, value_name = "KEY:VALUE", value_delimiter = ',')]
    labels: Vec<String>,
    /// Its `commonAnnotations`, with commas between
    #[arg(long, value_name = "KEY:VALUE", value_delimiter = ',')]
    annotations: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let without_blanks = |list: Vec<String>| list.into_iter().filter(|text| !text.is_empty()).collect();
    let new = NewKustomization {
        resources: without_blanks(args.resources),
        labels: without_blanks(args.labels),
        annotations: without_blanks(args.annotations),
        namespace: args.namespace.unwrap_or_default(),
        name_prefix: args.nameprefix.unwrap_or_default(),
        name_suffix: args.namesuffix.unwrap_or_default(),
        autodetect: args.autodetect,
        recursive: args.recursive,
    };
    let turn = take_turn(&[".".into()])?;
    let workspace = Workspace::like_kustomize(Options::default())?;
    workspace.write(&workspace.accept(create(workspace.project.loader(), &new))?, &turn)
}
