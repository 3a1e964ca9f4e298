//! Amounts such as `500m` and `8Gi`.

use crate::yaml::Node;
use crate::yaml::scalar::Resolved;

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// In thousandths, rounded away from zero as the API server does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(pub i128);

impl Quantity {
    pub const fn whole(units: i128) -> Self {
        Self(units * 1000)
    }

    pub fn of(node: &Node) -> Option<Self> {
        match node.resolve()? {
            Resolved::String => Self::parse(node.text().trim()),
            Resolved::Integer(units) => Some(Self(units.saturating_mul(1000))),
            Resolved::Float(units) => Self::parse(&units.to_string()),
            Resolved::Null => Some(Self(0)),
            Resolved::Boolean(_) => None,
        }
    }

    /// The server reads a missing number as zero, so `Mi` alone is a quantity too.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (number, suffix) =
            unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if text.is_empty() || fraction.contains('.') {
            return None;
        }
        let fraction = &fraction[..fraction.len().min(12)];
        let digits = whole.bytes().chain(fraction.bytes());
        let digits = digits.fold(0i128, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
        let (factor, exponent) = scale(suffix)?;
        let exponent = exponent.saturating_add(3 - fraction.len() as i32);
        let (scaled, power) = (digits.saturating_mul(factor), 10i128.saturating_pow(exponent.unsigned_abs()));
        let size =
            if exponent >= 0 { scaled.saturating_mul(power) } else { scaled / power + i128::from(scaled % power != 0) };
        Some(Self(if text.starts_with('-') { -size } else { size }))
    }

    pub fn is_whole(self) -> bool {
        self.0 % 1000 == 0
    }

    /// As the server prints it, with the kind of suffix that `sample` has: `1000m` is `1`, and `1.5Gi` is `1536Mi`.
    pub fn written_like(self, sample: &str) -> String {
        let (mut number, mut steps) = (self.0, 0);
        if sample.ends_with('i') && self.is_whole() && number.abs() >= 1024 * 1000 {
            number /= 1000;
            while number % 1024 == 0 && steps < BINARY.len() {
                (number, steps) = (number / 1024, steps + 1);
            }
            return format!("{number}{}", steps.checked_sub(1).map_or("", |at| BINARY[at]));
        } else if number == 0 {
            return "0".to_owned();
        }
        let suffixes = &DECIMAL[2..];
        while number % 1000 == 0 && steps + 1 < suffixes.len() {
            (number, steps) = (number / 1000, steps + 1);
        }
        let has_exponent = sample.contains(['e', 'E']) && sample.ends_with(|c: char| c.is_ascii_digit());
        if has_exponent && steps != 1 {
            format!("{number}e{}", 3 * steps as i32 - 3)
        } else {
            format!("{number}{}", suffixes[steps])
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    pub fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }
}

/// A factor, and a power of ten.
fn scale(suffix: &str) -> Option<(i128, i32)> {
    if let Some(at) = DECIMAL.iter().position(|known| *known == suffix) {
        Some((1, 3 * at as i32 - 9))
    } else if let Some(at) = BINARY.iter().position(|known| *known == suffix) {
        Some((1 << (10 * (at + 1)), 0))
    } else {
        Some((1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities() {
        let cases =
            [("1.5Gi", 1_610_612_736_000), ("500m", 500), ("1e3", 1_000_000), ("-0.0001", -1), ("1n", 1), ("+.5", 500)];
        for (text, thousandths) in cases {
            assert_eq!(Quantity::parse(text), Some(Quantity(thousandths)), "{text}");
        }
        for text in ["", "1Gb", "1K", "1 Gi", "1.2.3", "1e", "ten", "1mi"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }

    #[test]
    fn each_is_printed_as_the_server_does() {
        let cases = "1000m=1 0.25=250m 1.5Gi=1536Mi 1024Mi=1Gi 0.5Ki=512 1.0001Ki=1024103m 1000M=1G 1500=1500 2000=2k \
                     12e6=12e6 1e2=100 0Gi=0 -1.5=-1500m";
        for (text, printed) in cases.split(' ').filter_map(|case| case.split_once('=')) {
            assert_eq!(Quantity::parse(text).unwrap().written_like(text), printed);
        }
    }
}
