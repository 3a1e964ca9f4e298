//! Reads `.tar.gz` archives that anyone may have made: charts, and the layers of artifacts.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::base::limits;

/// How much one chart or source may still grow to.
#[derive(Clone, Copy)]
pub struct Allowance {
    what: &'static str,
    most: (usize, u64),
    entries: usize,
    bytes: u64,
}

impl Allowance {
    pub const FOR_A_CHART: Self = Self::of("chart", (limits::CHART_ENTRIES, limits::CHART_BYTES));
    pub const FOR_A_SOURCE: Self = Self::of("source", (limits::SOURCE_ENTRIES, limits::SOURCE_BYTES));

    const fn of(what: &'static str, most: (usize, u64)) -> Self {
        Self { what, most, entries: 0, bytes: 0 }
    }

    /// For one more file or directory.
    pub fn spend(&mut self, bytes: u64) -> io::Result<()> {
        (self.entries, self.bytes) = (self.entries + 1, self.bytes.saturating_add(bytes));
        let (entries, bytes) = self.most;
        if self.entries <= entries && self.bytes <= bytes {
            return Ok(());
        }
        let message = format!("the {} is past the limit of {entries} files or {} MiB", self.what, bytes >> 20);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
    }
}

/// Hands each plain file to `keep`, with a path that leads downward only. Links and devices are left out.
pub fn each_file(
    packed: &[u8],
    allowance: &mut Allowance,
    mut keep: impl FnMut(PathBuf, Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let broken = |error| io::Error::new(io::ErrorKind::InvalidData, format!("it is no whole .tar.gz archive: {error}"));
    // The headers count too: a long name is read into memory before its entry is seen.
    let unpacked = flate2::read::GzDecoder::new(packed).take(2 * allowance.most.1);
    for entry in tar::Archive::new(unpacked).entries().map_err(broken)? {
        let mut entry = entry.map_err(broken)?;
        allowance.spend(entry.size())?;
        let path = entry.path().map_err(broken)?.into_owned();
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            let message = format!("its entry {} leads outside its folder", path.display());
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        } else if entry.header().entry_type().is_file() {
            let mut bytes = vec![];
            entry.read_to_end(&mut bytes).map_err(broken)?;
            keep(crate::base::paths::clean(&path), bytes)?;
        }
    }
    Ok(())
}

/// Writes a file, and the directories above it.
pub fn write_file(file: &Path, bytes: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| std::fs::write(file, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(entries: &[(&str, tar::EntryType, u64)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(vec![], flate2::Compression::fast()));
        for (name, kind, size) in entries {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_entry_type(*kind);
            header.set_size(*size);
            header.set_cksum();
            builder.append(&header, io::repeat(b'x').take(*size)).unwrap();
        }
        builder.into_inner().unwrap().finish().unwrap()
    }

    fn names_in(packed: &[u8]) -> Result<Vec<PathBuf>, String> {
        let mut names = vec![];
        let read = each_file(packed, &mut Allowance::of("chart", (3, 1 << 20)), |path, _| {
            names.push(path);
            Ok(())
        });
        read.map(|()| names).map_err(|error| error.to_string())
    }

    #[test]
    fn only_plain_files_inside_the_folder_and_the_limit_come_out() {
        use tar::EntryType::{Regular, Symlink};
        let sound = packed(&[("./a/b", Regular, 5), ("a/link", Symlink, 0)]);
        assert_eq!(names_in(&sound), Ok(vec!["a/b".into()]));
        for (archive, cause) in [
            (packed(&[("a/../../b", Regular, 1)]), "leads outside"),
            (packed(&[("/b", Regular, 1)]), "leads outside"),
            (packed(&[("a", Regular, (1 << 20) + 1)]), "past the limit"),
            (packed(&[("a", Regular, 0); 4]), "past the limit"),
            (b"<html>".to_vec(), "no whole .tar.gz"),
        ] {
            assert!(names_in(&archive).unwrap_err().contains(cause), "{cause}");
        }
    }
}
