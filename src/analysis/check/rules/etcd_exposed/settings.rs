//! Reads etcd's settings as etcd does, and says which of its ports let in a caller without a certificate.

use rustc_hash::FxHashMap;

use super::launches::{self, Launch};
use crate::analysis::check::container::{Container, UNKNOWN};
use crate::yaml::parse;

/// One kind of etcd's ports, with the names of its settings.
pub struct Listener {
    role: &'static str,
    pub usual_port: i64,
    url_flags: &'static [&'static str],
    /// What the names of its flags for TLS start with.
    prefix: &'static str,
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
const PROXY_PORT: i64 = 23790;

/// What is known of a port that is not shown to ask for a certificate.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guard {
    None,
    Unreadable,
}

/// A port of etcd that lets in a caller with no certificate, or may.
pub struct OpenPort {
    pub role: &'static str,
    pub number: i64,
    pub guard: Guard,
}

/// What one etcd is told by its flags, variables and file together.
#[derive(Default)]
pub struct Settings {
    /// By the names of the flags.
    values: FxHashMap<String, String>,
    /// Whether something that cannot be read may set what these do not.
    is_partly_hidden: bool,
    is_proxy: bool,
}

fn is_unknown(text: &str) -> bool {
    text.contains(UNKNOWN) || text.contains("$(") || text.contains("${")
}

impl Settings {
    /// One for each start of etcd in the container.
    pub fn of(container: &Container<'_>) -> Vec<Self> {
        launches::find(container).into_iter().filter_map(|launch| Self::of_launch(launch, container)).collect()
    }

    /// `None` for a run that serves nothing of its own.
    fn of_launch(Launch { arguments, environment }: Launch, container: &Container<'_>) -> Option<Self> {
        let mut settings = Self { is_partly_hidden: environment.is_open || arguments.is_none(), ..Self::default() };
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
        let mut settings = Self::default();
        for listener in &LISTENERS {
            let urls = listener.url_flags.iter().filter_map(|flag| Some(((*flag).to_owned(), file.get(flag)?)));
            let tls = file
                .entries_at(&[listener.section])
                .iter()
                .map(|(key, value)| (format!("{}{key}", listener.prefix), value));
            settings.values.extend(
                urls.chain(tls)
                    .filter(|(_, value)| !value.is_null())
                    .map(|(name, value)| (name, value.text().to_owned())),
            );
        }
        settings
    }

    fn get(&self, flag: &str) -> Option<&str> {
        self.values.get(flag).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// What stands between a caller and a port with TLS. `None` if etcd asks for a certificate there.
    fn guard_with_tls(&self, prefix: &str) -> Option<Guard> {
        let get = |flag: &str| self.get(&format!("{prefix}{flag}"));
        let is_on = |flag| get(flag).is_some_and(|value| ["true", "t", "1"].contains(&&*value.to_lowercase()));
        if get("cert-file").is_none() && is_on("auto-tls") {
            // The certificate that etcd makes for itself comes with settings that ask for none.
            Some(Guard::None)
        } else if get("trusted-ca-file").is_some() || is_on("client-cert-auth") {
            None
        } else if self.is_partly_hidden || get("client-cert-auth").is_some_and(is_unknown) {
            Some(Guard::Unreadable)
        } else {
            Some(Guard::None)
        }
    }

    pub fn open_ports(&self) -> Vec<OpenPort> {
        if self.is_proxy {
            let has_tls = self.get("cert-file").is_some() || self.get("auto-tls").is_some();
            let url = self
                .get("listen-addr")
                .map(|address| format!("{}://{address}", if has_tls { "https" } else { "http" }));
            return url.and_then(|url| self.open_port(&LISTENERS[0], &url, PROXY_PORT)).into_iter().collect();
        }
        let mut open = vec![];
        for listener in &LISTENERS {
            let mut lists = listener.url_flags.iter().filter_map(|flag| self.get(flag)).peekable();
            // Unless it is told otherwise, etcd listens on localhost.
            if lists.peek().is_none() && self.is_partly_hidden {
                open.push(OpenPort { role: listener.role, number: listener.usual_port, guard: Guard::Unreadable });
            }
            open.extend(
                lists
                    .flat_map(|urls| urls.split(','))
                    .filter_map(|url| self.open_port(listener, url.trim(), listener.usual_port)),
            );
        }
        open
    }

    fn open_port(&self, listener: &Listener, url: &str, usual_port: i64) -> Option<OpenPort> {
        let (scheme, address) = url.split_once("://").unwrap_or((url, ""));
        if scheme.starts_with("unix") || ["127.", "localhost", "[::1]"].iter().any(|local| address.starts_with(local)) {
            return None;
        }
        let guard = match scheme {
            "http" => Guard::None,
            "https" => self.guard_with_tls(listener.prefix)?,
            _ => Guard::Unreadable,
        };
        let number = address.trim_end_matches('/').rsplit(':').next().and_then(|port| port.parse().ok());
        Some(OpenPort { role: listener.role, number: number.unwrap_or(usual_port), guard })
    }
}
