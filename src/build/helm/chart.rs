//! A chart's files, read through the loader. Helm gets a copy of them, since it would follow any link.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::schemas::Schemas;
use super::values;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::digest_of_parts;
use crate::base::limits;
use crate::base::made::MadeText;
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Source, Sources, Span};
use crate::vfs::Entry;
use crate::vfs::loader::{Directory, Loader};
use crate::vfs::unpack::{self, Allowance};
use crate::vfs::walk::{Visit, Walk};
use crate::yaml::{Node, emit};

pub const CHART_FILE: &str = "Chart.yaml";
pub const VALUES_FILE: &str = "values.yaml";
/// Charts and links that nest more deeply than this do so in a circle.
const DEEPEST: usize = 10;

/// One file of a chart.
#[derive(Clone)]
pub(super) struct File {
    pub bytes: Arc<[u8]>,
    /// Where the user can edit it.
    written_at: Option<PathBuf>,
    /// The subchart's archive, if it came out of one.
    archive: Option<Arc<(PathBuf, Arc<[u8]>)>>,
}

/// A chart with its subcharts. Its errors have no line, which the caller knows.
#[derive(Clone)]
pub struct Chart {
    /// By their paths in the chart, with each packed subchart unpacked.
    files: BTreeMap<PathBuf, File>,
    allowance: Allowance,
    /// What has taken the place of its `values.yaml`.
    other_defaults: Option<Node>,
    digest: OnceLock<String>,
    /// For whoever knows the controllers. Many releases share a chart, and all its text has to be searched.
    pub may_lead_to_builds: OnceLock<bool>,
    pub(super) schemas: OnceLock<Arc<Schemas>>,
}

pub(super) fn too_large(error: &io::Error) -> Diagnostic {
    limits::exceeded(Span::NONE, error.to_string())
}

impl Chart {
    fn empty() -> Self {
        let (files, digest, may_lead_to_builds, schemas) = Default::default();
        Self { files, allowance: Allowance::FOR_A_CHART, other_defaults: None, digest, may_lead_to_builds, schemas }
    }

    /// A directory or a packaged chart, with only the subcharts that it brings along.
    pub fn read(loader: &Loader, path: &Path) -> Result<Self> {
        let mut chart = Self::empty();
        chart.add(loader, path, Path::new(""), 0).map(|()| chart)
    }

    pub(super) fn unpacked(archive: &[u8]) -> Result<Self> {
        let mut chart = Self::empty();
        chart.add_archive(archive, Path::new(""), None, 0).map(|()| chart)
    }

    /// Adds the chart at `path` at `place` in this one. `depth` counts the links and charts that led there.
    pub(super) fn add(&mut self, loader: &Loader, path: &Path, place: &Path, depth: usize) -> Result<()> {
        ensure_shallow(depth)?;
        if matches!(loader.entry(path), Ok(Entry::File(_))) {
            let archive = loader.bytes_at(path).map_err(|error| loader.missing_path(path, Span::NONE, &error))?;
            return self.add_archive(&archive, place, None, depth);
        }
        let (mut walk, ignored) =
            (Walk::new(loader, path), if depth == 0 { ignored_folders(loader, path) } else { vec![] });
        while let Some(visit) = walk.next() {
            match visit {
                Visit::Enter(folder) if ignored.contains(&folder) => {
                    walk.skip_directory();
                    loader.depend_on_tree(&Directory::local(path.to_owned()), &folder);
                }
                Visit::File(found) | Visit::Link(found) => {
                    let inside = found.strip_prefix(path).unwrap_or(&found);
                    let unreadable = |error| loader.missing_path(&found, Span::NONE, &error);
                    match loader.resolve(&Directory::local(path.to_owned()), inside).map_err(unreadable)? {
                        (linked, Entry::Directory) => self.add(loader, &linked, &place.join(inside), depth + 1)?,
                        (file, _) => {
                            let bytes = loader.bytes_at(&file).map_err(unreadable)?;
                            self.allowance.spend(bytes.len() as u64).map_err(|error| too_large(&error))?;
                            let file =
                                File { bytes: bytes.into(), written_at: Some(loader.real_path(&file)), archive: None };
                            self.add_file(place.join(inside), file, depth)?;
                        }
                    }
                }
                Visit::Enter(_) => self.allowance.spend(0).map_err(|error| too_large(&error))?,
                Visit::Unreadable(_, fault) | Visit::AbsentSubmodule(_, fault) => return Err(fault),
                _ => {}
            }
        }
        Ok(())
    }

    /// An archive has the chart in a folder of any name.
    pub(super) fn add_archive(
        &mut self,
        packed: &[u8],
        place: &Path,
        archive: Option<Arc<(PathBuf, Arc<[u8]>)>>,
        depth: usize,
    ) -> Result<()> {
        ensure_shallow(depth)?;
        let mut found = vec![];
        let read = unpack::each_file(packed, &mut self.allowance, |path, bytes| {
            found.extend(path.iter().nth(1).map(|_| (place.join(path.iter().skip(1).collect::<PathBuf>()), bytes)));
            Ok(())
        });
        read.map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => too_large(&error),
            _ => Diagnostic::error(RuleName::Helm, Span::NONE, format!("cannot unpack a chart: {error}")),
        })?;
        found.into_iter().try_for_each(|(path, bytes)| {
            self.add_file(path, File { bytes: bytes.into(), written_at: None, archive: archive.clone() }, depth)
        })
    }

    fn add_file(&mut self, path: PathBuf, file: File, depth: usize) -> Result<()> {
        let is_in_charts = path.parent().is_some_and(|parent| parent.ends_with("charts"));
        if is_in_charts && path.extension() == Some(OsStr::new("tgz")) {
            let archive = file.archive.unwrap_or_else(|| Arc::new((path.clone(), file.bytes.clone())));
            return self.add_archive(&file.bytes, &path.with_extension("unpacked"), Some(archive), depth + 1);
        }
        self.files.insert(path, file);
        Ok(())
    }

    /// The same chart with these in the place of its `values.yaml`.
    pub fn with_defaults(&self, values: Node) -> Self {
        let mut chart = Self { files: self.files.clone(), schemas: self.schemas.clone(), ..Self::empty() };
        let file = File { bytes: emit::to_string(&values).into_bytes().into(), written_at: None, archive: None };
        chart.files.insert(VALUES_FILE.into(), file);
        Self { other_defaults: Some(values), ..chart }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        self.files.iter().map(|(path, file)| (path.as_path(), &*file.bytes))
    }

    pub(super) fn file(&self, path: &Path) -> Option<&[u8]> {
        self.files.get(path).map(|file| &*file.bytes)
    }

    /// The texts that helm runs, those of subcharts too.
    pub fn templates(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.texts().filter(|(path, _)| path.iter().any(|name| name == "templates"))
    }

    pub fn texts(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.files().filter_map(|(path, bytes)| Some((path, str::from_utf8(bytes).ok()?)))
    }

    /// Whether the user can edit it, where it might have been pulled or packed.
    pub fn is_editable(&self) -> bool {
        self.files.get(Path::new(CHART_FILE)).is_some_and(|file| file.written_at.is_some())
    }

    /// One of its files as a text with lines, if the user can edit it.
    pub(super) fn source(&self, path: &Path, sources: &Sources) -> Option<Arc<Source>> {
        let file = self.files.get(path)?;
        sources.decode(Origin::File(file.written_at.clone()?), &file.bytes[..]).ok()
    }

    /// Any of its files as a text. Where the user has no such file, its lines point to `holder`.
    pub fn text_of(&self, path: &Path, sources: &Sources, holder: Span) -> Option<Result<Arc<Source>>> {
        let file = self.files.get(path)?;
        let elsewhere = || Origin::Made(MadeText { holder, sections: Arc::default() });
        Some(sources.decode(file.written_at.clone().map_or_else(elsewhere, Origin::File), &file.bytes[..]))
    }

    /// The same, read as values.
    pub fn document(&self, path: &Path, sources: &Sources, holder: Span) -> Option<Result<Node>> {
        Some(self.text_of(path, sources, holder)?.and_then(|source| values::read(&source)))
    }

    /// The `Chart.yaml` of the chart at `place` in this one. It is null if that cannot be read.
    pub fn description(&self, place: &Path, sources: &Sources) -> Node {
        let read = self.document(&place.join(CHART_FILE), sources, Span::NONE);
        read.and_then(Result::ok).unwrap_or_else(|| Node::null(Span::NONE))
    }

    /// Its own values, if the user can edit them.
    pub(super) fn editable_defaults(&self, sources: &Sources) -> Option<Node> {
        let own = || values::read(&*self.source(VALUES_FILE.as_ref(), sources)?).ok();
        self.other_defaults.clone().or_else(own)
    }

    /// The places of the charts directly below the one at `place`.
    pub(super) fn subcharts(&self, place: &Path) -> Vec<PathBuf> {
        let folder = place.join("charts");
        let below =
            self.files.range(folder.clone()..).map(|(path, _)| path).take_while(|path| path.starts_with(&folder));
        let is_description = |path: &&PathBuf| path.ends_with(CHART_FILE) && path.ancestors().nth(2) == Some(&folder);
        below.filter(is_description).filter_map(|path| path.parent().map(Path::to_owned)).collect()
    }

    /// Equal for equal charts, whichever revision they are from.
    pub fn digest(&self) -> &str {
        let parts = || self.files().flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes]);
        self.digest.get_or_init(|| digest_of_parts(parts()))
    }

    /// Writes it into `directory`, with `edits` in the place of those files. Subcharts stay packed unless one of
    /// them is edited, since `.helmignore` would reach into them.
    pub fn write_to(&self, directory: &Path, edits: &BTreeMap<PathBuf, Vec<u8>>) -> io::Result<()> {
        let stays_packed = edits.keys().all(|path| self.files.get(path).is_none_or(|file| file.archive.is_none()));
        let mut written = BTreeMap::new();
        for (path, file) in &self.files {
            match file.archive.as_deref().filter(|_| stays_packed) {
                Some((archive, bytes)) => written.insert(archive, &**bytes),
                None => written.insert(path, edits.get(path).map_or(&*file.bytes, Vec::as_slice)),
            };
        }
        written.into_iter().try_for_each(|(path, bytes)| unpack::write_file(&directory.join(path), bytes))
    }
}

/// Those at the chart's top that `.helmignore` names in full. They may be far larger than the chart, which can be a
/// whole repository. Helm applies all the other patterns to its copy.
fn ignored_folders(loader: &Loader, chart: &Path) -> Vec<PathBuf> {
    let Some(file) = loader.peek(&chart.join(".helmignore")).filter(|file| !file.text.contains('!')) else {
        return vec![];
    };
    let names = file.text.lines().map(|line| line.trim().trim_matches('/'));
    names
        .filter(|name| !name.is_empty() && !name.contains(['/', '#']) && *name != ".")
        .map(|name| chart.join(name))
        .collect()
}

fn ensure_shallow(depth: usize) -> Result<()> {
    if depth <= DEEPEST {
        return Ok(());
    }
    Err(limits::exceeded(
        Span::NONE,
        format!("the chart's links or dependencies nest past the limit of {DEEPEST} levels"),
    ))
}
