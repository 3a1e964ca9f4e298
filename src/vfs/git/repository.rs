//! Finds a repository, and asks git which files it holds.

use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{env, io};

use bstr::ByteSlice;

use super::ordinary::is_ordinary;
use super::origin::top_above;
use crate::base::path_map::{PathMap, PathSet};
use crate::base::paths;
use crate::vfs::process::{git, git_apart, output_of};

/// The names of the empty file and the empty tree, under SHA-1 and under SHA-256.
const EMPTY_OBJECTS: [(&str, &str); 2] = [
    ("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"),
    (
        "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
        "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
    ),
];

/// What git says that an entry is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    Executable,
    Link,
    Submodule,
    Unmerged,
}

/// One entry of an index or a revision.
pub struct Tracked {
    pub mode: Mode,
    pub object: String,
}

/// A git repository on this machine.
pub struct Repository {
    pub top: PathBuf,
    git_directory: PathBuf,
    /// A commit of some files only, or with `--all`, has an index of its own.
    index_file: Option<PathBuf>,
}

fn path_in(output: &[u8]) -> PathBuf {
    output.to_path_lossy().into_owned()
}

impl Repository {
    /// In a linked worktree git gives its hooks a `GIT_DIR` and no `GIT_WORK_TREE`, which would make
    /// any directory the top. So the environment is asked only if it names a working tree, or as a last resort.
    pub fn holding(directory: &Path) -> io::Result<Self> {
        let top = top_above(directory).unwrap_or(directory);
        let mut repository = match env::var_os("GIT_WORK_TREE") {
            Some(_) => Self::found_by(git(directory), directory)?,
            None if is_ordinary(top) => {
                Self { top: paths::clean(top), git_directory: top.join(".git"), index_file: None }
            }
            None => Self::found_by(git_apart(top), top).or_else(|_| Self::found_by(git(directory), directory))?,
        };
        let canonical = |path: &Path| repository.top.join(path).canonicalize().ok();
        let named = env::var_os("GIT_DIR").and_then(|named| canonical(named.as_ref()));
        if named.is_none() || named == canonical(&repository.git_directory) {
            repository.index_file = env::var_os("GIT_INDEX_FILE").map(|file| repository.top.join(file));
        }
        Ok(repository)
    }

    fn found_by(mut git: Command, directory: &Path) -> io::Result<Self> {
        let answer = output_of(git.args(["rev-parse", "--show-cdup", "--absolute-git-dir"]))?;
        let (way_up, git_directory) = answer
            .trim_end_with(|c| c == '\n')
            .split_once_str("\n")
            .ok_or_else(|| io::Error::other("this is not a working tree"))?;
        Ok(Self {
            top: paths::clean(&directory.join(path_in(way_up))),
            git_directory: path_in(git_directory),
            index_file: None,
        })
    }

    /// The repository of the submodule at `top`. `definitions` is the object that holds `.gitmodules`.
    pub fn submodule(&self, top: &Path, definitions: Option<&str>) -> io::Result<Self> {
        if top.join(".git").exists() {
            return Self::found_by(git_apart(top), top);
        }
        // It has been removed or moved since, and git still keeps it under its name.
        let blob = definitions.ok_or(io::ErrorKind::NotFound)?;
        let listed = self.ask(&["config", "--null", "--blob", blob, "--get-regexp", r"^submodule\..*\.path$"])?;
        let (key, _) = (listed.split_str("\0").filter_map(|entry| entry.split_once_str("\n")))
            .find(|(_, path)| self.top.join(path_in(path)) == top)
            .ok_or(io::ErrorKind::NotFound)?;
        let name = path_in(&key["submodule.".len()..key.len() - ".path".len()]);
        // Any other name could lead to a committed directory, whose settings git would take for its own.
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(Self { top: top.to_owned(), git_directory: self.git_directory.join("modules").join(name), index_file: None })
    }

    /// Git, with `working_tree` in the place of the repository's own.
    pub fn git_in(&self, working_tree: &Path) -> Command {
        let mut command = git_apart(working_tree);
        command.env("GIT_DIR", &self.git_directory).env("GIT_WORK_TREE", working_tree);
        command.envs(self.index_file.iter().map(|file| ("GIT_INDEX_FILE", file)));
        command
    }

    /// The top, unless this is a submodule that the working tree no longer has.
    pub fn working_tree(&self) -> &Path {
        if self.top.is_dir() { &self.top } else { &self.git_directory }
    }

    fn ask(&self, arguments: &[&str]) -> io::Result<Vec<u8>> {
        output_of(self.git_in(self.working_tree()).args(arguments))
    }

    fn paths_in(&self, listing: &[u8]) -> Vec<PathBuf> {
        listing.split_str("\0").filter(|name| !name.is_empty()).map(|name| self.top.join(path_in(name))).collect()
    }

    /// The object that `revision` names. With `...` after it, that is its merge base with `HEAD`.
    pub fn resolve(&self, revision: &str) -> io::Result<String> {
        let name = revision.strip_suffix("...").unwrap_or(revision);
        let line = |output: Vec<u8>| output.trim().to_str_lossy().into_owned();
        let is_shallow =
            || self.ask(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|said| said.starts_with(b"true"));
        let Ok(tree) = self.ask(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{tree}}")]) else {
            let fetch = match name.split_once('/').filter(|(_, branch)| !branch.contains(['~', '^'])) {
                Some(("origin", branch)) => format!("git fetch --unshallow origin {branch}:refs/remotes/{name}"),
                _ => "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'".to_owned(),
            };
            return Err(io::Error::other(if is_shallow() {
                format!("this clone is shallow and lacks it; run `{fetch}`, or check out with `fetch-depth: 0`")
            } else {
                "git knows no branch, tag or commit of that name".to_owned()
            }));
        };
        if name == revision {
            return Ok(line(tree));
        }
        self.ask(&["merge-base", "--end-of-options", name, "HEAD"]).map(line).map_err(|_| {
            io::Error::other(if is_shallow() {
                "this clone is shallow and lacks the merge base; run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
            } else {
                "it has no history in common with HEAD"
            })
        })
    }

    /// The files that `git diff` does not look at: the untracked ones, and those that it was told to take on trust.
    pub fn unwatched(&self) -> io::Result<Vec<PathBuf>> {
        self.tagged_files(&["--cached", "--others", "--exclude-standard"], |tag| tag != b"H")
    }

    /// The files that a sparse checkout leaves out.
    pub fn skipped(&self) -> io::Result<Vec<PathBuf>> {
        self.tagged_files(&["--cached"], |tag| tag.eq_ignore_ascii_case(b"S"))
    }

    fn tagged_files(&self, options: &[&str], is_wanted: impl Fn(&[u8]) -> bool) -> io::Result<Vec<PathBuf>> {
        let listing = self.ask(&[&["ls-files", "-z", "-v"], options].concat())?;
        let rows = listing.split_str("\0").filter_map(|row| row.split_once_str(" "));
        Ok(rows
            .filter(|(tag, _)| is_wanted(tag))
            .map(|(_, name)| paths::clean(&self.top.join(path_in(name))))
            .collect())
    }

    pub fn files_at(&self, revision: &str) -> io::Result<PathMap<Tracked>> {
        let listing = self.ask(&["ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision])?;
        let file = |([mode, _kind, object], path): ([&str; 3], _)| {
            (path, Tracked { mode: mode_of(mode), object: object.to_owned() })
        };
        Ok(self.rows_in(&listing).map(file).collect())
    }

    /// The files of the index, and those of them that may be different in the working tree.
    pub fn staged_files(&self) -> io::Result<(PathMap<Tracked>, PathSet)> {
        let listing = self.ask(&["ls-files", "-z", "-v", "--stage", "--cached", "--modified"])?;
        let (mut files, mut differing) = (PathMap::default(), PathSet::default());
        for ([tag, mode, object, stage], path) in self.rows_in(&listing) {
            if tag != "H" {
                differing.insert(path.clone());
            }
            files.insert(
                path,
                Tracked { mode: if stage == "0" { mode_of(mode) } else { Mode::Unmerged }, object: object.to_owned() },
            );
        }
        // `git add -N` lists a file as empty and as modified, and the commit will not hold it.
        for (empty_file, empty_tree) in EMPTY_OBJECTS {
            if differing.iter().any(|path| files.get(path).is_some_and(|file| file.object == empty_file)) {
                let committed: PathSet = self.differences(&["--cached", empty_tree, "--"])?.into_iter().collect();
                files.retain(|path, file| file.object != empty_file || committed.contains(path));
            }
        }
        Ok((files, differing))
    }

    /// The columns and the path of each row.
    fn rows_in<'a, const N: usize>(&self, listing: &'a [u8]) -> impl Iterator<Item = ([&'a str; N], PathBuf)> {
        listing.split_str("\0").filter_map(|row| {
            let (columns, name) = row.split_once_str("\t")?;
            Some((columns.to_str().ok()?.split(' ').collect::<Vec<_>>().try_into().ok()?, self.top.join(path_in(name))))
        })
    }

    /// The paths that `git diff` names, whatever the user's settings would hide.
    pub fn differences(&self, sides: &[&str]) -> io::Result<Vec<PathBuf>> {
        let plain = [
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            "--no-relative",
            "--ignore-submodules=none",
            "--ita-invisible-in-index",
        ];
        Ok(self.paths_in(&self.ask(&[&plain, sides].concat())?))
    }

    /// What git ignores in the working tree. A directory stands for all that is in it.
    pub fn ignored(&self) -> io::Result<Vec<PathBuf>> {
        if !self.top.is_dir() {
            return Ok(vec![]);
        }
        let listing = self.ask(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        Ok(self.paths_in(&listing).iter().map(|path| paths::clean(path)).collect())
    }
}

fn mode_of(octal: &str) -> Mode {
    match octal {
        "100755" => Mode::Executable,
        "120000" => Mode::Link,
        "160000" => Mode::Submodule,
        _ => Mode::File,
    }
}
