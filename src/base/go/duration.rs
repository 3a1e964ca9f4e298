//! Durations such as `1h30m`. The largest unit is the hour.

/// `None` if `text` is no duration.
pub fn seconds(text: &str) -> Option<f64> {
    const UNITS: [(&str, f64); 8] =
        [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("μs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let (mut rest, mut seconds) = (text.strip_prefix(['+', '-']).unwrap_or(text), 0.0);
    if rest == "0" {
        return Some(0.0);
    }
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        seconds += number.parse::<f64>().ok()? * UNITS.iter().find(|(name, _)| *name == unit)?.1;
        if after.is_empty() {
            return Some(if text.starts_with('-') { -seconds } else { seconds });
        }
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_go_reads() {
        assert_eq!(["1h30m", "-1.5s", "0"].map(seconds), [Some(5400.0), Some(-1.5), Some(0.0)]);
        assert_eq!(["", "5", "1d", "h", "1h 30m"].map(seconds), [None; 5]);
    }
}
