//! Prints many documents in parts: on all cores, and with only a few parts in memory at once.

use super::Node;
use super::emit::{self, Segment};
use crate::base::parallel;

const SEPARATOR: &str = "---\n";
const PART_BYTES: usize = 48 << 10;

/// Gives the stream to `consume`, in order. Each document comes with an estimate of its printed size.
pub fn print<'a>(documents: impl Iterator<Item = (&'a Node, usize)>, mut consume: impl FnMut(&str) + Send) {
    let mut segments = vec![];
    for (document, bytes) in documents {
        let lead = if segments.is_empty() { "" } else { SEPARATOR };
        if bytes < 2 * PART_BYTES {
            segments.push(Segment::whole(lead, document, bytes));
        } else {
            segments.extend(emit::in_segments(lead, document));
        }
    }
    let mut bytes_in_part = 0;
    let ends_part = |segment: &Segment<'_>| {
        bytes_in_part += segment.bytes;
        let is_full = bytes_in_part >= PART_BYTES;
        if is_full {
            bytes_in_part = 0;
        }
        is_full
    };
    let parts: Vec<_> = segments.split_inclusive(ends_part).collect();
    let worth_threads = parallel::is_worth_threads(parts.len() * PART_BYTES);
    let print_part = |part: &&[Segment<'_>]| {
        // One size for all lets the allocator hand out the same memory again.
        part.iter().fold(String::with_capacity(3 * PART_BYTES), |text, segment| segment.append_to(text))
    };
    parallel::stream(&parts, worth_threads, print_part, |text| consume(&text));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse;

    #[test]
    fn the_parts_of_large_and_small_documents_make_the_whole_stream() {
        let property =
            |at| format!("  p{at}:\n    text: |\n      a\n      b\n    list:\n    - [1, {{x: y}}]\n    none: {{}}\n");
        let large = format!("z: last\nall:\n- nested:\n{}", (0..9000).map(property).collect::<String>());
        let texts = ["a: b", &large, "c: [d]", &large];
        let documents = texts.map(|text| parse::embedded(text).unwrap());
        let mut parts = vec![];
        print(documents.iter().zip(texts.map(str::len)), |part| parts.push(part.to_owned()));
        assert!(parts.concat() == documents.each_ref().map(emit::to_string).join(SEPARATOR));
        assert!(parts.iter().all(|part| part.len() < large.len() / 4));
    }
}
