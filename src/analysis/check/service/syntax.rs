//! The forms of text that Kubernetes accepts.

use std::net::{IpAddr, Ipv4Addr};

pub struct Syntax {
    pub accepts: fn(&str) -> bool,
    pub description: &'static str,
}

pub const DNS_LABEL: Syntax = Syntax {
    accepts: |text| text.len() <= 63 && is_dns_part(text),
    description: "up to 63 lower-case letters, digits and dashes, with no dash at either end",
};

pub const SERVICE_NAME: Syntax = Syntax {
    accepts: |text| (DNS_LABEL.accepts)(text) && text.starts_with(|first: char| first.is_ascii_lowercase()),
    description: "up to 63 lower-case letters, digits and dashes, with a letter first and no dash last",
};

pub const HOST_NAME: Syntax = Syntax {
    accepts: |text| is_subdomain(text.strip_suffix('.').unwrap_or(text)),
    description: "a lower-case DNS name, such as db.example.com",
};

pub const QUALIFIED_NAME: Syntax = Syntax {
    accepts: |text| match text.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_label_text(name),
        None => is_label_text(text),
    },
    description: "up to 63 letters, digits, dashes, dots and underscores, perhaps after a prefix such as example.com/",
};

pub const LABEL_VALUE: Syntax = Syntax {
    accepts: |text| text.is_empty() || is_label_text(text),
    description: "up to 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end",
};

pub const PORT_NAME: Syntax = Syntax {
    accepts: |text| {
        text.len() <= 15 && is_dns_part(text) && !text.contains("--") && text.contains(|c: char| c.is_ascii_lowercase())
    },
    description: "a number without quotes, or a name of up to 15 lower-case letters, digits and single dashes",
};

pub const RANGE: Syntax = Syntax { accepts: is_range, description: "a range of addresses, such as 192.0.2.0/24" };

pub const RANGES: Syntax = Syntax {
    accepts: |text| text.trim().is_empty() || text.split(',').all(is_range),
    description: "ranges of addresses with commas between them, such as 192.0.2.0/24,198.51.100.0/24",
};

pub const TIME: Syntax = Syntax {
    accepts: |text| text.get(10..11) == Some("T") && crate::yaml::scalar::is_timestamp(text),
    description: "a time such as 2026-01-02T15:04:05Z",
};

fn is_word(text: &str, is_end: fn(&u8) -> bool, joiners: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_end)
        && bytes.last().is_some_and(is_end)
        && bytes.iter().all(|byte| is_end(byte) || joiners.contains(byte))
}

fn is_dns_part(text: &str) -> bool {
    is_word(text, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_part)
}

fn is_label_text(text: &str) -> bool {
    text.len() <= 63 && is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

fn decimal<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// In these fields Kubernetes still reads `010.0.0.1` as 10.0.0.1, and `::ffff:1.2.3.4` as IPv4.
pub fn address(text: &str) -> Option<IpAddr> {
    let octets =
        text.split('.').map(decimal).collect::<Option<Vec<u8>>>().and_then(|octets| <[u8; 4]>::try_from(octets).ok());
    octets.map(|octets| Ipv4Addr::from(octets).into()).or_else(|| text.parse().ok()).map(|ip: IpAddr| ip.to_canonical())
}

fn is_range(text: &str) -> bool {
    text.trim().split_once('/').is_some_and(|(start, length)| {
        let longest = if start.contains(':') { 128 } else { 32 };
        address(start).is_some() && decimal::<u8>(length).is_some_and(|length| length <= longest)
    })
}
