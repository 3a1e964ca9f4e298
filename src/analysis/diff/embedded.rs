//! Files inside strings. Some other program reads them, to which `1.10` may not be `1.1`, and a comment may count.

use crate::yaml::{Alignment, Node, Style, json, parse, scalar};

/// The YAML map in a string of several lines, such as a ConfigMap's file.
pub fn file_in(value: &Node) -> Option<Node> {
    value.as_string().filter(|text| text.contains('\n')).and_then(parse::embedded).filter(|file| file.is_map())
}

/// Whether two files have the same comments and tags, which their trees do not show.
pub fn has_same_remarks(old: &str, new: &str) -> bool {
    let comments = |text| parse::comments(text).into_iter().map(|comment| comment.text.trim_end().to_owned());
    comments(old).eq(comments(new)) && parse::tags(old) == parse::tags(new)
}

/// Whether the values that compare as equal are also spelt alike, and the keys that both have are in one order.
pub fn is_written_alike(old: &Node, new: &Node) -> bool {
    if let Some((old_text, new_text)) = old.as_scalar().zip(new.as_scalar()) {
        let is_bare = |value: &Node| value.style == Style::Plain;
        return old != new
            || (old_text == new_text && (is_bare(old) == is_bare(new) || !scalar::looks_typed(old_text)));
    }
    let mut alignment = Alignment::new(old.items(), new.items());
    alignment.pair_by(|item| Some(json::compact(item)));
    alignment.pair_by(|item| item.get("name")?.as_scalar());
    alignment.pair_by_place(|_| true);
    let mut items =
        alignment.partners.iter().zip(new.items()).filter_map(|(at, item)| Some((&old.items()[(*at)?], item)));
    let values: Vec<_> = old.entries().iter().filter_map(|(key, value)| Some((value, new.get(key)?))).collect();
    let is_in_order = |pair: &[(&Node, &Node)]| {
        let [(old_first, new_first), (old_next, new_next)] = pair else { return true };
        (old_first.span.offset() < old_next.span.offset()) == (new_first.span.offset() < new_next.span.offset())
    };
    values.windows(2).all(is_in_order)
        && values.iter().all(|(old, new)| is_written_alike(old, new))
        && items.all(|(old, new)| is_written_alike(old, new))
}
