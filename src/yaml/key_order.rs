//! The order in which kustomize prints keys: non-letters first, runs of digits by value.

use super::{Node, Text};
use std::cmp::Ordering;

/// Beyond this many keys, kustomize's comparison is not checked for being consistent.
const MOST_KEYS_RANKED: usize = 512;

/// Sorts entries as kustomize does wherever its order is the same on every run.
///
/// Its comparison puts `10` before `1a`, `1a` before `9` and `9` before `10`. Keys that form such
/// a circle get a total order in which a run of digits is always compared whole.
pub fn sort(entries: &mut [&(Text, Node)]) {
    if entries.is_sorted_by(|a, b| is_plainly_before(&a.0, &b.0)) {
        return;
    }
    let mut orders_disagree = false;
    entries.sort_unstable_by(|a, b| {
        let (order, disputed) = compare(&a.0, &b.0);
        orders_disagree |= disputed;
        order
    });
    if !orders_disagree || entries.len() > MOST_KEYS_RANKED {
        return;
    }
    let before = |a: &str, b: &str| matches!(compare(a, b), (Ordering::Less, false) | (Ordering::Greater, true));
    let mut ranked = vec![None; entries.len()];
    for entry in entries.iter() {
        ranked[entries.iter().filter(|other| before(&other.0, &entry.0)).count()] = Some(*entry);
    }
    if let Some(consistent) = ranked.into_iter().collect::<Option<Vec<_>>>() {
        entries.copy_from_slice(&consistent);
    }
}

/// Generated files, which are the large ones, have keys of letters that are in order already.
fn is_plainly_before(a: &str, b: &str) -> bool {
    match a.bytes().zip(b.bytes()).find(|(x, y)| x != y) {
        Some((x, y)) => x < y && x.is_ascii_alphabetic() && y.is_ascii_alphabetic(),
        None => false,
    }
}

/// The total order, and whether kustomize says the opposite for this pair.
fn compare(a: &str, b: &str) -> (Ordering, bool) {
    let shared = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count());
    let (Some(x), Some(y)) = (a[shared..].chars().next(), b[shared..].chars().next()) else {
        return (a.len().cmp(&b.len()), false);
    };
    if x.is_alphabetic() && y.is_alphabetic() {
        return (x.cmp(&y), false);
    }
    let run_start = a[..shared].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    if x.is_alphabetic() || y.is_alphabetic() {
        let order = x.is_alphabetic().cmp(&y.is_alphabetic());
        let cuts_a_number = run_start < shared && (x.is_ascii_digit() || y.is_ascii_digit());
        return (if cuts_a_number { order.reverse() } else { order }, cuts_a_number);
    }
    (number_rank(&a[run_start..]).cmp(&number_rank(&b[run_start..])).then(x.cmp(&y)), false)
}

/// Orders the digits at the start of `text` by value, then by length.
fn number_rank(text: &str) -> (usize, &str, usize) {
    let digits = &text[..text.bytes().take_while(u8::is_ascii_digit).count()];
    let significant = digits.trim_start_matches('0');
    (significant.len(), significant, digits.len())
}
