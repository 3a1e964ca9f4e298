//! The forms of text that Kubernetes accepts.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;

/// One form of text: the test for it, and the words that describe it in a hint.
pub struct Syntax {
    pub accepts: fn(&str) -> bool,
    pub description: &'static str,
}

impl Syntax {
    /// Whether a name that starts with `text` can have this form. Such a start may end in a dash.
    pub fn accepts_as_prefix(&self, text: &str) -> bool {
        (self.accepts)(&text.strip_suffix('-').map_or(text.to_owned(), |stem| format!("{stem}a")))
    }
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

pub const ANNOTATION_KEY: Syntax = Syntax { accepts: is_annotation_key, ..QUALIFIED_NAME };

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

pub const SUBDOMAIN: Syntax = Syntax {
    accepts: is_subdomain,
    description: "up to 253 lower-case letters, digits, dashes and dots, with a letter or digit at each end",
};

pub const WILDCARD_HOST: Syntax = Syntax {
    accepts: |text| text.len() <= 253 && is_subdomain(text.strip_prefix("*.").unwrap_or(text)),
    description: "a lower-case DNS name with no port or path, such as shop.example.com or *.example.com",
};

pub const PATH_SEGMENT: Syntax = Syntax {
    accepts: |text| !matches!(text, "." | "..") && !text.contains(['/', '%']),
    description: "a name without `/` or `%`",
};

pub const DATA_KEY: Syntax = Syntax {
    accepts: |text| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        (1..=253).contains(&text.len()) && text.bytes().all(is_allowed) && text != "." && !text.starts_with("..")
    },
    description: "up to 253 letters, digits, dashes, dots and underscores",
};

pub const RELATIVE_PATH: Syntax = Syntax {
    accepts: |text| !text.starts_with('/') && (FORWARD_PATH.accepts)(text),
    description: "a relative path with no `..` in it",
};

pub const FORWARD_PATH: Syntax =
    Syntax { accepts: |text| text.split('/').all(|part| part != ".."), description: "a path with no `..` in it" };

pub const PREFIXED_NAME: Syntax = Syntax {
    accepts: |text| text.split_once('/').is_some_and(|(domain, rest)| is_subdomain(domain) && is_url_path(rest)),
    description: "a name after a domain, such as example.com/thing",
};

pub const DRIVER_NAME: Syntax = Syntax {
    accepts: |text| text.len() <= 63 && is_subdomain(&text.to_lowercase()),
    description: "a DNS name of up to 63 characters, such as disk.example.com",
};

pub const C_IDENTIFIER: Syntax = Syntax {
    accepts: |text| {
        text.starts_with(|first: char| !first.is_ascii_digit())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    },
    description: "letters, digits and underscores, with no digit first",
};

pub const ADDRESS: Syntax =
    Syntax { accepts: |text| address(text).is_some(), description: "an IP address, such as 192.0.2.10" };

pub const PLAIN_ADDRESS: Syntax = Syntax {
    accepts: |text| text.parse::<IpAddr>().is_ok_and(|ip| ip == ip.to_canonical()),
    description: "an IP address with no leading zeros, such as 192.0.2.10",
};

pub const PLAIN_RANGE: Syntax = Syntax {
    accepts: |text| {
        let is_plain = text.split_once('/').is_some_and(|(start, _)| (PLAIN_ADDRESS.accepts)(start));
        is_plain && text.parse::<IpNet>().is_ok_and(|range| range == range.trunc())
    },
    description: "a range that starts at its first address and has no leading zeros, such as 192.0.2.0/24",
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

pub fn is_dns_part(text: &str) -> bool {
    is_word(text, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

pub fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_part)
}

/// Unlike a label's, it may have capitals in its prefix.
pub fn is_annotation_key(text: &str) -> bool {
    (QUALIFIED_NAME.accepts)(&text.to_lowercase())
}

fn is_label_text(text: &str) -> bool {
    text.len() <= 63 && is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

fn decimal<T: std::str::FromStr>(text: &str) -> Option<T> {
    if text.starts_with('+') { None } else { text.parse().ok() }
}

/// In these fields Kubernetes still reads `010.0.0.1` as 10.0.0.1, and `::ffff:1.2.3.4` as IPv4.
pub fn address(text: &str) -> Option<IpAddr> {
    let octets =
        text.split('.').map(decimal).collect::<Option<Vec<u8>>>().and_then(|octets| <[u8; 4]>::try_from(octets).ok());
    octets.map(|octets| Ipv4Addr::from(octets).into()).or_else(|| text.parse().ok()).map(|ip: IpAddr| ip.to_canonical())
}

pub fn range(text: &str) -> Option<IpNet> {
    let (start, length) = text.split_once('/')?;
    let ip = if start.contains(':') { start.parse().ok()? } else { address(start)? };
    IpNet::new(ip, decimal(length)?).ok()
}

fn is_range(text: &str) -> bool {
    range(text.trim()).is_some()
}

/// Unspecified, loopback and link-local addresses would capture a node's own traffic.
pub fn is_special(ip: IpAddr) -> bool {
    let is_link_local = match ip {
        IpAddr::V4(ip) => ip.is_link_local() || ip.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.segments()[0] & 0xff0f == 0xff02,
    };
    ip.is_unspecified() || ip.is_loopback() || is_link_local
}

fn is_url_path(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte))
}

/// The server skips line breaks, and does not mind stray bits in the last digit.
pub fn base64(text: &str) -> Option<Vec<u8>> {
    use base64::engine::{Engine, GeneralPurpose, GeneralPurposeConfig};
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    LENIENT.decode(text.replace(['\n', '\r'], "")).ok()
}
