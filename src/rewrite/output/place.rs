//! Where a path really leads, once every link on the way is followed.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::base::limits;

/// What lies at the end of a path: a file, or a stream such as stdout.
pub enum Place {
    /// A file or directory, which need not exist yet. The path holds no links.
    Path(PathBuf),
    Stream(Stream),
}

/// What can be written to, and cannot be replaced.
pub enum Stream {
    Stdout,
    Stderr,
    /// A pipe, a device, or another open file of some process.
    Other(PathBuf),
}

impl Place {
    /// `path` is absolute.
    pub fn of(path: &Path) -> io::Result<Self> {
        Self::follow(path, &mut 0)
    }

    fn follow(path: &Path, links: &mut usize) -> io::Result<Self> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return fs::canonicalize(path).map(Self::Path);
        };
        let directory = match fs::canonicalize(parent) {
            Ok(directory) => directory,
            Err(error) => match Self::follow(parent, links)? {
                Self::Path(directory) => directory,
                Self::Stream(_) => return Err(error),
            },
        };
        let path = directory.join(name);
        // The entries here look like links, and stand for files that are open already.
        if directory == Path::new("/dev/fd") || (directory.starts_with("/proc") && directory.ends_with("fd")) {
            return Ok(Self::Stream(match name.to_str() {
                Some("1") => Stream::Stdout,
                Some("2") => Stream::Stderr,
                _ => Stream::Other(path),
            }));
        }
        match fs::symlink_metadata(&path) {
            Ok(link) if link.is_symlink() && *links < limits::SYMLINK_HOPS => {
                *links += 1;
                Self::follow(&directory.join(fs::read_link(&path)?), links)
            }
            Ok(link) if link.is_symlink() => Err(io::Error::other("too many levels of symbolic links")),
            Ok(other) if !other.is_file() && !other.is_dir() => Ok(Self::Stream(Stream::Other(path))),
            _ => Ok(Self::Path(path)),
        }
    }
}

impl Stream {
    pub fn write(&self, contents: &[u8]) -> io::Result<()> {
        let written = match self {
            Self::Stdout => io::stdout().write_all(contents).and_then(|()| io::stdout().flush()),
            Self::Stderr => io::stderr().write_all(contents),
            Self::Other(path) => fs::File::options().append(true).open(path)?.write_all(contents),
        };
        // The reader has all it wanted, as with `| head`.
        written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }

    /// Whether anyone who can edit `render.yaml` may be trusted to name it.
    pub fn is_harmless(&self) -> bool {
        !matches!(self, Self::Other(path) if path != Path::new("/dev/null"))
    }
}
