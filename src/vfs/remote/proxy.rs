//! Chooses a proxy from the environment as Go's programs do, kustomize and helm among them.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::http::Uri;

/// `variable` reads the environment.
pub fn proxy_for(address: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let either_case = |name: &str| {
        [name.to_owned(), name.to_lowercase()].iter().find_map(|name| variable(name).filter(|value| !value.is_empty()))
    };
    let is_https = address.scheme_str() == Some("https");
    let proxy = either_case(if is_https { "HTTPS_PROXY" } else { "HTTP_PROXY" })?;
    let host = address.host()?.trim_matches(['[', ']']).to_lowercase();
    let port = address.port_u16().unwrap_or(if is_https { 443 } else { 80 });
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let exceptions = either_case("NO_PROXY").unwrap_or_default().to_lowercase();
    let is_direct = is_local || exceptions.split(',').any(|exception| covers(exception.trim(), &host, port));
    (!is_direct).then_some(proxy)
}

fn covers(exception: &str, host: &str, port: u16) -> bool {
    let ip = host.parse::<IpAddr>().ok();
    if exception == "*" {
        return true;
    } else if let Ok(range) = exception.parse::<IpNet>() {
        return ip.is_some_and(|ip| range.contains(&ip));
    }
    let name = match exception.rsplit_once(':').filter(|_| exception.parse::<IpAddr>().is_err()) {
        Some((name, only_port)) if only_port.parse() == Ok(port) => name.trim_matches(['[', ']']),
        Some(_) => return false,
        None => exception,
    };
    if let Ok(listed) = name.parse::<IpAddr>() {
        return ip == Some(listed);
    }
    // With a dot before it, a domain stands only for the names below it.
    match name.trim_start_matches('*').strip_prefix('.') {
        _ if name.is_empty() || ip.is_some() => false,
        Some(domain) => host.ends_with(&format!(".{domain}")),
        None => host == name || host.ends_with(&format!(".{name}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn goes_by_the_scheme_and_the_exceptions() {
        for (address, exceptions, expected) in [
            ("http://a.example", "", Some("plain")),
            ("https://a.example", "", Some("secure")),
            ("https://localhost:1", "", None),
            ("http://127.0.0.2", "", None),
            ("http://a.example", "*", None),
            ("http://a.example", "other, A.example", None),
            ("http://b.a.example", "a.example", None),
            ("http://ba.example", "a.example", Some("plain")),
            ("http://a.example", ".a.example", Some("plain")),
            ("http://b.a.example", "*.a.example", None),
            ("https://a.example", "a.example:443", None),
            ("http://a.example", "a.example:443", Some("plain")),
            ("http://192.0.2.7", "192.0.2.0/24", None),
            ("http://[2001:db8::1]:81", "[2001:db8::1]:81", None),
            ("http://[2001:db8::1]", "2001:db8::1", None),
        ] {
            let environment =
                [("http_proxy", "plain"), ("HTTPS_PROXY", "secure"), ("ALL_PROXY", "all"), ("no_proxy", exceptions)];
            let variable =
                |name: &str| environment.iter().find(|(own, _)| *own == name).map(|(_, value)| value.to_string());
            assert_eq!(proxy_for(&address.parse().unwrap(), variable).as_deref(), expected, "{address} {exceptions}");
        }
    }
}
