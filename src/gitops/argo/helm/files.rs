//! The files that a Helm source names: beside its chart, in another of the Application's sources, or at a URL.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Local;
use crate::base::diagnostic::Diagnostic;
use crate::base::go::glob::Dialect;
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Source;
use crate::gitops::argo::{Application, repository};
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Stop, Work, not_built};
use crate::kustomization::{glob, invalid};
use crate::vfs::loader::{Directory, IfMissing};
use crate::vfs::remote::is_http;
use crate::yaml::{Node, Spanned};

/// Reads the files of one source.
pub struct Files<'a> {
    application: &'a Application<'a>,
    pub work: &'a Work<'a>,
    pub source: &'a Node,
    local: Local<'a>,
    /// All that has been read so far.
    pub read: Vec<Arc<Source>>,
}

/// One file.
pub enum NamedFile {
    Read(Arc<Source>),
    /// Inside a chart that has to be pulled.
    InChart(Spanned),
}

impl NamedFile {
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read(own), Self::Read(other)) => own.start == other.start,
            (Self::InChart(own), Self::InChart(other)) => own.text() == other.text(),
            _ => false,
        }
    }
}

fn is_pattern(written: &Node) -> bool {
    written.text().contains(['*', '?', '[']) && !is_http(written.text())
}

impl<'a> Files<'a> {
    pub fn of(application: &'a Application<'a>, work: &'a Work<'a>, source: &'a Node, local: Local<'a>) -> Self {
        Self { application, work, source, local, read: vec![] }
    }

    pub fn are_optional(&self) -> bool {
        self.source.is_true_at(&["helm", "ignoreMissingValueFiles"])
    }

    /// Each counts once, at its first place. One that is named in full is left out of every pattern.
    pub fn values_files(&mut self) -> Attempt<Vec<NamedFile>> {
        let mut listed = vec![];
        for written in self.source.items_at(&["helm", "valueFiles"]) {
            match if is_pattern(written) { self.matching(written) } else { self.single(written).map(|file| vec![file]) }
            {
                Ok(files) => listed.extend(files.into_iter().map(|file| (file, is_pattern(written)))),
                Err(Stop::Fault(fault)) if fault.is(RuleName::MissingFile) && self.are_optional() => {}
                Err(stop) => return Err(stop),
            }
        }
        let counts = |at: usize| {
            let (file, is_matched) = &listed[at];
            let wins = |(other_at, (other, other_is_matched)): (usize, &(NamedFile, bool))| {
                file.is(other) && (other_is_matched, other_at) < (is_matched, at)
            };
            !listed.iter().enumerate().any(wins)
        };
        let verdicts: Vec<_> = (0..listed.len()).map(counts).collect();
        Ok(listed.into_iter().zip(verdicts).filter(|(_, counts)| *counts).map(|((file, _), _)| file).collect())
    }

    pub fn single(&mut self, written: &Node) -> Attempt<NamedFile> {
        let run = self.work.repositories.composer();
        if is_http(written.text()) && !self.application.resource.is_unknown(written) {
            if !run.options().uses_cache {
                return not_built("one of its values files is a URL");
            }
            let url = Spanned::new(written.text(), written.span);
            let (origin, bytes) = run.loader().fetch_url(&url, IfMissing::Leave)?;
            return Ok(NamedFile::Read(run.loader().sources().decode(origin, bytes)?));
        }
        let Some((tree, from, path)) = self.place_of(written)? else {
            let path = self.application.with_environment(self.source, written);
            return Ok(NamedFile::InChart(Spanned::new(path.text(), written.span)));
        };
        let found = tree.loader().resolve(&from, Path::new(&path));
        let (file, _) = found.map_err(|error| tree.loader().missing(&from, &path, written.span, &error))?;
        self.read_at(&tree, &file)
    }

    fn matching(&mut self, written: &Node) -> Attempt<Vec<NamedFile>> {
        let Some((tree, from, path)) = self.place_of(written)? else {
            return not_built("a pattern names values files inside a chart that has to be pulled");
        };
        let pattern = paths::display(&paths::clean(&from.path.join(path)), &tree.root);
        tree.depend_on_matches(&pattern);
        let pattern = glob(&pattern, Dialect::DoubleStar, written.span)?;
        let matches: Vec<PathBuf> =
            tree.files().iter().filter(|file| pattern.is_match(file)).map(|file| tree.root.join(file)).collect();
        if matches.is_empty() {
            let message = format!("\"{}\" matches no file", written.text());
            return Err(Diagnostic::error(RuleName::MissingFile, written.span, message).into());
        }
        matches
            .iter()
            .map(|file| self.single(&Node::string(self.spelling(written, &tree, file), written.span)))
            .collect()
    }

    /// How the source would name `file`, which `pattern` has matched.
    fn spelling(&self, pattern: &Node, tree: &SourceTree, file: &Path) -> String {
        let reference = reference_in(pattern).map(|(name, _)| format!("${name}")).unwrap_or_default();
        format!("{reference}/{}", paths::display(file, &tree.root).replace('$', "$$"))
    }

    fn read_at(&mut self, tree: &SourceTree, file: &Path) -> Attempt<NamedFile> {
        let source = tree.loader().source_at(file)?;
        self.read.push(source.clone());
        Ok(NamedFile::Read(source))
    }

    /// The source and the directory in which its path starts, and that path. `None` inside a chart that is pulled.
    fn place_of(&self, written: &Node) -> Attempt<Option<(SourceTree, Directory, String)>> {
        let (tree, from, path) = match (reference_in(written), self.local) {
            _ if self.application.resource.is_unknown(written) => {
                return not_built("the name of a values file is not known");
            }
            (Some((name, path)), _) => {
                let other = self.application.sources.iter().find(|other| other.text_at(&["ref"]) == name);
                let other = other.ok_or_else(|| invalid(written.span, format!("no source has `ref: {name}`")))?;
                let tree = repository(self.work, other, "targetRevision")?;
                (tree.clone(), tree.top(), path)
            }
            (None, Some((tree, _))) if written.text().starts_with('/') => (tree.clone(), tree.top(), written.text()),
            (None, Some((tree, directory))) => (tree.clone(), directory.clone(), written.text()),
            (None, None) => return Ok(None),
        };
        let path =
            self.application.with_environment(self.source, &Node::string(path.trim_start_matches('/'), written.span));
        Ok(Some((tree, from, path.text().to_owned())))
    }
}

/// `$NAME/` starts a path in the source with that `ref`.
fn reference_in(written: &Node) -> Option<(&str, &str)> {
    written.text().strip_prefix('$')?.split_once('/').filter(|(name, _)| !name.contains("ARGOCD_"))
}
