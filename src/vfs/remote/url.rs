//! The forms in which a kustomization names a directory in a git repository.

use std::path::Path;
use std::time::Duration;

use crate::base::go::duration;
use crate::base::limits;
use crate::base::paths::clean;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(27);

/// A directory in a git repository, at a revision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitUrl {
    /// What `git fetch` is given.
    pub repository: String,
    /// The directory inside it.
    pub path: String,
    /// A branch, tag or commit; empty for the default branch.
    pub reference: String,
    pub submodules: bool,
    pub timeout: Duration,
}

fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.get(..prefix.len()).filter(|start| start.eq_ignore_ascii_case(prefix)).map(|_| &text[prefix.len()..])
}

pub fn is_http(text: &str) -> bool {
    ["http://", "https://"].iter().any(|scheme| strip_prefix_ignoring_case(text, scheme).is_some())
}

/// Whether an entry names a download or a repository, and so no local path.
pub fn is_remote(text: &str) -> bool {
    is_http(text) || GitUrl::parse(text).is_some()
}

impl GitUrl {
    /// `None` if `text` is not a repository URL, and so is a local path.
    pub fn parse(text: &str) -> Option<Self> {
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let (host, rest) = split_host(strip_prefix_ignoring_case(address, "git::").unwrap_or(address))?;
        let (repository, path) = split_repository(rest, host == "file://")?;
        let path = path.trim_start_matches('/');
        if repository.is_empty() || clean(Path::new(path)).starts_with("..") {
            return None;
        }
        let parameter = |name: &str| {
            let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
            value.filter(|value| !value.is_empty()).map(percent_decode)
        };
        Some(Self {
            repository: host + repository,
            path: path.to_owned(),
            reference: parameter("ref").or_else(|| parameter("version")).unwrap_or_default(),
            submodules: !matches!(
                parameter("submodules").as_deref(),
                Some("0" | "f" | "F" | "false" | "False" | "FALSE")
            ),
            timeout: parameter("timeout").and_then(|text| timeout(&text)).unwrap_or(DEFAULT_TIMEOUT),
        })
    }

    /// A controller's source. `None` for what would make git read this machine, or start another program.
    pub fn of_source(repository: &str, reference: &str, submodules: bool) -> Option<Self> {
        let (host, _) = split_host(repository).filter(|(host, _)| host != "file://")?;
        let is_bare = host.starts_with("https://") && !repository.contains("://");
        Some(Self {
            repository: if is_bare { format!("https://{repository}") } else { repository.to_owned() },
            path: String::new(),
            reference: reference.to_owned(),
            submodules,
            timeout: limits::SOURCE_TIME,
        })
    }

    /// Whether the reference is a full commit name, whose content can never change.
    pub fn is_pinned(&self) -> bool {
        matches!(self.reference.len(), 40 | 64) && self.reference.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

/// The scheme, user and host with their closing separator, and what follows.
fn split_host(address: &str) -> Option<(String, &str)> {
    let (scheme, rest) = ["ssh://", "https://", "http://", "file://"]
        .into_iter()
        .find_map(|scheme| Some((scheme, strip_prefix_ignoring_case(address, scheme)?)))
        .unwrap_or(("", address));
    if scheme == "file://" {
        return Some((scheme.to_owned(), rest));
    }
    let is_user = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let (user, rest) = rest.split_at(rest.find('@').filter(|&at| is_user(&rest[..at])).map_or(0, |at| at + 1));
    if let Some(path) = strip_prefix_ignoring_case(rest, "github.com").and_then(|rest| rest.strip_prefix(['/', ':'])) {
        let over_ssh = scheme == "ssh://" || !user.is_empty();
        return Some((if over_ssh { format!("{user}github.com:") } else { "https://github.com/".to_owned() }, path));
    }
    let host_end = match (scheme, user) {
        ("", "") => return None,
        ("", _) => rest.find(['/', ':'])?,
        _ => rest.find('/')?,
    };
    Some((format!("{scheme}{user}{}", &rest[..=host_end]), &rest[host_end + 1..]))
}

fn split_repository(rest: &str, is_local: bool) -> Option<(&str, &str)> {
    let next_slash = |from: usize| rest[from..].find('/').map_or(rest.len(), |at| from + at);
    let end = if let Some(at) = rest.find("_git/") {
        next_slash(at + "_git/".len())
    } else if let Some(at) = rest.find("//") {
        at
    } else if let Some(at) = rest.find(".git") {
        at + ".git".len()
    } else if is_local {
        rest.len()
    } else {
        next_slash(rest.find('/')? + 1)
    };
    Some(rest.split_at(end))
}

pub(super) fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Whole seconds, or a duration such as `1m30s`.
fn timeout(text: &str) -> Option<Duration> {
    let seconds = text.parse::<u32>().ok().map(f64::from).or_else(|| duration::seconds(text))?;
    (seconds > 0.0).then(|| Duration::from_secs_f64(seconds.min(limits::FETCH_TIME.as_secs_f64())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_each_form_into_repository_path_and_reference() {
        for (url, repository, path, reference) in [
            ("github.com/acme/ops/base?ref=v1", "https://github.com/acme/ops", "base", "v1"),
            ("https://example.com/a/b/c//deploy/prod?version=main", "https://example.com/a/b/c", "deploy/prod", "main"),
            ("git::https://example.com/a/b/c.git/x?ref=a%2Fb", "https://example.com/a/b/c.git", "x", "a/b"),
            ("git@example.com:acme/ops/base", "git@example.com:acme/ops", "base", ""),
            ("ssh://git@github.com/acme/ops.git", "git@github.com:acme/ops.git", "", ""),
            ("ssh://git@example.com:2222/acme/ops/x", "ssh://git@example.com:2222/acme/ops", "x", ""),
            ("https://example.com/org/project/_git/ops/base", "https://example.com/org/project/_git/ops", "base", ""),
            ("file:///srv/ops//base", "file:///srv/ops", "base", ""),
        ] {
            let parsed = GitUrl::parse(url).unwrap();
            assert_eq!(
                (&*parsed.repository, &*parsed.path, &*parsed.reference),
                (repository, path, reference),
                "{url}"
            );
        }
    }

    #[test]
    fn local_paths_options_and_escapes_are_not_repositories() {
        for text in
            ["../base", "/abs/a/b", "example.com/a/b", "--upload-pack=x@h:a/b", "ext::sh -c x", "file:///r//../x"]
        {
            assert_eq!(GitUrl::parse(text), None, "{text}");
        }
    }

    #[test]
    fn reads_timeout_and_submodules() {
        let url = GitUrl::parse("github.com/a/b?timeout=1m30s&submodules=false").unwrap();
        assert_eq!((url.timeout, url.submodules), (Duration::from_secs(90), false));
    }
}
