//! The one place that decides whether something remote comes from the network, from the cache, or not at all.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Directory, Loader, unreadable};
use crate::base::diagnostic::{Diagnostic, Lack, Result, Symptom};
use crate::base::memo::{Memo, Once};
use crate::base::provisos::ProvisoKind;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::vfs::boundary::Private;
use crate::vfs::cache::Fetched;
use crate::vfs::remote::{Downloads, FILE_NAME, GitUrl, NotFetched, Remote, Revision};
use crate::vfs::{Disk, Entry, FileSystem};

/// What one run has had from elsewhere.
#[derive(Default)]
pub struct Fetching {
    downloads: Downloads,
    /// A run stays with the revision that it first saw, whatever `render fetch` brings meanwhile.
    from_cache: Memo<String, Fetched>,
    directories: Memo<PathBuf, ()>,
    brought: Once<String, std::result::Result<PathBuf, Arc<io::Error>>>,
}

/// Whether a command other than `render fetch` downloads something that the cache lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Download,
    Leave,
}

impl Fetching {
    pub fn under(downloads: Downloads) -> Self {
        Self { downloads, ..Self::default() }
    }

    /// Whether this is one of the directories that the run has obtained.
    pub fn holds(&self, directory: &Path) -> bool {
        self.directories.get(&directory.to_owned()).is_some()
    }
}

impl Loader {
    /// The directory that holds `remote`, which is named at `span`. The error's cause may be [`NotFetched`].
    pub fn obtain(&self, remote: &Remote, span: Span, if_missing: IfMissing) -> io::Result<PathBuf> {
        let downloads = &self.store.fetching.downloads;
        if let Downloads::Listed(errands) = downloads {
            errands.ask(remote, span)?;
        }
        let may_download =
            if_missing == IfMissing::Download && matches!(downloads, Downloads::Fresh | Downloads::IfMissing);
        let must_be_fresh = may_download && !remote.shelf.is_pinned && matches!(downloads, Downloads::Fresh);
        let directory = match if must_be_fresh { None } else { self.cached(remote) } {
            Some(directory) => directory,
            None if may_download => self.bring_once(remote)?,
            None => {
                self.sources().provisos.add(ProvisoKind::Missing, &remote.name, "");
                return Err(io::Error::other(NotFetched));
            }
        };
        let admit = || {
            self.admit(&directory);
            Ok::<_, io::Error>(())
        };
        self.store.fetching.directories.get_or_make(directory.clone(), admit)?;
        Ok(directory)
    }

    fn cached(&self, remote: &Remote) -> Option<PathBuf> {
        let look = || remote.shelf.get().ok_or(());
        let found = self.store.fetching.from_cache.get_or_make(remote.shelf.key.clone(), look).ok()?;
        if !remote.shelf.is_pinned {
            self.sources().provisos.add(ProvisoKind::Revision, &remote.name, &found.revision);
        }
        Some(found.directory)
    }

    /// What is pinned is kept for later runs, if the cache can be written to.
    fn bring_once(&self, remote: &Remote) -> io::Result<PathBuf> {
        let bring = || match remote.shelf.is_pinned.then(|| remote.shelf.workplace()) {
            Some(Ok(workplace)) => remote.shelf.put(remote.bring_into(workplace.path())?, &workplace),
            _ => remote.bring_into(&tempfile::tempdir_in(self.scratch()?)?.keep()),
        };
        let once = || bring().map(|fetched| fetched.directory).map_err(Arc::new);
        let brought = self.store.fetching.brought.get_or_make(remote.shelf.key.clone(), once);
        brought.map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }

    /// For one of many small things, which only `render fetch` downloads, and which no report lists.
    pub fn obtain_quietly(&self, remote: &Remote, span: Span) -> Option<PathBuf> {
        if let Downloads::Listed(errands) = &self.store.fetching.downloads {
            errands.ask(remote, span).ok()?;
        }
        remote.shelf.get().map(|found| found.directory)
    }

    /// Whether the builds only list what they need, for `render fetch`.
    pub fn is_listing(&self) -> bool {
        matches!(self.store.fetching.downloads, Downloads::Listed(_))
    }

    pub fn download(&self, url: &str, span: Span, if_missing: IfMissing) -> io::Result<Vec<u8>> {
        Disk.read(&self.obtain(&Remote::file(url), span, if_missing)?.join(FILE_NAME))
    }

    /// Whether the URL is known to be a repository, so that it need not be tried as a file.
    pub(super) fn has_cached(&self, url: &GitUrl) -> bool {
        let shelf = Remote::checkout(url, Revision::Named, false).shelf;
        (shelf.is_pinned || !matches!(self.store.fetching.downloads, Downloads::Fresh)) && shelf.get().is_some()
    }

    /// `url` was tried as a file, and is none.
    pub(super) fn withdraw_file(&self, url: &str) {
        let remote = Remote::file(url);
        self.sources().provisos.withdraw(&remote.name);
        if let Downloads::Listed(errands) = &self.store.fetching.downloads {
            errands.withdraw(&remote);
        }
    }

    pub fn checkout(&self, url: &GitUrl, span: Span) -> Result<Directory> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Diagnostic::error(RuleName::Remote, span, format!("cannot fetch {}: {cause}", url.repository))
                .with_symptom(Symptom::FailedDownload)
        };
        let on_this_machine = if span == Span::NONE { None } else { url.repository.strip_prefix("file://") };
        if on_this_machine.is_some_and(|path| !self.may_clone(Path::new(path))) {
            return Err(unreadable(&url.repository, span, &Private::Outside.into()));
        }
        // Several at once would ask over each other.
        let remote = Remote::checkout(url, Revision::Named, !self.is_listing());
        let checkout = self.obtain(&remote, span, IfMissing::Download).map_err(|error| {
            if NotFetched::is_cause_of(&error) { not_fetched(&remote.name, span) } else { refuse(&error) }
        })?;
        self.sources().name_remote(checkout.clone(), &url.repository, &url.reference);
        let top = Directory { path: checkout.clone(), checkout: Some(checkout.into()) };
        match self.resolve(&top, Path::new(&url.path)) {
            Ok((path, Entry::Directory)) if path.starts_with(&top.path) => Ok(Directory { path, ..top }),
            _ => Err(refuse(&format!("it has no directory \"{}\"", url.path))),
        }
    }
}

/// A review counts a build that stops at this, where another command fails.
pub fn not_fetched(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(RuleName::Remote, span, format!("{name} is not in the cache")).lacking(Lack::Download)
}
