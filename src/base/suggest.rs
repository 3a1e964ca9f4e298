//! Finds the names nearest to a mistyped one.

/// Up to `count` distinct candidates, nearest first.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>, count: usize) -> Vec<&'a str> {
    let wanted: String = wanted.to_lowercase().chars().take(256).collect();
    let mut ranked: Vec<_> =
        candidates.into_iter().map(|name| (strsim::osa_distance(&wanted, &name.to_lowercase()), name)).collect();
    ranked.sort_unstable();
    ranked.dedup();
    ranked.into_iter().take(count).map(|(_, name)| name).collect()
}

/// The nearest candidate, if it is near enough to be what was meant.
pub fn near<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let best = nearest(wanted, candidates, 1).pop()?;
    let (typed, meant) = (wanted.to_lowercase(), best.to_lowercase());
    let near = strsim::osa_distance(&typed, &meant) <= (meant.len() / 3).max(2) || meant.contains(&typed);
    near.then_some(best)
}

/// Whether `typed` is `meant` but for one slip: in its case and hyphens, its plural, or one letter. That is narrow
/// enough for an error. `minReplicas` and `maxReplicas`, `ipv4` and `ipv6`, or `ecs` and `eks` are not that near.
pub fn is_slip(typed: &str, meant: &str) -> bool {
    if typed.len().abs_diff(meant.len()) > meant.len() {
        return false;
    }
    let [typed, meant] = [typed, meant].map(|name| name.to_lowercase().replace(['-', '_', ' '], ""));
    let is_plural_of = |many: &str, one: &str| {
        many.strip_suffix("es") == Some(one)
            || one.strip_suffix('y').is_some_and(|stem| many.strip_suffix("ies") == Some(stem))
    };
    if typed == meant || is_plural_of(&typed, &meant) || is_plural_of(&meant, &typed) {
        return true;
    }
    let digits = |name: &str| name.matches(|letter: char| letter.is_ascii_digit()).collect::<String>();
    let is_swap = || typed.len() == meant.len() && strsim::levenshtein(&typed, &meant) == 2;
    let shortest = if typed.len() == meant.len() { 5 } else { 3 };
    strsim::osa_distance(&typed, &meant) == 1
        && digits(&typed) == digits(&meant)
        && (is_swap() || typed.len().max(meant.len()) >= shortest)
}

/// For the names of resources: one slip of the keyboard apart.
/// Names that differ in a digit, such as `db-1` and `db-2`, are meant to.
pub fn is_near_miss(written: &str, known: &str) -> bool {
    let without_digits = |name: &'_ str| name.replace(|c: char| c.is_ascii_digit(), "");
    written.len().abs_diff(known.len()) <= 1
        && known.len() >= 3
        && strsim::osa_distance(&written.to_lowercase(), &known.to_lowercase()) <= 1
        && without_digits(written) != without_digits(known)
        && !has_other_letter_as_a_part(written, known)
}

/// As in `zone-a` and `zone-b`.
fn has_other_letter_as_a_part(written: &str, known: &str) -> bool {
    written
        .split(['-', '.'])
        .zip(known.split(['-', '.']))
        .any(|(own, other)| own != other && own.len() <= 2 && other.len() <= 2)
}

/// [`near`], as a hint.
pub fn did_you_mean<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    near(wanted, candidates).map(|best| format!("did you mean \"{best}\"?"))
}

/// Like [`did_you_mean`], but lists all candidates when none is near.
// Inlined, the join over a fixed array of names makes LLVM's time grow exponentially with their number.
#[inline(never)]
pub fn one_of(wanted: &str, candidates: &[&str]) -> String {
    did_you_mean(wanted, candidates.iter().copied())
        .unwrap_or_else(|| format!("expected one of: {}", candidates.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::is_slip;

    #[test]
    fn a_slip_is_narrower_than_the_names_that_projects_choose() {
        for (typed, meant) in [
            ("dependOn", "dependsOn"),
            ("target_namespace", "targetNamespace"),
            ("nmae", "name"),
            ("intervel", "interval"),
            ("policy", "policies"),
            ("patch", "patches"),
        ] {
            assert!(is_slip(typed, meant), "{typed}");
        }
        for (typed, meant) in
            [("minReplicas", "maxReplicas"), ("ipv4Pool", "ipv6Pool"), ("ecs", "eks"), ("sort", "port"), ("ca", "c")]
        {
            assert!(!is_slip(typed, meant), "{typed}");
        }
    }
}
