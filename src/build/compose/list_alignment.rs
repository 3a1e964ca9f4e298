//! Works out which items of a changed list are which items of the list it started as.

use crate::build::patch::identity;
use crate::yaml::{Alignment, Node};

/// For each item of `changed`, its position in `original`. `keys` are the list's merge keys, if any.
pub fn align(original: &[Node], changed: &[Node], keys: Option<&[&str]>) -> Vec<Option<usize>> {
    let mut alignment = Alignment::new(original, changed);
    alignment.pair_by(|item| Some(item.span));
    alignment.pair_by(|item| identity(item, keys.unwrap_or(&["name"])));
    if keys.is_none() {
        alignment.pair_by_place(|_| true);
    }
    alignment.partners
}
