//! `render ports`.

use std::path::Path;

use anyhow::Result;
use render::report;

use super::console;
use super::destination::Destination;
use super::flags::{Building, ReportFormat, Selection, Unchecked};
use super::workspace::Workspace;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  render ports --overlay nodeport\n  render ports --site gcp -o ports/gcp.txt --verify"
)]
pub struct Args {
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
    let workspace = Workspace::on_disk(root, args.building.options())?;
    let (rendering, is_whole) = workspace.render_partly(&workspace.composition(&args.selection)?)?;
    workspace.report(rendering.warnings())?;
    if is_whole.is_err() && args.destination.output.is_some() {
        return is_whole;
    }
    let ports = workspace.engine.ports(&rendering);
    args.destination.deliver_report(
        &workspace.engine,
        &match args.format {
            ReportFormat::Text => report::ports(&ports),
            ReportFormat::Json => report::json(&ports),
        },
    )?;
    console::diagnose(&report::unseen(&rendering.unseen()));
    is_whole
}
