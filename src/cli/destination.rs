//! `-o`, `--verify` and `--prune`: whether a result is printed, written or compared.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::flags::ManifestFormat;
use super::{Reported, console, usage_error};
use crate::build::rendering::Rendering;
use crate::project::Project;
use crate::rewrite::output::{NamedBy, Output, WriteOptions};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Destination {
    /// Write here and not to stdout; manifests go one to a file if it is a directory
    #[arg(short, long, value_name = "FILE|DIR")]
    pub output: Option<PathBuf>,
    /// Write nothing, and fail if the output is stale
    #[arg(long)]
    pub verify: bool,
}

// For the commands that write manifests.
#[derive(Args)]
#[group(skip)]
pub struct ManifestDestination {
    #[command(flatten)]
    pub common: Destination,
    /// Remove the manifests in an output directory that the rendering no longer has
    #[arg(long, conflicts_with = "verify")]
    pub prune: bool,
    /// json is a List that kubectl accepts
    #[arg(long, value_enum, default_value_t)]
    pub format: ManifestFormat,
}

impl Destination {
    /// Called before any work, so that wrong usage is not hidden by another failure.
    pub fn validate(&self) -> Result<()> {
        if self.verify && self.output.is_none() { Err(usage_error("--verify needs -o FILE or -o DIR")) } else { Ok(()) }
    }

    fn settle(&self, output: &Output<'_>, options: WriteOptions) -> Result<()> {
        if self.verify { verify(output, "run the same command without --verify") } else { write(output, options) }
    }

    pub fn deliver_report(&self, project: &Project, text: &str) -> Result<()> {
        let Some(path) = &self.output else { return console::print_styled(text) };
        let mut output = Output::new(project);
        output.add_file(path, console::without_styles(text).into(), NamedBy::User);
        self.settle(&output, WriteOptions::default())
    }
}

impl ManifestDestination {
    fn is_directory(&self) -> bool {
        self.common
            .output
            .as_ref()
            .is_some_and(|path| path.to_string_lossy().ends_with(std::path::is_separator) || path.is_dir())
    }

    pub fn validate(&self) -> Result<()> {
        if self.prune && !self.is_directory() {
            return Err(usage_error("--prune needs --all or -o DIR"));
        }
        self.common.validate()
    }

    pub fn deliver(&self, project: &Project, rendering: &Rendering) -> Result<()> {
        let Some(path) = &self.common.output else {
            return match self.format {
                ManifestFormat::Yaml => console::print_yaml(rendering),
                ManifestFormat::Json => console::print(rendering.to_json()),
            };
        };
        let mut output = Output::new(project);
        add_manifests(&mut output, path, self.is_directory(), rendering, self.format, NamedBy::User)?;
        self.common.settle(&output, WriteOptions { prune: self.prune, create_parents: false })
    }
}

pub fn add_manifests(
    output: &mut Output<'_>,
    path: &Path,
    is_directory: bool,
    rendering: &Rendering,
    format: ManifestFormat,
    named_by: NamedBy,
) -> Result<()> {
    match (is_directory, format) {
        (false, ManifestFormat::Yaml) => output.add_file(path, rendering.to_yaml().into(), named_by),
        (false, ManifestFormat::Json) => output.add_file(path, rendering.to_json().into(), named_by),
        (true, ManifestFormat::Json) => return Err(usage_error("--format json needs a file, not a directory")),
        (true, ManifestFormat::Yaml) => output.add_directory(path, rendering.to_files(), named_by),
    }
    Ok(())
}

pub fn write(output: &Output<'_>, options: WriteOptions) -> Result<()> {
    for warning in output.write(options)?.iter() {
        console::warning(warning);
    }
    Ok(())
}

pub fn verify(output: &Output<'_>, remedy: &str) -> Result<()> {
    let faults = output.verify(remedy)?;
    for fault in faults.iter() {
        console::error(fault);
    }
    if faults.is_empty() { Ok(()) } else { Err(Reported.into()) }
}
