//! Reads the contents of files out of git, through programs that stay running between reads.

use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;

use super::repository::Repository;
use crate::base::limits;
use crate::base::memo::Memo;
use crate::vfs::process::{output_of, spawn};
use crate::vfs::temporary::Temporary;
use crate::vfs::too_large;

/// The running git programs of one repository, and what they have given.
#[derive(Default)]
pub struct Blobs {
    raw: Mutex<Option<Batch>>,
    converted: Mutex<Option<Batch>>,
    /// Links and `.gitattributes` are asked for again and again.
    known_raw: Memo<String, Vec<u8>>,
}

/// Without an index, git takes attributes from the working tree alone.
fn cat_file(repository: &Repository, working_tree: &Path) -> Command {
    let mut command = repository.git_in(working_tree);
    command.env("GIT_INDEX_FILE", working_tree.join(".git-no-such-index")).arg("cat-file");
    command
}

impl Blobs {
    /// Starts git now, so that the first file need not wait for it. A failure will show when one is read.
    pub fn start(&self, repository: &Repository) {
        let mut slot = self.converted.lock().unwrap_or_else(PoisonError::into_inner);
        *slot = slot.take().or_else(|| Batch::start(repository, &["--filters"]).ok());
    }

    pub fn raw(&self, repository: &Repository, object: &str) -> io::Result<Vec<u8>> {
        self.known_raw
            .get_or_make(object.to_owned(), || Batch::ask(&self.raw, repository, &[], object, limits::FILE_BYTES))
    }

    /// As it would be checked out under the working tree's attributes. `name` starts at the top.
    pub fn converted(
        &self,
        repository: &Repository,
        object: &str,
        name: &Path,
        most_bytes: u64,
    ) -> io::Result<Vec<u8>> {
        let fits_a_line = |name: &&str| name.trim() == *name && !name.contains(char::is_control);
        match name.to_str().filter(fits_a_line) {
            Some(name) => {
                Batch::ask(&self.converted, repository, &["--filters"], &format!("{object} {name}"), most_bytes)
            }
            None => convert_one(cat_file(repository, repository.working_tree()), object, name),
        }
    }
}

/// As it would be checked out under other attributes than those of the working tree.
pub fn converted_under(
    repository: &Repository,
    attributes: &[(PathBuf, Vec<u8>)],
    object: &str,
    name: &Path,
) -> io::Result<Vec<u8>> {
    let working_tree = Temporary::directory()?;
    for (path, text) in attributes {
        let copy = working_tree.path().join(path.strip_prefix(&repository.top).unwrap_or(path));
        fs::create_dir_all(copy.parent().unwrap_or(working_tree.path()))?;
        fs::write(copy, text)?;
    }
    convert_one(cat_file(repository, working_tree.path()), object, name)
}

fn convert_one(mut cat_file: Command, object: &str, name: &Path) -> io::Result<Vec<u8>> {
    let mut path = OsString::from("--path=");
    path.push(name);
    output_of(cat_file.arg("--filters").arg(path).arg(object))
}

/// A running `git cat-file --batch`.
struct Batch {
    child: Child,
    complaints: fs::File,
    /// git announces a filtered file with its unfiltered size. So each request is followed by one for
    /// this name, which no object has, and the refusal of that marks the end.
    end_marker: String,
}

impl Batch {
    fn ask(
        slot: &Mutex<Option<Self>>,
        repository: &Repository,
        options: &[&str],
        request: &str,
        most_bytes: u64,
    ) -> io::Result<Vec<u8>> {
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        // Taken out while in use, so a failed read never leaves half a file for the next one.
        let mut batch = slot.take().map_or_else(|| Self::start(repository, options), Ok)?;
        let contents = batch.answer(request, most_bytes)?;
        *slot = Some(batch);
        Ok(contents)
    }

    fn start(repository: &Repository, options: &[&str]) -> io::Result<Self> {
        let complaints = tempfile::tempfile()?;
        let mut command = cat_file(repository, repository.working_tree());
        command
            .arg("--batch")
            .args(options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(complaints.try_clone()?);
        // No branch can have two dots in its name, so git does not look for one.
        let end_marker = format!("end..{:x}", RandomState::new().hash_one(()));
        Ok(Self { child: spawn(&mut command)?, complaints, end_marker })
    }

    fn answer(&mut self, request: &str, most_bytes: u64) -> io::Result<Vec<u8>> {
        let (Some(requests), Some(answers)) = (&mut self.child.stdin, &mut self.child.stdout) else {
            return Err(io::Error::other("git closed its pipes"));
        };
        requests.write_all(format!("{request}\n{}\n", self.end_marker).as_bytes())?;
        let end = format!("\n{} missing\n", self.end_marker);
        let (mut answer, mut piece) = (vec![], [0; 16 << 10]);
        while !answer.ends_with(end.as_bytes()) {
            let length = answers.read(&mut piece)?;
            if length == 0 {
                self.complaints.rewind()?;
                return Err(io::Error::other(format!("git failed: {}", io::read_to_string(&self.complaints)?.trim())));
            } else if answer.len() as u64 > most_bytes.saturating_add(piece.len() as u64) {
                return Err(too_large());
            }
            answer.extend_from_slice(&piece[..length]);
        }
        match answer[..answer.len() - end.len()].split_once_str("\n") {
            Some((_header, contents)) => Ok(contents.to_vec()),
            None => Err(io::Error::other("this clone lacks its contents")),
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // With its pipes closed it ends by itself, and there is nothing to do if waiting fails.
        self.child.stdout.take();
        _ = self.child.wait();
    }
}
