//! Fetches the files of an OCI artifact, such as `flux push artifact` makes.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};
use ureq::http::header;

use super::download::body_of;
use super::registry::Registry;
use super::{Remote, highest_in, invalid};
use crate::base::digest::hex;
use crate::base::go::regex;
use crate::vfs::cache::Fetched;
use crate::vfs::unpack::{self, Allowance};

const MANIFESTS: &str =
    "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json";
const CHART: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const MOST_PAGES_OF_TAGS: usize = 1000;

/// One layer of an artifact in a registry.
pub struct Artifact {
    pub url: String,
    pub version: ArtifactVersion,
    /// That of the layer. If it is empty, the first one is taken.
    pub media_type: String,
    pub is_plain_http: bool,
    /// Whether the folder around a packaged chart is taken off, as Argo CD does.
    pub unwraps_chart: bool,
}

/// Which of a repository's artifacts is meant.
pub enum ArtifactVersion {
    /// A tag or a digest.
    Named(String),
    /// The highest version in the range, among the tags that match the pattern.
    Highest { range: String, pattern: String },
}

impl ArtifactVersion {
    pub fn written(&self) -> &str {
        let (Self::Named(text) | Self::Highest { range: text, .. }) = self;
        text
    }
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex(&Sha256::digest(bytes)))
}

impl Remote {
    /// `helm_logins` gives the file in which helm keeps them.
    pub fn artifact(artifact: Artifact, helm_logins: impl Fn() -> Option<PathBuf> + Send + Sync + 'static) -> Self {
        let version = artifact.version.written().to_owned();
        let pattern = if let ArtifactVersion::Highest { pattern, .. } = &artifact.version { pattern } else { "" };
        let (url, detail) =
            (artifact.url.clone(), format!("{} {} {pattern}", artifact.media_type, artifact.unwraps_chart));
        Self::new("artifacts", [&url, &version, &detail], version.starts_with("sha256:"), move |directory| {
            artifact.unpack_into(directory, Registry::at(&artifact.url, artifact.is_plain_http, &helm_logins)?)
        })
    }
}

impl Artifact {
    fn unpack_into(&self, directory: &Path, mut registry: Registry<'_>) -> io::Result<Fetched> {
        let name = match &self.version {
            ArtifactVersion::Named(name) => name.clone(),
            ArtifactVersion::Highest { range, pattern } => highest_tag(&mut registry, range, pattern)?,
        };
        let manifest = verified(&mut registry, "manifests", &name)?;
        let listed: Value = serde_json::from_slice(&manifest).map_err(invalid)?;
        let is_wanted = |layer: &&Value| self.media_type.is_empty() || layer["mediaType"] == *self.media_type;
        let layer = listed["layers"].as_array().and_then(|layers| layers.iter().find(is_wanted));
        let layer = layer.ok_or_else(|| invalid("it has no such layer"))?;
        let packed = verified(&mut registry, "blobs", layer["digest"].as_str().unwrap_or_default())?;
        let outer_folders = usize::from(self.unwraps_chart && layer["mediaType"] == CHART);
        let mut allowance = Allowance::FOR_A_SOURCE;
        unpack::each_file(&packed, &mut allowance, |path, bytes| {
            // With one of these, git would take the directory for a repository and read its settings.
            let is_of_git = path.iter().any(crate::vfs::boundary::is_git_directory);
            let inside: PathBuf = path.iter().skip(outer_folders).collect();
            if is_of_git { Ok(()) } else { unpack::write_file(&directory.join(inside), &bytes) }
        })?;
        Ok(Fetched { directory: directory.to_owned(), revision: format!("{name}@{}", digest_of(&manifest)) })
    }
}

/// What is asked for by its digest must have it.
fn verified(registry: &mut Registry<'_>, collection: &str, name: &str) -> io::Result<Vec<u8>> {
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-:".contains(letter)) {
        return Err(invalid(format!("\"{name}\" is no tag or digest")));
    }
    let bytes = body_of(registry.get(&format!("{collection}/{name}"), MANIFESTS)?)?;
    if name.starts_with("sha256:") && digest_of(&bytes) != name {
        return Err(invalid(format!("what the registry sent is not {name}")));
    }
    Ok(bytes)
}

fn highest_tag(registry: &mut Registry<'_>, range: &str, pattern: &str) -> io::Result<String> {
    let pattern = regex::compile(pattern).map_err(invalid)?;
    let (mut tags, mut query) = (vec![], String::new());
    for _ in 0..MOST_PAGES_OF_TAGS {
        let answer = registry.get(&format!("tags/list{query}"), "application/json")?;
        let link = answer.headers().get(header::LINK).and_then(|link| link.to_str().ok());
        let next = link.and_then(|link| Some(link[link.find('?')?..].split_once('>')?.0.to_owned()));
        let page: Value = serde_json::from_slice(&body_of(answer)?).map_err(invalid)?;
        tags.extend(page["tags"].as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
        let Some(next) = next else { break };
        query = next;
    }
    highest_in(range, tags.iter().map(String::as_str).filter(|tag| pattern.is_match(tag)))
}
