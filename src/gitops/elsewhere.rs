//! Sources in other repositories and in registries. A report follows those that `render fetch` has brought.

use std::path::PathBuf;

use super::editing::text_at;
use super::work::{Attempt, not_built};
use crate::base::diagnostic::Lack;
use crate::base::go::versions;
use crate::build::compose::Composer;
use crate::build::helm::Program;
use crate::resource::Resource;
use crate::vfs::loader::IfMissing;
use crate::vfs::remote::{Artifact, ArtifactVersion, GitUrl, Remote, Revision};
use crate::yaml::Spanned;

/// What the cache has of a source.
pub enum Elsewhere {
    At(PathBuf),
    NotFetched(String),
    /// It is of a kind that cannot be fetched, or this run does not use the cache.
    OutOfReach,
}

impl Elsewhere {
    /// `why` says that the source is not on this machine in any other way.
    pub fn or_say(self, why: String) -> Attempt<PathBuf> {
        match self {
            Self::At(directory) => Ok(directory),
            Self::NotFetched(name) => not_built(format!("{why}: {} to get {name}", Lack::Download.remedy())),
            Self::OutOfReach => not_built(why),
        }
    }
}

/// For a GitRepository or an OCIRepository.
pub fn of_flux(run: &Composer, source: &Resource) -> Elsewhere {
    let spec = source.body().get("spec").unwrap_or(source.body());
    let url = text_at(spec, &["url"]);
    let first_of = |keys: &[&'static str]| {
        keys.iter().map(|key| (*key, spec.text_at(&["ref", key]))).find(|(_, given)| !given.is_empty())
    };
    match source.id().kind.as_str() {
        "GitRepository" => {
            let (key, reference) =
                first_of(&["commit", "name", "semver", "tag", "branch"]).unwrap_or(("branch", "master"));
            let revision = if key == "semver" { Revision::Range } else { Revision::Named };
            checkout(run, &url, (reference, revision), spec.is_true_at(&["recurseSubmodules"]))
        }
        "OCIRepository" => {
            let version = match first_of(&["digest", "semver", "tag"]).unwrap_or(("tag", "latest")) {
                ("semver", range) => ArtifactVersion::Highest {
                    range: range.into(),
                    pattern: spec.text_at(&["ref", "semverFilter"]).into(),
                },
                (_, name) => ArtifactVersion::Named(name.into()),
            };
            let (media_type, is_plain_http) =
                (spec.text_at(&["layerSelector", "mediaType"]).into(), spec.is_true_at(&["insecure"]));
            artifact(
                run,
                &url,
                Artifact { url: url.text().into(), version, media_type, is_plain_http, unwraps_chart: false },
            )
        }
        _ => Elsewhere::OutOfReach,
    }
}

/// For the `repoURL` of a source or a generator.
pub fn of_argo(run: &Composer, url: &Spanned, revision: &str) -> Elsewhere {
    let is_range = versions::is_range(revision);
    if url.text().contains(['{', '$']) || revision.contains(['{', '$']) {
        return Elsewhere::OutOfReach;
    } else if !url.text().starts_with("oci://") {
        return checkout(run, url, (revision, if is_range { Revision::Range } else { Revision::Named }), true);
    }
    let version = match revision {
        range if is_range => ArtifactVersion::Highest { range: range.into(), pattern: String::new() },
        name => ArtifactVersion::Named(if name.is_empty() { "latest" } else { name }.into()),
    };
    let (media_type, is_plain_http) = Default::default();
    artifact(run, url, Artifact { url: url.text().into(), version, media_type, is_plain_http, unwraps_chart: true })
}

fn checkout(run: &Composer, url: &Spanned, (reference, revision): (&str, Revision), submodules: bool) -> Elsewhere {
    let Some(repository) = GitUrl::of_source(url.text(), reference, submodules) else { return Elsewhere::OutOfReach };
    look_for(run, &Remote::checkout(&repository, revision, false), url, reference)
}

fn artifact(run: &Composer, url: &Spanned, artifact: Artifact) -> Elsewhere {
    let (helm, version) = (Program::of(run.options()), artifact.version.written().to_owned());
    look_for(run, &Remote::artifact(artifact, move || helm.registry_logins()), url, &version)
}

fn look_for(run: &Composer, remote: &Remote, url: &Spanned, version: &str) -> Elsewhere {
    if !run.options().uses_cache {
        return Elsewhere::OutOfReach;
    }
    run.loader().obtain(remote, url.span, IfMissing::Leave).map_or(
        Elsewhere::NotFetched(remote.name.clone()),
        |directory| {
            run.loader().sources().name_remote(directory.clone(), url.text(), version);
            Elsewhere::At(directory)
        },
    )
}
