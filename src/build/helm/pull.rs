//! Charts in Helm repositories and OCI registries: the copy under `sources`, or else the archive that helm pulls.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::chart::{CHART_FILE, Chart};
use super::program::{Helm, Program, option};
use super::values;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::provisos::ProvisoKind;
use crate::base::rule_name::RuleName;
use crate::base::source::{Sources, Span};
use crate::vfs::cache::Fetched;
use crate::vfs::loader::{Loader, not_fetched};
use crate::vfs::remote::{Mapping, NotFetched, Remote, invalid};
use crate::vfs::{Disk, Entry, FileSystem};

const ARCHIVE: &str = "chart.tgz";

/// A chart that a file names by its URL.
#[derive(Clone)]
pub struct RemoteChart {
    repository: String,
    /// Empty if `repository` is the chart's own address in a registry.
    name: String,
    version: String,
    /// The line that names it.
    pub span: Span,
    pub digest: String,
    /// The `KIND/NAME` by which `sources` may list its repository.
    pub label: String,
    pub is_plain_http: bool,
    /// Whether a pre-release may be chosen.
    pub is_devel: bool,
}

/// Where the files of a [`RemoteChart`] are.
pub(super) enum Found {
    Archive(Vec<u8>),
    /// A directory that the loader reads.
    Copy(Loader, PathBuf),
}

impl RemoteChart {
    pub fn at(repository: &str, name: &str, version: &str, span: Span) -> Self {
        let [repository, name, version] = [repository.trim_end_matches('/'), name, version].map(str::to_owned);
        let (digest, label) = Default::default();
        Self { repository, name, version, span, digest, label, is_plain_http: false, is_devel: false }
    }

    fn address(&self) -> String {
        format!("{}/{}", self.repository, self.name).trim_end_matches('/').to_owned()
    }

    /// The digest, or else the version or range.
    pub fn wanted(&self) -> &str {
        if self.digest.is_empty() { &self.version } else { &self.digest }
    }

    /// Equal for two that are the same chart in one run.
    pub fn identity(&self) -> String {
        format!("{} {} {} {}", self.address(), self.wanted(), self.label, self.is_devel)
    }

    fn is_pinned(&self) -> bool {
        let release = self.version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        let is_exact = release.split('.').map(|part| part.parse::<u64>().is_ok()).eq([true; 3]);
        !self.digest.is_empty() || (is_exact && !self.version.contains(' '))
    }

    pub fn open(&self, helm: Helm<'_>) -> Result<Chart> {
        let chart = match self.find(helm)? {
            Found::Archive(archive) => Chart::unpacked(&archive),
            Found::Copy(loader, path) => Chart::with_dependencies(Helm { loader: &loader, ..helm }, &path),
        };
        chart.map_err(|fault| fault.or_at(self.span))
    }

    pub(super) fn find(&self, helm: Helm<'_>) -> Result<Found> {
        let remote = self.remote(helm.program());
        let loader = helm.loader.without_view();
        if let Some(copy) = self.local_copy(&helm.options.sources, &loader) {
            let version = entry_of(&loader, &copy, "version");
            if version.trim_start_matches('v') != self.version.trim_start_matches('v') {
                let used = format!("{} {version}", loader.display_path(&copy));
                loader.sources().provisos.add(ProvisoKind::Revision, &remote.name, used.trim_end());
            }
            return Ok(Found::Copy(loader, copy));
        }
        let archive =
            loader.obtain(&remote, self.span, helm.if_missing()).and_then(|place| Disk.read(&place.join(ARCHIVE)));
        archive.map(Found::Archive).map_err(|error| match error {
            _ if NotFetched::is_cause_of(&error) => not_fetched(&remote.name, self.span),
            _ => Diagnostic::error(RuleName::Helm, self.span, format!("cannot fetch {}: {error}", remote.name)),
        })
    }

    /// `sources` may list the chart's own URL, or that of a repository whose charts lie in the directory.
    pub fn local_copy(&self, sources: &Mapping, loader: &Loader) -> Option<PathBuf> {
        let label = Some(self.label.as_str()).filter(|label| !label.is_empty());
        let of_repository = label.and_then(|label| sources.get(label)).or_else(|| sources.get(&self.repository));
        if let Some(own) = sources.get(&self.address()).or(of_repository.filter(|_| self.name.is_empty())) {
            return Some(own.to_owned());
        }
        let top = of_repository?;
        let places = [top.to_owned(), top.join(&self.name), top.join("charts").join(&self.name)];
        let resolved = places.into_iter().filter_map(|place| loader.resolve(&loader.working_directory(), &place).ok());
        resolved.map(|(place, _)| place).find(|place| entry_of(loader, place, "name") == self.name)
    }

    fn remote(&self, program: Program) -> Remote {
        let (own, detail) = (self.clone(), if self.is_devel && !self.is_pinned() { "devel" } else { "" });
        Remote::new("charts", [&self.address(), self.wanted(), detail], self.is_pinned(), move |directory| {
            own.pull_into(directory, &program)
        })
    }

    fn pull_into(&self, directory: &Path, helm: &Program) -> io::Result<Fetched> {
        let (pulled, kept) = (directory.join("pulled"), directory.join("kept"));
        fs::create_dir(&pulled).and_then(|()| fs::create_dir(&kept))?;
        let mut arguments = vec!["pull".into(), option("destination", &pulled)];
        if !self.version.is_empty() && self.digest.is_empty() {
            arguments.push(option("version", &self.version));
        }
        arguments.extend(self.is_plain_http.then(|| "--plain-http".into()));
        arguments.extend(self.is_devel.then(|| "--devel".into()));
        arguments.extend(self.operands(&directory.join("index"), helm)?);
        helm.run(&arguments)?.succeeded().map_err(|error| {
            let is_absent = error.to_string().contains("not found");
            if is_absent { io::Error::new(io::ErrorKind::NotFound, error) } else { error }
        })?;
        let archive = fs::read_dir(&pulled)?.flatten().next().ok_or_else(|| invalid("helm pulled nothing"))?.path();
        let chart = Chart::unpacked(&Disk.read(&archive)?).map_err(|fault| invalid(&fault.message))?;
        let description = chart.description(Path::new(""), &Sources::default());
        let version = description.get("version").ok_or_else(|| invalid("what helm pulled is no chart"))?;
        fs::rename(archive, kept.join(ARCHIVE))?;
        Ok(Fetched { directory: kept, revision: format!("{} ({})", version.text(), &chart.digest()[..12]) })
    }

    /// Helm uses a repository's login only under the name that `helm repo add` gave it. Its index goes to `index`.
    fn operands(&self, index: &Path, helm: &Program) -> io::Result<Vec<OsString>> {
        if self.repository.starts_with("oci://") {
            let digest = if self.digest.is_empty() { String::new() } else { format!("@{}", self.digest) };
            return Ok(vec!["--".into(), format!("{}{digest}", self.address()).into()]);
        }
        let Some(known_as) = self.added_name(helm) else {
            return Ok(vec![option("repo", &self.repository), "--".into(), self.name.as_str().into()]);
        };
        let cache = option("repository-cache", index);
        helm.run(&["repo".into(), "update".into(), cache.clone(), "--".into(), known_as.as_str().into()])?
            .succeeded()?;
        Ok(vec![cache, "--".into(), format!("{known_as}/{}", self.name).into()])
    }

    fn added_name(&self, helm: &Program) -> Option<String> {
        let added: Vec<serde_json::Value> =
            serde_json::from_str(&helm.ask(&["repo", "list", "--output=json"]).ok()?).ok()?;
        // A chart may name a dependency's repository so.
        let alias = self.repository.strip_prefix('@').or_else(|| self.repository.strip_prefix("alias:"));
        let is_ours = |one: &&serde_json::Value| {
            one["url"].as_str().is_some_and(|url| url.trim_end_matches('/') == self.repository)
                || one["name"].as_str() == alias
        };
        added.iter().find(is_ours)?["name"].as_str().map(str::to_owned)
    }
}

/// The text under `key` in the `Chart.yaml` of a directory.
fn entry_of(loader: &Loader, chart: &Path, key: &str) -> String {
    let is_directory = matches!(loader.entry(chart), Ok(Entry::Directory));
    let description = is_directory.then(|| values::read(&*loader.peek(&chart.join(CHART_FILE))?).ok()).flatten();
    description.map(|description| description.text_at(&[key]).to_owned()).unwrap_or_default()
}
