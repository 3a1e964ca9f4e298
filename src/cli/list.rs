//! `render list`.

use super::console;
use super::flags::ReportFormat;
use super::workspace::Workspace;
use crate::build::options::Options;
use crate::report;
use anyhow::Result;
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
}

pub fn run(args: &Args, root: Option<&Path>) -> Result<()> {
    let listings = Workspace::on_disk(root, Options::default())?.project.list();
    console::print_styled(&match args.format {
        ReportFormat::Text => report::listings(&listings),
        ReportFormat::Json => report::json(&listings),
    })
}
