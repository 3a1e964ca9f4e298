//! What lives elsewhere: git repositories, single files over HTTP(S), and artifacts in OCI registries.
//!
//! `url` tells a repository from a file. `checkout`, `download` and `artifact` each give a [`Remote`], which knows how
//! to bring one. The loader decides whether that happens now, in `render fetch`, or not at all.

mod artifact;
mod checkout;
mod download;
mod errands;
mod mapping;
mod proxy;
mod registry;
mod url;

pub use artifact::{Artifact, ArtifactVersion};
pub use checkout::Revision;
pub use download::FILE_NAME;
pub use errands::Errands;
pub use mapping::{Mapping, normalised};
pub use url::{GitUrl, is_http, is_remote};

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use super::cache::{Fetched, Shelf};
use crate::base::credentials::{redact, redact_for};
use crate::base::digest::digest_of_parts;
use crate::base::go::versions;

/// Fills a new directory, and says which one in it to keep.
type Bring = dyn Fn(&Path) -> io::Result<Fetched> + Send + Sync;

/// Something that a file names, and that has to be fetched.
#[derive(Clone)]
pub struct Remote {
    /// As reports show it.
    pub name: String,
    pub shelf: Shelf,
    /// It may hold a login.
    address: String,
    bring: Arc<Bring>,
}

impl Remote {
    /// `version` is as the user wrote it, and `detail` is whatever else decides the contents.
    pub fn new(
        section: &'static str,
        [address, version, detail]: [&str; 3],
        is_pinned: bool,
        bring: impl Fn(&Path) -> io::Result<Fetched> + Send + Sync + 'static,
    ) -> Self {
        let name = format!("{} {version}", redact(address)).trim_end().to_owned();
        let shelf = Shelf { section, key: digest_of_parts([address, version, detail]), is_pinned };
        Self { name, shelf, address: address.to_owned(), bring: Arc::new(bring) }
    }

    pub fn bring_into(&self, directory: &Path) -> io::Result<Fetched> {
        (self.bring)(directory)
            .map_err(|error| io::Error::new(error.kind(), redact_for(&self.address, &error.to_string())))
    }

    fn bring_into_cache(&self) -> io::Result<Fetched> {
        let workplace = self.shelf.workplace()?;
        self.shelf.put(self.bring_into(workplace.path())?, &workplace)
    }
}

/// For an answer that no other try would mend.
pub fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

fn highest_in<'a>(range: &str, tags: impl Iterator<Item = &'a str>) -> io::Result<String> {
    let found = versions::highest(range, tags).map(str::to_owned);
    found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "it has no tag in that range"))
}

/// When a run asks the network. What is pinned comes from the cache under each of these.
#[derive(Clone, Debug, Default)]
pub enum Downloads {
    /// For all that floats, so that the output does not depend on the cache.
    #[default]
    Fresh,
    /// For what the cache lacks.
    IfMissing,
    Never,
    /// For `render fetch`: the builds only list what they need.
    Listed(Arc<Errands>),
}

/// The cause of an [`io::Error`] about something that the cache lacks, and that this run may not ask for.
#[derive(Debug)]
pub struct NotFetched;

impl NotFetched {
    pub fn is_cause_of(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }
}

impl fmt::Display for NotFetched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it is not in the cache")
    }
}

impl std::error::Error for NotFetched {}
