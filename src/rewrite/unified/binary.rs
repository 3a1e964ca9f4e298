//! Git's binary patch, as a delta: it holds the bytes that are new, and only the positions of those that stay.

use std::ops::Range;

use crate::base::sequence_diff::{self, Effort};
use sha1::{Digest, Sha1};

use super::Sides;
use crate::base::digest::hex;

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_PER_LINE: usize = 52;
const LONGEST_COPY: usize = 0xFFFF;
const LONGEST_INSERT: usize = 0x7F;

/// What follows the line `diff --git`.
pub fn patch(sides: Sides<'_>) -> String {
    let mode = match sides {
        [None, _] => "new file mode 100644\n",
        [_, None] => "deleted file mode 100644\n",
        _ => "",
    };
    let [old_name, new_name] = sides.map(object_name);
    let delta = delta(sides[0].unwrap_or_default(), sides[1].unwrap_or_default());
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&delta, 6);
    let lines: String = packed.chunks(BYTES_PER_LINE).map(encoded_line).collect();
    format!("{mode}index {old_name}..{new_name}\nGIT binary patch\ndelta {}\n{lines}\n", delta.len())
}

fn object_name(contents: Option<&[u8]>) -> String {
    let Some(contents) = contents else { return "0".repeat(40) };
    let digest = Sha1::new().chain_update(format!("blob {}\0", contents.len())).chain_update(contents).finalize();
    hex(&digest)
}

fn delta(old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut delta = vec![];
    for mut size in [old.len(), new.len()] {
        while size >= 0x80 {
            delta.push(size as u8 | 0x80);
            size >>= 7;
        }
        delta.push(size as u8);
    }
    // By lines first: past its deadline, a search of all the bytes would give most of the file as new.
    let [old_lines, new_lines] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let (mut old_at, mut new_at) = (0, 0);
    for run in sequence_diff::runs(&old_lines, &new_lines, Effort::Exact) {
        let length = |lines: &[&[u8]]| lines.iter().map(|line| line.len()).sum::<usize>();
        let (old_end, new_end) = (old_at + length(&old_lines[run.old]), new_at + length(&new_lines[run.new]));
        add_bytes(&mut delta, (old_at, &old[old_at..old_end]), &new[new_at..new_end]);
        (old_at, new_at) = (old_end, new_end);
    }
    delta
}

/// `old` starts at `offset` in its file.
fn add_bytes(delta: &mut Vec<u8>, (offset, old): (usize, &[u8]), new: &[u8]) {
    for run in sequence_diff::runs(old, new, Effort::Bounded) {
        if run.is_equal {
            add_copy(delta, offset + run.old.start..offset + run.old.end);
            continue;
        }
        for part in new[run.new].chunks(LONGEST_INSERT) {
            delta.push(part.len() as u8);
            delta.extend(part);
        }
    }
}

fn add_copy(delta: &mut Vec<u8>, range: Range<usize>) {
    for start in range.clone().step_by(LONGEST_COPY) {
        // Four bytes of position follow, and two of length.
        delta.push(0b1011_1111);
        delta.extend((start as u32).to_le_bytes());
        delta.extend(((range.end - start).min(LONGEST_COPY) as u16).to_le_bytes());
    }
}

/// A letter for the number of bytes, and five digits for each four of them.
fn encoded_line(bytes: &[u8]) -> String {
    let mut line = vec![DIGITS[9 + bytes.len()]];
    for group in bytes.chunks(4) {
        let number = (0..4).fold(0, |number, at| number << 8 | u32::from(*group.get(at).unwrap_or(&0)));
        line.extend((0..5).rev().map(|power| DIGITS[(number / 85_u32.pow(power) % 85) as usize]));
    }
    line.into_iter().map(char::from).chain(['\n']).collect()
}
