//! `render explain`.

use std::path::Path;

use anyhow::Result;

use super::console;
use super::destination::Destination;
use super::flags::{Building, ReportFormat, Selection, Unchecked};
use super::workspace::Workspace;
use crate::analysis::explain::explain;
use crate::analysis::unseen::SpotKind;
use crate::report;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  render explain Service/dex spec.type --overlay nodeport
  render explain Service/istio-ingressgateway 'spec.ports[name=https].nodePort' --site on-premises
  render explain ConfigMap/dex data.config.yaml.issuer --site gcp")]
pub struct Args {
    /// The resource, by the name that it has or once had
    #[arg(value_name = "KIND/NAME")]
    resource: String,

    /// The field, such as spec.ports[name=https].nodePort
    field: Option<String>,

    /// The resource's namespace, if the name is not enough
    #[arg(short, long)]
    namespace: Option<String>,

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
    let workspace = Workspace::on_disk(root, args.building.for_table(args.destination.output.as_deref()))?;
    let rendering = workspace.render_unchecked(&workspace.composition(&args.selection)?)?;
    let mut unseen = rendering.unseen();
    unseen.spots.retain(|spot| matches!(spot.kind, SpotKind::Chart { .. }));
    console::diagnose(&report::unseen(&unseen));
    let explanation = explain(&rendering, &args.resource, args.namespace.as_deref(), args.field.as_deref());
    let explanation = workspace.accept(explanation)?;
    args.destination.deliver_report(
        &workspace.project,
        &match args.format {
            ReportFormat::Text => report::explanation(&explanation),
            ReportFormat::Json => report::json(&explanation.events),
        },
    )
}
