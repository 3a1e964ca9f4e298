//! Pulls a chart, once in a run. One whose version is pinned is kept for later runs too.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::{digest, helm};
use crate::base::{credentials, paths};
use crate::build::generate::helm::option;
use crate::build::options::HelmOptions;
use crate::vfs::loader::Loader;

#[derive(Debug)]
pub struct Remote {
    repository: String,
    /// Empty if `repository` is the chart's own address in a registry.
    name: String,
    version: String,
    pub digest: String,
    pub is_plain_http: bool,
}

impl Remote {
    pub fn at(repository: &str, name: &str, version: &str) -> Self {
        let [repository, name, version] = [repository.trim_end_matches('/'), name, version].map(str::to_owned);
        Self { repository, name, version, digest: String::new(), is_plain_http: false }
    }

    fn is_pinned(&self) -> bool {
        let release = self.version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        let is_exact = release.split('.').map(|part| part.parse::<u64>().is_ok()).eq([true; 3]);
        !self.digest.is_empty() || (is_exact && !self.version.contains(' '))
    }

    /// The directory of the unpacked chart.
    pub fn pull(&self, loader: &Loader, options: &HelmOptions) -> Result<Arc<str>, String> {
        let key = digest(format!("{self:?}"));
        loader.ask_once(format!("pull {key}"), || {
            let pulled = self.cached_or_fresh(&key, loader, options);
            pulled
                .map(|path| path.to_string_lossy().into())
                .map_err(|error| credentials::redact_for(&self.repository, &error.to_string()))
        })
    }

    fn cached_or_fresh(&self, key: &str, loader: &Loader, options: &HelmOptions) -> io::Result<PathBuf> {
        if let Some(cache) = paths::cache().filter(|_| self.is_pinned()).map(|cache| cache.join("charts")) {
            let cached = cache.join(key);
            if cached.is_dir() {
                return Ok(cached);
            }
            // A cache that cannot be written to only makes the next run slower.
            if let Ok(fresh) = fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache)) {
                // The rename publishes a whole chart. It fails if another run has just done the same.
                let published = fs::rename(self.unpack_into(fresh.path(), options)?, &cached);
                return if cached.is_dir() { Ok(cached) } else { published.map(|()| cached) };
            }
        }
        self.unpack_into(&tempfile::tempdir_in(loader.scratch()?)?.keep(), options)
    }

    fn unpack_into(&self, directory: &Path, options: &HelmOptions) -> io::Result<PathBuf> {
        let mut arguments = vec!["pull".into(), "--untar".into(), option("untardir", directory)];
        if !self.version.is_empty() && self.digest.is_empty() {
            arguments.push(option("version", &self.version));
        }
        arguments.extend(self.is_plain_http.then(|| "--plain-http".into()));
        let mut address = self.name.clone();
        if self.repository.starts_with("oci://") {
            address = format!("{}/{address}", self.repository).trim_end_matches('/').to_owned();
            if !self.digest.is_empty() {
                address = format!("{address}@{}", self.digest);
            }
        } else {
            arguments.push(option("repo", &self.repository));
        }
        arguments.extend(["--".into(), address.into()]);
        helm(options, arguments)?;
        let mut unpacked = fs::read_dir(directory)?.flatten().map(|entry| entry.path());
        unpacked
            .find(|path| path.join("Chart.yaml").is_file())
            .ok_or_else(|| io::Error::other("what helm pulled is no chart"))
    }
}
