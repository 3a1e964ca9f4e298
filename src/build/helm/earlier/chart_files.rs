//! A chart's files, read through the loader. Helm gets a copy of them, since it would follow any link.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::digest_of_parts;
use crate::base::limits::{self, CHART_BYTES, CHART_ENTRIES};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::vfs::Entry;
use crate::vfs::loader::{Directory, Loader};
use crate::vfs::walk::{Visit, Walk};

/// Charts and links that nest more deeply than this do so in a circle.
const DEEPEST: usize = 10;

/// Its errors have no line, which the caller knows.
#[derive(Default)]
pub struct ChartFiles {
    /// Each with its path in the chart.
    files: Vec<(PathBuf, Vec<u8>)>,
    entries: usize,
    bytes: usize,
}

impl ChartFiles {
    /// Adds what is in `directory` at `place` in the chart. `depth` counts the links and charts that led there.
    pub fn add(&mut self, loader: &Loader, directory: &Path, place: &Path, depth: usize) -> Result<()> {
        if depth > DEEPEST {
            let message = format!("the chart's links or dependencies nest past the limit of {DEEPEST} levels");
            return Err(limits::exceeded(Span::NONE, message));
        }
        for visit in Walk::new(loader, directory) {
            self.entries += 1;
            if self.entries > CHART_ENTRIES || self.bytes as u64 > CHART_BYTES {
                let message =
                    format!("the chart is past the limit of {CHART_ENTRIES} files or {} MiB", CHART_BYTES >> 20);
                return Err(limits::exceeded(Span::NONE, message));
            }
            match visit {
                Visit::File(path) | Visit::Link(path) => {
                    let inside = path.strip_prefix(directory).unwrap_or(&path);
                    let unreadable = |error| loader.missing_path(&path, Span::NONE, &error);
                    match loader.resolve(&Directory::local(directory.to_owned()), inside).map_err(unreadable)? {
                        (linked, Entry::Directory) => self.add(loader, &linked, &place.join(inside), depth + 1)?,
                        (file, _) => {
                            let bytes = loader.bytes_at(&file).map_err(unreadable)?;
                            self.bytes += bytes.len();
                            self.files.push((place.join(inside), bytes));
                        }
                    }
                }
                Visit::Unreadable(_, fault) | Visit::AbsentSubmodule(_, fault) => return Err(fault),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether it has this file, or one in this directory.
    pub fn holds(&self, place: &Path) -> bool {
        self.files.iter().any(|(path, _)| path.starts_with(place))
    }

    /// The directory of the copy. Equal charts get the same one, whichever revision they are from.
    pub fn copy(&self, loader: &Loader) -> Result<Arc<str>> {
        let parts = self.files.iter().flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes]);
        let key = digest_of_parts(parts);
        let write = || {
            let copy = loader.scratch()?.join(format!("chart-{key}"));
            for (path, bytes) in &self.files {
                let file = copy.join(path);
                fs::create_dir_all(file.parent().unwrap_or(&copy)).and_then(|()| fs::write(&file, bytes))?;
            }
            Ok(copy.to_string_lossy().into())
        };
        let copied = loader.ask_once(format!("copy {key}"), || write().map_err(|error: io::Error| error.to_string()));
        copied.map_err(|cause| Diagnostic::error(RuleName::Helm, Span::NONE, format!("cannot copy the chart: {cause}")))
    }
}
