//! Which of etcd's ports let in a caller without a certificate.

use super::settings::{LISTENERS, Listener, Settings, Url, is_unknown};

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

impl Settings {
    /// What stands between a caller and a port with TLS. `None` if etcd asks for a certificate there.
    fn guard_with_tls(&self, prefix: &str) -> Option<Guard> {
        let get = |flag: &str| self.get(&format!("{prefix}{flag}"));
        let is_on = |flag| get(flag).is_some_and(|value| ["true", "t", "1"].contains(&&*value.to_lowercase()));
        if get("cert-file").is_none() && is_on("auto-tls") {
            // The certificate that etcd makes for itself comes with settings that ask for none.
            Some(Guard::None)
        } else if get("trusted-ca-file").is_some() || is_on("client-cert-auth") {
            None
        } else if self.is_partly_hidden() || get("client-cert-auth").is_some_and(is_unknown) {
            Some(Guard::Unreadable)
        } else {
            Some(Guard::None)
        }
    }

    pub fn open_ports(&self) -> Vec<OpenPort> {
        if self.is_proxy() {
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
            if lists.peek().is_none() && self.is_partly_hidden() {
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
        let url = Some(Url::parse(url)).filter(|url| !url.is_local())?;
        let guard = match url.scheme {
            "http" => Guard::None,
            "https" => self.guard_with_tls(listener.prefix)?,
            _ => Guard::Unreadable,
        };
        Some(OpenPort { role: listener.role, number: url.port.unwrap_or(usual_port), guard })
    }
}
