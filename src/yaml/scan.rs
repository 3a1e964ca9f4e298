//! Searches of text, sixteen bytes at a step.
//!
//! A line of YAML is too short for `memchr`, whose call costs more than the search. These are inlined.

use wide::u8x16;

pub const STEP: usize = 16;

/// The position of the first of the `wanted` bytes from `start` on, or else the length.
#[inline]
pub fn find<const N: usize>(bytes: &[u8], start: usize, wanted: [u8; N]) -> usize {
    let hits = |block: u8x16| wanted.iter().fold(u8x16::ZERO, |hits, &byte| hits | block.simd_eq(u8x16::splat(byte)));
    first_hit(bytes, start, hits)
}

/// The position of the first byte from `start` on that is no space, or else the length.
#[inline]
pub fn skip_spaces(bytes: &[u8], start: usize) -> usize {
    first_hit(bytes, start, |block| !block.simd_eq(u8x16::splat(b' ')))
}

/// The position of the first byte from `start` on that is neither printable ASCII nor a line feed, or else the length.
#[inline]
pub fn find_unusual(bytes: &[u8], start: usize) -> usize {
    first_hit(bytes, start, |block| {
        let clamped = block.max(u8x16::splat(b' ')).min(u8x16::splat(b'~'));
        !(block.simd_eq(clamped) | block.simd_eq(u8x16::splat(b'\n')))
    })
}

#[inline]
fn first_hit(bytes: &[u8], mut at: usize, hits: impl Fn(u8x16) -> u8x16) -> usize {
    while let Some(block) = bytes[at..].first_chunk::<STEP>() {
        let found = hits(u8x16::from_array(*block)).to_bitmask();
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += STEP;
    }
    let found = match bytes.last_chunk::<STEP>() {
        Some(last) => hits(u8x16::from_array(*last)).to_bitmask() >> (at + STEP - bytes.len()),
        None => hits(padded(&bytes[at..])).to_bitmask(),
    };
    bytes.len().min(at + found.trailing_zeros() as usize)
}

#[inline(never)]
fn padded(tail: &[u8]) -> u8x16 {
    let mut block = [0; STEP];
    block[..tail.len()].copy_from_slice(tail);
    u8x16::from_array(block)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_search_finds_what_a_loop_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut bytes = vec![*random.choice(b" a").unwrap(); random.usize(..70)];
            for _ in 0..random.usize(..3).min(bytes.len()) {
                let at = random.usize(..bytes.len());
                bytes[at] = *random.choice(b"\0\t\n\x1f :#~\x7f\x80\xff").unwrap();
            }
            let start = random.usize(..=bytes.len());
            let first = |test: fn(u8) -> bool| (start..bytes.len()).find(|&at| test(bytes[at])).unwrap_or(bytes.len());
            assert_eq!(find(&bytes, start, [b':', 0]), first(|byte| byte == b':' || byte == 0));
            assert_eq!(skip_spaces(&bytes, start), first(|byte| byte != b' '));
            assert_eq!(find_unusual(&bytes, start), first(|byte| !matches!(byte, b'\n' | b' '..=b'~')));
        }
    }
}
