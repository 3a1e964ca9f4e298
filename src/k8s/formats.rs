//! The `format` of a string in a CRD's schema. The server ignores one that it does not know.

use std::net::Ipv6Addr;

use crate::base::go::duration;
use crate::k8s::api::Releases;
use crate::k8s::syntax::{self, DNS_LABEL};
use crate::yaml::scalar::is_timestamp;

/// Whether the server has a test for it, which `accepts` may lack.
pub fn is_known(format: &str) -> bool {
    const NAMES: &str = "bsonobjectid uri email hostname ipv4 ipv6 cidr mac uuid uuid3 uuid4 uuid5 isbn isbn10 isbn13 \
        creditcard ssn hexcolor rgbcolor byte password date duration datetime k8sshortname k8slongname";
    NAMES.split(' ').any(|name| name == format.replace('-', ""))
}

pub fn accepts(format: &str, text: &str, releases: Releases) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    match format.replace('-', "").as_str() {
        "byte" => !text.is_empty() && !text.contains(['\n', '\r']) && syntax::base64(text).is_some(),
        "date" => text.len() == 10 && is_timestamp(text),
        "datetime" => text.len() > 10 && is_timestamp(&text.to_uppercase()) && !text.contains(' '),
        "duration" => duration::seconds(text).is_some() || has_amount_and_unit(text),
        "ipv4" => text.contains('.') && syntax::address(text).is_some(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "cidr" => syntax::range(text).is_some(),
        "mac" => text.split([':', '-', '.']).all(is_hex) && [14, 17, 19, 23, 49, 59].contains(&text.len()),
        "uri" => is_request_uri(text),
        "email" => text.rsplit_once('@').is_some_and(|(user, domain)| !user.is_empty() && !domain.is_empty()),
        "hostname" => {
            let is_label =
                |label: &str| (1..=63).contains(&label.len()) && !label.contains([' ', '_', '/', ':', '*', '%', '@']);
            let has_top_domain =
                text.rsplit_once('.').is_none_or(|(_, top)| top.len() > 1 && top.chars().all(char::is_alphabetic));
            text.len() <= 255 && !text.starts_with('-') && has_top_domain && text.split('.').all(is_label)
        }
        "uuid" | "uuid3" | "uuid4" | "uuid5" => is_hex(&text.replace('-', "")) && text.replace('-', "").len() == 32,
        "bsonobjectid" => is_hex(text) && text.len() == 24,
        "hexcolor" => {
            text.strip_prefix('#').or(Some(text)).is_some_and(|digits| is_hex(digits) && [3, 6].contains(&digits.len()))
        }
        "k8sshortname" if releases.are_all_since(34) => (DNS_LABEL.accepts)(text),
        "k8slongname" if releases.are_all_since(34) => syntax::is_subdomain(text),
        _ => true,
    }
}

/// Besides Go's durations, the server takes any text with something like `3 days` in it.
fn has_amount_and_unit(text: &str) -> bool {
    const SHORT: [&str; 11] = ["ns", "us", "µs", "ms", "s", "m", "h", "hr", "d", "w", "wk"];
    const STEMS: [&str; 8] = ["nano", "micro", "milli", "sec", "min", "hour", "day", "week"];
    text.split(|c: char| c.is_ascii_digit()).skip(1).any(|after| {
        let unit = after.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
        SHORT.contains(&unit.as_str()) || STEMS.iter().any(|stem| unit.starts_with(stem))
    })
}

/// An absolute URL or an absolute path.
pub fn is_request_uri(text: &str) -> bool {
    let is_scheme = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    text == "*" || text.starts_with('/') || text.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme))
}
