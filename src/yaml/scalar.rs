//! What a bare scalar means, by the rules that kustomize reads and prints with.

/// The type of a scalar, and its value unless that is its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resolved {
    Null,
    Boolean(bool),
    /// Whole floats such as `1.0` and `1e3` are integers too: output passes through JSON.
    Integer(i128),
    Float(f64),
    String,
}

pub fn resolve(text: &str) -> Resolved {
    match text.as_bytes().first() {
        None => Resolved::Null,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => number(text).unwrap_or(Resolved::String),
        Some(b'~' | b'n' | b'N' | b't' | b'T' | b'f' | b'F') => match text {
            "~" | "null" | "Null" | "NULL" => Resolved::Null,
            "true" | "True" | "TRUE" => Resolved::Boolean(true),
            "false" | "False" | "FALSE" => Resolved::Boolean(false),
            _ => Resolved::String,
        },
        Some(_) => Resolved::String,
    }
}

/// Whether this is `.inf`, `.nan` or the like, for which JSON has no number.
#[inline]
pub fn is_not_finite(text: &str) -> bool {
    matches!(text.as_bytes(), [b'.', _, _, _] | [_, b'.', _, _, _])
        && matches!(resolve(text), Resolved::Float(number) if !number.is_finite())
}

/// The words that only YAML 1.1 reads as booleans.
pub fn legacy_boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// Whether a YAML 1.1 reader would take this text, unquoted, for something other than a string.
pub fn looks_typed(text: &str) -> bool {
    resolve(text) != Resolved::String
        || (text.len() <= 3 && legacy_boolean(text).is_some())
        || (text.starts_with(|first: char| first.is_ascii_digit() || first == '+' || first == '-')
            && (is_base_60(text) || is_timestamp(text)))
}

fn number(text: &str) -> Option<Resolved> {
    match text {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => return Some(Resolved::Float(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => return Some(Resolved::Float(f64::NEG_INFINITY)),
        ".nan" | ".NaN" | ".NAN" => return Some(Resolved::Float(f64::NAN)),
        _ if text.contains('_') && !text.starts_with('.') => return finite_number(&text.replace('_', "")),
        _ => {}
    }
    finite_number(text)
}

fn finite_number(text: &str) -> Option<Resolved> {
    if let Some(integer) = integer(text) {
        return Some(Resolved::Integer(integer));
    }
    let is_decimal = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'));
    let float: f64 = is_decimal.then(|| text.parse().ok())?.filter(|float: &f64| float.is_finite())?;
    let whole = (float.fract() == 0.0 && float.abs() < 1e20).then(|| integer(&float.to_string())).flatten();
    Some(whole.map_or(Resolved::Float(float), Resolved::Integer))
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (unsigned.len() == text.len() || i64::try_from(value).is_ok()).then_some(value)
}

/// `12:30` and the like, which YAML 1.1 reads as one number.
fn is_base_60(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let Some((first, rest)) = whole.split_once(':') else { return false };
    first.starts_with(|c: char| c.is_ascii_digit())
        && digits(first)
        && digits(fraction)
        && rest.split(':').all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

pub fn is_timestamp(text: &str) -> bool {
    timestamp(text).is_some()
}

fn timestamp(text: &str) -> Option<()> {
    let rest = &mut &*text;
    let year = take_number(rest, 4..=4, "-")?;
    let month = take_number(rest, 1..=2, "-")?;
    let day = take_number(rest, 1..=2, "")?;
    let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = [31, 28 + u32::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    (1..=*days.get((month as usize).checked_sub(1)?)?).contains(&day).then_some(())?;
    if rest.is_empty() {
        return Some(());
    }
    let has_zone = rest.starts_with(['T', 't']);
    *rest = if has_zone { &rest[1..] } else { rest.strip_prefix(' ')?.trim_start_matches(' ') };
    let (hour, minute) = (take_number(rest, 1..=2, ":")?, take_number(rest, 1..=2, ":")?);
    (hour < 24 && minute < 60 && take_number(rest, 1..=2, "")? < 60).then_some(())?;
    if let Some(fraction) = rest.strip_prefix(['.', ',']).filter(|more| more.starts_with(|c: char| c.is_ascii_digit()))
    {
        *rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    if has_zone && *rest != "Z" {
        *rest = rest.strip_prefix(['+', '-'])?;
        (take_number(rest, 2..=2, ":")? <= 24 && take_number(rest, 2..=2, "")? <= 60).then_some(())?;
    }
    (rest.is_empty() || (has_zone && *rest == "Z")).then_some(())
}

fn take_number(rest: &mut &str, lengths: std::ops::RangeInclusive<usize>, separator: &str) -> Option<u32> {
    let length = rest.bytes().take_while(u8::is_ascii_digit).count();
    let value = lengths.contains(&length).then(|| rest[..length].parse().ok())??;
    *rest = rest[length..].strip_prefix(separator)?;
    Some(value)
}

/// The shortest text for a float, with an exponent below 1e-4 and from 1e6 on.
pub fn format_float(float: f64) -> String {
    let scientific = format!("{float:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => float.to_string(),
    }
}
