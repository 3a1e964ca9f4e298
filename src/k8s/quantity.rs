//! Amounts such as `500m` and `8Gi`.

use crate::yaml::Node;
use crate::yaml::scalar::Resolved;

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
}

/// A factor, and a power of ten.
fn scale(suffix: &str) -> Option<(i128, i32)> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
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
}
