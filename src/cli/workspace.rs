//! An engine for the working directory, whose diagnostics are printed as they come.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use render::report::{self, Finding};
use render::{Composition, Diagnostic, Disk, Engine, FileSystem, Options, Rendering};

use super::flags::Selection;
use super::{Reported, console};

pub struct Workspace {
    /// The process ends soon after, and freeing every tree one by one would only delay that.
    pub engine: ManuallyDrop<Engine>,
}

pub fn working_directory() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the working directory")
}

impl Workspace {
    pub fn on_disk(root: Option<&Path>, options: Options) -> Result<Self> {
        Self::new(Arc::new(Disk), root, options)
    }

    pub fn new(files: Arc<dyn FileSystem>, root: Option<&Path>, options: Options) -> Result<Self> {
        let engine = Engine::new(files, working_directory()?, root, options);
        let engine = engine.map_err(|error| {
            console::diagnose(&report::findings(&[Finding::from(&error)]));
            Reported
        });
        Ok(engine?.into())
    }

    /// Prints diagnostics, and fails if one is an error.
    pub fn report(&self, diagnostics: &[Diagnostic]) -> Result<()> {
        print_findings(diagnostics.iter().map(|one| self.engine.finding(one)).collect())
    }

    pub fn report_for_site(&self, diagnostics: &[Diagnostic], site: &str) -> Result<()> {
        print_findings(diagnostics.iter().map(|one| self.engine.finding(one).met_in_site(site)).collect())
    }

    /// The value, or the error printed.
    pub fn accept<T>(&self, result: Result<T, Diagnostic>) -> Result<T> {
        result.map_err(|error| self.report(&[error]).err().unwrap_or(Reported.into()))
    }

    pub fn composition(&self, selection: &Selection) -> Result<Composition> {
        let Some(name) = &selection.site else {
            let composition = Composition::new(&selection.bases, &selection.overlays);
            return composition.read_input(std::io::stdin().lock()).context("cannot read standard input");
        };
        Ok(self.accept(self.engine.site(name))?.composition.and_overlays(&selection.overlays))
    }

    pub fn render(&self, composition: &Composition) -> Result<ManuallyDrop<Rendering>> {
        let rendering = self.accept(self.engine.render(composition))?;
        rendering.notes().iter().for_each(|note| console::note(note));
        Ok(ManuallyDrop::new(rendering))
    }

    /// A rendering for a report: the build's warnings are printed, and no rule is run.
    pub fn render_unchecked(&self, composition: &Composition) -> Result<ManuallyDrop<Rendering>> {
        let rendering = self.render(composition)?;
        self.report(rendering.warnings()).map(|()| rendering)
    }
}

impl From<Engine> for Workspace {
    fn from(engine: Engine) -> Self {
        Self { engine: ManuallyDrop::new(engine) }
    }
}

fn print_findings(findings: Vec<Finding>) -> Result<()> {
    console::diagnose(&report::findings(&findings));
    if findings.iter().any(Finding::is_error) { Err(Reported.into()) } else { Ok(()) }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.engine.remove_temporary_files();
    }
}
