//! Reads etcd's settings as etcd does.

use rustc_hash::FxHashMap;

use super::launches::{self, Launch};
use crate::analysis::check::container::{Container, UNKNOWN};
use crate::yaml::parse;

/// One kind of etcd's ports, with the names of its settings.
pub struct Listener {
    pub role: &'static str,
    pub usual_port: i64,
    pub url_flags: &'static [&'static str],
    /// What the names of its flags for TLS start with.
    pub prefix: &'static str,
    /// Where a configuration file has those.
    section: &'static str,
}

pub const LISTENERS: [Listener; 2] = [
    Listener {
        role: "client",
        usual_port: 2379,
        url_flags: &["listen-client-urls", "listen-client-http-urls"],
        prefix: "",
        section: "client-transport-security",
    },
    Listener {
        role: "peer",
        usual_port: 2380,
        url_flags: &["listen-peer-urls"],
        prefix: "peer-",
        section: "peer-transport-security",
    },
];

/// What one etcd is told by its flags, variables and file together.
#[derive(Default)]
pub struct Settings {
    /// By the names of the flags.
    values: FxHashMap<String, String>,
    is_partly_hidden: bool,
    is_proxy: bool,
    may_vary: bool,
}

pub fn is_unknown(text: &str) -> bool {
    text.contains(UNKNOWN) || text.contains("$(") || text.contains("${")
}

impl Settings {
    /// One for each start of etcd in the container.
    pub fn of(container: &Container<'_>) -> Vec<Self> {
        Self::in_pod(container, UNKNOWN)
    }

    /// The same in the Pod of this name.
    pub fn in_pod(container: &Container<'_>, pod_name: &str) -> Vec<Self> {
        launches::find(container, pod_name)
            .into_iter()
            .filter_map(|launch| Self::of_launch(launch, container))
            .collect()
    }

    /// `None` for a run that serves nothing of its own.
    fn of_launch(Launch { arguments, environment, may_vary }: Launch, container: &Container<'_>) -> Option<Self> {
        let mut settings =
            Self { is_partly_hidden: environment.is_open || arguments.is_none(), may_vary, ..Self::default() };
        let as_flag = |(name, value): (&String, &String)| {
            Some((name.strip_prefix("ETCD_")?.to_lowercase().replace('_', "-"), value.clone()))
        };
        settings.values.extend(environment.variables.iter().filter(|(_, value)| !value.is_empty()).filter_map(as_flag));
        if container.node.text_at(&["image"]).contains("bitnami") {
            // Its entry point listens on every address unless it is told otherwise.
            settings.values.entry("listen-client-urls".to_owned()).or_insert("http://0.0.0.0:2379".to_owned());
        }
        let arguments = arguments.unwrap_or_default();
        match arguments.first().map(String::as_str) {
            Some("gateway" | "--version" | "--help") => return None,
            first => settings.is_proxy = first == Some("grpc-proxy"),
        }
        settings.read_flags(&arguments);
        // An image's own entry point may add any flag.
        settings.is_partly_hidden |= container.node.items_at(&["command"]).is_empty()
            && arguments.is_empty()
            && settings.get("listen-client-urls").is_none();
        Some(settings.get("config-file").map(|path| Self::of_file(container.file(path))).unwrap_or(settings))
    }

    fn read_flags(&mut self, arguments: &[String]) {
        for (at, word) in arguments.iter().enumerate() {
            let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) else {
                let is_a_value = at > 0 && arguments[at - 1].starts_with('-') && !arguments[at - 1].contains('=');
                self.is_partly_hidden |= is_unknown(word) && !is_a_value;
                continue;
            };
            let is_switch = flag.ends_with("cert-auth") || flag.ends_with("auto-tls");
            let bare = if is_switch { "true" } else { arguments.get(at + 1).map_or("", String::as_str) };
            let (name, value) = flag.split_once('=').unwrap_or((flag, bare));
            self.values.insert(name.to_owned(), value.to_owned());
        }
    }

    /// With a file, etcd ignores every flag and variable.
    fn of_file(text: Option<&str>) -> Self {
        let Some(file) = text.and_then(parse::embedded) else {
            return Self { is_partly_hidden: true, ..Self::default() };
        };
        // The keys for TLS count only in their sections.
        let is_for_tls = |key: &str| ["-file", "-auth", "-tls"].iter().any(|end| key.ends_with(end));
        let top =
            file.entries().iter().filter(|(key, _)| !is_for_tls(key)).map(|(key, value)| (key.to_string(), value));
        let tls = LISTENERS.iter().flat_map(|listener| {
            file.entries_at(&[listener.section]).iter().map(|(key, value)| (format!("{}{key}", listener.prefix), value))
        });
        let set = top.chain(tls).filter(|(_, value)| !value.is_null());
        Self { values: set.map(|(name, value)| (name, value.text().to_owned())).collect(), ..Self::default() }
    }

    pub fn get(&self, flag: &str) -> Option<&str> {
        self.values.get(flag).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// `None` also if a part of it is not known.
    pub fn known(&self, flag: &str) -> Option<&str> {
        self.get(flag).filter(|value| !is_unknown(value))
    }

    /// Empty if the flag is not set, and `None` if that is not known. A URL's host may be unknown.
    pub fn urls(&self, flag: &str) -> Option<Vec<Url<'_>>> {
        let Some(list) = self.get(flag) else { return (!self.is_partly_hidden).then(Vec::new) };
        list.split(',')
            .map(|url| Some(Url::parse(url)).filter(|url| url.port.is_some() && !is_unknown(url.scheme)))
            .collect()
    }

    /// Whether something that cannot be read may set what the known settings do not.
    pub fn is_partly_hidden(&self) -> bool {
        self.is_partly_hidden
    }

    pub fn is_proxy(&self) -> bool {
        self.is_proxy
    }

    /// Whether a script may give it other settings than these.
    pub fn may_vary(&self) -> bool {
        self.may_vary
    }
}

/// An address on which etcd listens, or at which it is called.
pub struct Url<'t> {
    /// The whole text, if it has no `://`.
    pub scheme: &'t str,
    pub host: &'t str,
    pub port: Option<i64>,
}

impl<'t> Url<'t> {
    pub fn parse(text: &'t str) -> Self {
        let (scheme, address) = text.trim().split_once("://").unwrap_or((text.trim(), ""));
        Self::at(scheme, address)
    }

    /// `address` is a host, with or without a port.
    pub fn at(scheme: &'t str, address: &'t str) -> Self {
        let address = address.trim_end_matches('/');
        match address.rsplit_once(':').map(|(host, port)| (host, port.parse())) {
            Some((host, Ok(port))) => Self { scheme, host, port: Some(port) },
            _ => Self { scheme, host: address, port: None },
        }
    }

    /// Whether only its own Pod can connect.
    pub fn is_local(&self) -> bool {
        self.scheme.starts_with("unix")
            || ["127.", "localhost", "[::1]"].iter().any(|local| self.host.starts_with(local))
    }
}
