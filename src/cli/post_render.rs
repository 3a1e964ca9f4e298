//! `render post-render`: what the Helm plugin runs.

use std::path::Path;

use anyhow::{Context, Result};

use super::console;
use super::flags::{Building, Checking};
use super::workspace::Workspace;
use crate::analysis::check::{Apply, CheckOptions, check};
use crate::analysis::unseen::Unseen;
use crate::project::composition::Composition;
use crate::report;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  helm template shop ./chart | render post-render --overlay nodeport@shop")]
pub struct Args {
    /// An overlay's name or directory, perhaps aimed with @RESOURCE; repeatable, applied in order
    #[arg(long = "overlay", value_name = "OVERLAY")]
    overlays: Vec<String>,

    #[command(flatten)]
    checking: Checking,

    #[command(flatten)]
    building: Building,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    let workspace = Workspace::on_disk(root, args.checking.added_to(args.building.options()))?;
    let composition = Composition::new(&["-".into()], &args.overlays);
    let composition = composition.read_input(std::io::stdin().lock()).context("cannot read standard input")?;
    let renderings = workspace.accept(workspace.project.post_render(&composition))?;
    let options = CheckOptions { is_advisory: true, assumed_apply: Apply::Whole, ..args.checking.options() };
    let options = workspace.with_settings(&composition, &options)?;
    let (mut findings, mut of_policies) = (vec![], Unseen::default());
    for checked in renderings.iter().map(|rendering| check(rendering, &options)) {
        findings.extend(checked.findings);
        of_policies.add(checked.unseen);
    }
    workspace.report(&findings)?;
    console::diagnose(&report::unseen(&workspace.if_asked_for(of_policies)));
    let texts: Vec<_> =
        renderings.iter().filter(|rendering| !rendering.is_empty()).map(|rendering| rendering.to_yaml()).collect();
    console::print(texts.join("---\n"))
}
