//! Fetches one revision of a repository with the `git` program.

use std::io::IsTerminal;
use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;

use super::{GitUrl, Remote, highest_in};
use crate::vfs::cache::Fetched;
use crate::vfs::process::{git_apart, run_within};
use crate::vfs::unpack::Allowance;

/// What the `reference` of a repository's URL is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Revision {
    /// A branch, a tag or a commit.
    Named,
    /// A range of versions, which stands for the highest tag in it.
    Range,
}

impl Remote {
    /// Git asks for a password only if it `may_prompt`, and there is a terminal.
    pub fn checkout(url: &GitUrl, revision: Revision, may_prompt: bool) -> Self {
        let (submodules, own) = (if url.submodules { "with submodules" } else { "" }, url.clone());
        Self::new("checkouts", [&url.repository, &url.reference, submodules], url.is_pinned(), move |directory| {
            Git { directory, url: &own, may_prompt: may_prompt && io::stderr().is_terminal() }.fetch(revision)
        })
    }
}

struct Git<'a> {
    directory: &'a Path,
    url: &'a GitUrl,
    may_prompt: bool,
}

impl Git<'_> {
    fn run(&self, arguments: &[&str]) -> io::Result<String> {
        let mut command = git_apart(self.directory);
        if !self.may_prompt {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        // The user's settings may name these by a relative path, which would now lead into what was fetched.
        command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="]);
        // Given for each command, the URL and its credentials never reach `.git/config`.
        command.args(["-c", &format!("remote.origin.url={}", self.url.repository)]);
        let finished = run_within(command.args(arguments), self.url.timeout, self.may_prompt)?;
        finished.succeeded().map(|()| finished.stdout.to_str_lossy().into_owned())
    }

    fn fetch(&self, revision: Revision) -> io::Result<Fetched> {
        // A colon would make the ref a refspec.
        if self.url.reference.starts_with(['-', '+']) || self.url.reference.contains(':') {
            let message = format!("\"{}\" is not a branch, tag or commit", self.url.reference);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        self.run(&["init", "--quiet"])?;
        let tag = (revision == Revision::Range).then(|| self.highest_tag()).transpose()?;
        let reference = match (&tag, self.url.reference.as_str()) {
            (Some(tag), _) => &format!("refs/tags/{tag}"),
            (None, "") => "HEAD",
            (None, named) => named,
        };
        self.run(&["fetch", "--quiet", "--depth=1", "--", "origin", reference])?;
        self.check_out("FETCH_HEAD")?;
        let commit = self.run(&["rev-parse", "HEAD"])?.trim().to_owned();
        // It holds the URLs of the submodules, and nothing that a build reads.
        fs::remove_dir_all(self.directory.join(".git"))?;
        let revision = tag.map_or(commit.clone(), |tag| format!("{tag} ({commit})"));
        Ok(Fetched { directory: self.directory.to_owned(), revision })
    }

    /// A small download can stand for a huge tree, so that is measured before it is written.
    fn check_out(&self, commit: &str) -> io::Result<()> {
        let mut allowance = Allowance::FOR_A_SOURCE;
        for entry in self.run(&["ls-tree", "-r", "-l", commit])?.lines() {
            allowance.spend(entry.split_whitespace().nth(3).and_then(|size| size.parse().ok()).unwrap_or(0))?;
        }
        self.run(&["checkout", "--quiet", commit])?;
        if self.url.submodules && self.directory.join(".gitmodules").exists() {
            self.run(&["submodule", "update", "--quiet", "--init", "--recursive"])?;
        }
        Ok(())
    }

    fn highest_tag(&self) -> io::Result<String> {
        let listed = self.run(&["ls-remote", "--tags", "--refs", "origin"])?;
        let tags = listed.lines().filter_map(|line| Some(line.split_once("refs/tags/")?.1));
        highest_in(&self.url.reference, tags)
    }
}
