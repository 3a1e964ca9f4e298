//! `sources` in `render.yaml`: the directories that stand for repositories and charts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Each URL or `KIND/NAME`, and where that is on this machine.
#[derive(Clone, Debug, Default)]
pub struct Mapping(Arc<[(String, PathBuf)]>);

impl Mapping {
    pub fn of(sources: &[(String, PathBuf)]) -> Self {
        Self(sources.iter().map(|(source, path)| (normalised(source), path.clone())).collect())
    }

    pub fn get(&self, source: &str) -> Option<&Path> {
        let wanted = normalised(source);
        self.0.iter().find(|(known, _)| *known == wanted).map(|(_, path)| path.as_path())
    }
}

/// The host and path of a repository, however its URL is spelt.
pub fn normalised(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (rest, has_scheme) = url.split_once("://").map_or((url.as_str(), false), |(_, rest)| (rest, true));
    let (authority, path) = rest.split_once(if has_scheme { &['/'][..] } else { &['/', ':'] }).unwrap_or((rest, ""));
    let host = authority.rsplit('@').next().unwrap_or_default().split(':').next().unwrap_or_default();
    let path = path.trim_matches('/');
    format!(
        "{}/{}",
        host.trim_start_matches("ssh.").trim_start_matches("www."),
        path.strip_suffix(".git").unwrap_or(path)
    )
}

#[cfg(test)]
mod tests {
    use super::normalised;

    #[test]
    fn every_usual_spelling_is_one_repository() {
        for url in [
            "https://git.example.org/team/shop",
            "https://user:token@Git.Example.org/team/shop.git/",
            "git@git.example.org:team/shop.git",
            "ssh://git@git.example.org:2222/team/shop.git",
            "git.example.org/team/shop",
        ] {
            assert_eq!(normalised(url), "git.example.org/team/shop", "{url}");
        }
        assert_ne!(normalised("https://git.example.org/team/shop2"), "git.example.org/team/shop");
    }
}
