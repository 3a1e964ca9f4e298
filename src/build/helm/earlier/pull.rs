//! Pulls a chart, once in a run. One whose version is pinned is kept for later runs too.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::program::{Helm, option};
use crate::base::credentials;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::digest_of_parts;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::vfs::cache::Pulled;
use crate::vfs::loader::Loader;

/// A chart in a Helm repository or an OCI registry.
pub struct RemoteChart {
    repository: String,
    /// Empty if `repository` is the chart's own address in a registry.
    name: String,
    version: String,
    pub digest: String,
    pub is_plain_http: bool,
    /// Whether a pre-release may be chosen.
    pub is_devel: bool,
}

impl RemoteChart {
    pub fn at(repository: &str, name: &str, version: &str) -> Self {
        let [repository, name, version] = [repository.trim_end_matches('/'), name, version].map(str::to_owned);
        Self { repository, name, version, digest: String::new(), is_plain_http: false, is_devel: false }
    }

    fn is_pinned(&self) -> bool {
        let release = self.version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        let is_exact = release.split('.').map(|part| part.parse::<u64>().is_ok()).eq([true; 3]);
        !self.digest.is_empty() || (is_exact && !self.version.contains(' '))
    }

    /// The directory of the unpacked chart.
    pub fn pull(&self, loader: &Loader, helm: Helm<'_>) -> Result<Arc<str>> {
        // The two switches say how to look for a chart, and do not change what a pinned one holds.
        let identity = &[&self.repository, &self.name, &self.version, &self.digest].map(String::as_str);
        let chart = Pulled { section: "charts", identity, is_pinned: self.is_pinned() };
        let key = format!("pull {} {} {}", digest_of_parts(identity), self.is_plain_http, self.is_devel);
        let pulled = loader.ask_once(key, || {
            match loader.scratch().and_then(|scratch| chart.directory(&scratch, |fresh| self.unpack_into(fresh, helm)))
            {
                Ok(path) => Ok(path.to_string_lossy().into()),
                Err(error) => Err(credentials::redact_for(&self.repository, &error.to_string())),
            }
        });
        pulled.map_err(|said| Diagnostic::error(RuleName::Helm, Span::NONE, said))
    }

    /// Gives the directory of the chart, which is in `directory`.
    pub fn unpack_into(&self, directory: &Path, helm: Helm<'_>) -> io::Result<PathBuf> {
        let mut arguments = vec!["pull".into(), "--untar".into(), option("untardir", directory)];
        if !self.version.is_empty() && self.digest.is_empty() {
            arguments.push(option("version", &self.version));
        }
        arguments.extend(self.is_plain_http.then(|| "--plain-http".into()));
        arguments.extend(self.is_devel.then(|| "--devel".into()));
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
        helm.run(&arguments)?.succeeded()?;
        let mut unpacked = fs::read_dir(directory)?.flatten().map(|entry| entry.path());
        unpacked
            .find(|path| path.join("Chart.yaml").is_file())
            .ok_or_else(|| io::Error::other("what helm pulled is no chart"))
    }
}
