//! `render ports`.

use std::path::Path;

use anyhow::Result;

use super::console;
use super::destination::Destination;
use super::flags::{Building, Selection, Unchecked};
use super::workspace::Workspace;
use crate::analysis::exposure::ports::table;
use crate::report;
use crate::review::placement::place_ports;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Mermaid,
}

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
    format: Format,

    #[command(flatten)]
    building: Building,

    #[command(flatten)]
    unchecked: Unchecked,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    args.destination.validate()?;
    let workspace = Workspace::on_disk(root, args.building.for_table(args.destination.output.as_deref()))?;
    let (rendering, is_whole) = workspace.render_partly(&workspace.composition(&args.selection)?)?;
    workspace.report(rendering.warnings())?;
    if is_whole.is_err() && args.destination.output.is_some() {
        return is_whole;
    }
    let (mut ports, unseen) = table(&rendering);
    if let Some(output) = &args.destination.output {
        ports = place_ports(&workspace.project, &ports, output);
    }
    args.destination.deliver_report(
        &workspace.project,
        &match args.format {
            Format::Text => report::ports(&ports),
            Format::Json => report::json(&ports),
            Format::Mermaid => report::mermaid(&ports),
        },
    )?;
    console::diagnose(&report::unseen(&unseen));
    is_whole
}
