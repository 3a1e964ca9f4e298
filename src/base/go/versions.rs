//! Ranges of versions, as Helm, Flux and Argo CD read them with Masterminds' library.

use semver::{Prerelease, Version, VersionReq};

/// The tag with the highest version in `range`. Tags that are no versions are passed over.
pub fn highest<'a>(range: &str, tags: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let versions = tags.into_iter().filter_map(|tag| Some((version_of(tag)?, tag)));
    versions.filter(|(version, _)| admits(range, version)).max().map(|(_, tag)| tag)
}

/// Whether it can only be a range, and no branch or tag.
pub fn is_range(text: &str) -> bool {
    let is_made_of_numbers = text.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
    text.starts_with(['>', '<', '=', '~', '^', '*', '!'])
        || (is_made_of_numbers && (text.contains(['*', ' ', '|']) || text.ends_with(".x")))
}

/// A registry spells the `+` of a version as `_`.
fn version_of(tag: &str) -> Option<Version> {
    let text = tag.trim_start_matches('v').replace('_', "+");
    [text.clone(), format!("{text}.0"), format!("{text}.0.0")].iter().find_map(|whole| Version::parse(whole).ok())
}

fn admits(range: &str, version: &Version) -> bool {
    range.split("||").any(|alternative| {
        let bounds = bounds_of(alternative);
        // One bound with a pre-release lets in those of every version.
        let takes_pre_releases = bounds.iter().any(|bound| bound.contains('-'));
        let release = Version { pre: Prerelease::EMPTY, ..version.clone() };
        let holds = |bound: &String| {
            let (is_excluded, bound) = bound.strip_prefix('!').map_or((false, &**bound), |rest| (true, rest));
            VersionReq::parse(bound).is_ok_and(|bound| bound.matches(version) || bound.matches(&release)) != is_excluded
        };
        (version.pre.is_empty() || takes_pre_releases) && bounds.iter().all(holds)
    })
}

/// Each with an operator, since Cargo would read a bare version as a caret range.
fn bounds_of(alternative: &str) -> Vec<String> {
    let spelt_out = alternative.split_once(" - ").map(|(low, high)| format!(">={low} <={high}"));
    let (mut bounds, mut operator) = (vec![], "");
    for word in spelt_out.as_deref().unwrap_or(alternative).split([' ', ',']).filter(|word| !word.is_empty()) {
        let version = word.trim_start_matches(['>', '<', '=', '~', '^', '!']);
        if version.len() < word.len() {
            operator = &word[..word.len() - version.len()];
        }
        if matches!(version, "*" | "x" | "X") {
            bounds.push("*".to_owned());
        } else if !version.is_empty() {
            let operator = match std::mem::take(&mut operator) {
                "" => "=",
                "~>" => "~",
                "=>" => ">=",
                "=<" => "<=",
                usual => usual,
            };
            bounds.push(format!("{operator}{}", version.trim_start_matches('v')));
        }
    }
    bounds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_tag_in_a_range_is_chosen() {
        let tags = ["latest", "v1.2.3", "1.2.10", "1.4.0", "v2.0", "2.1.0-rc.1"];
        for (range, expected) in [
            ("*", Some("v2.0")),
            ("1.2.3", Some("v1.2.3")),
            ("1.2.x", Some("1.2.10")),
            ("v1.*", Some("1.4.0")),
            ("~1.2", Some("1.2.10")),
            ("^1.2", Some("1.4.0")),
            (">= 1.0.0 < 2.0.0", Some("1.4.0")),
            (">=1.0.0, <2, !=1.4.0", Some("1.2.10")),
            ("1.0 - 1.2", Some("1.2.10")),
            ("0.x || 1.2.x", Some("1.2.10")),
            (">=1.0.0-0", Some("2.1.0-rc.1")),
            ("3.x", None),
            ("nonsense", None),
        ] {
            assert_eq!(highest(range, tags), expected, "{range}");
        }
    }

    #[test]
    fn a_name_is_no_range() {
        assert!(["1.x", "v1.*", ">=1", "*", "1.0 - 2.0"].into_iter().all(is_range));
        assert!(!["main", "v1.2.3", "release-1.x", "1.2", "HEAD", ""].into_iter().any(is_range));
    }
}
