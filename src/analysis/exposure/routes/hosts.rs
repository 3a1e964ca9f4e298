//! The hosts of routes and listeners, and the names of Services.

/// Whether `pattern`, which may be `*` or start with `*.`, takes in all that `host` does.
pub fn covers_host(pattern: &str, host: &str) -> bool {
    let (pattern, host) = (pattern.to_ascii_lowercase(), host.to_ascii_lowercase());
    pattern == host || pattern.strip_prefix('*').is_some_and(|suffix| host.ends_with(suffix))
}

/// The hosts that both sides accept. An empty side accepts any, and so may a value that is not known.
pub fn common_hosts(listener: &[&str], route: &[&str]) -> Vec<Option<String>> {
    let [listener, route] = [listener, route].map(|hosts| if hosts.is_empty() { &["*"] } else { hosts });
    let is_unknown = |host: &str| host.contains('$') || host.contains("{{") || host == crate::resource::MASK;
    let narrower = |own: &str, wanted: &str| match covers_host(own, wanted) || is_unknown(own) || is_unknown(wanted) {
        true => Some(if wanted == "*" { own } else { wanted }.to_owned()),
        false => covers_host(wanted, own).then(|| own.to_owned()),
    };
    let pairs = route.iter().flat_map(|wanted| listener.iter().filter_map(|own| narrower(own, wanted)));
    let mut hosts: Vec<_> = pairs.map(|host| Some(host).filter(|host| host != "*")).collect();
    hosts.dedup();
    hosts
}

/// The namespace and name of the Service that a host name means from `namespace`, if it can mean one.
pub fn service_named<'a>(host: &'a str, namespace: &'a str) -> Option<(&'a str, &'a str)> {
    match host.split('.').collect::<Vec<_>>()[..] {
        [name] => Some((namespace, name)),
        [name, namespace] | [name, namespace, "svc", ..] => Some((namespace, name)),
        _ => None,
    }
}
