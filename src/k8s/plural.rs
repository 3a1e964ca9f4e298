//! The name of a kind in a request's path.

/// For a kind in lower case. A name that ends in a single `s`, such as `endpoints`, is taken for a plural already.
pub fn plural(kind: &str) -> String {
    match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if ["ss", "us", "x", "ch", "sh"].iter().any(|ending| kind.ends_with(ending)) => format!("{kind}es"),
        None if kind.ends_with('s') => kind.to_owned(),
        None => format!("{kind}s"),
    }
}
