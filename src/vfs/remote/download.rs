//! Fetches one file over HTTP(S).

use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use base64::Engine;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ureq::http::{Uri, header};
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;

use super::Remote;
use super::proxy::proxy_for;
use super::url::{GitUrl, percent_decode};
use crate::base::credentials::user_of;
use crate::base::digest::digest;
use crate::vfs::cache::Fetched;
use crate::vfs::read_limited;

pub const FILE_NAME: &str = "contents";
const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_REDIRECTS: usize = 10;
/// What people type in a URL and a request may not hold. A `%` is taken to be an escape already.
const TO_ESCAPE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');

/// A server's last answer, after any redirects.
pub(super) type Answer = ureq::http::Response<ureq::Body>;

impl Remote {
    /// Its directory holds it as [`FILE_NAME`].
    pub fn file(url: &str) -> Self {
        let own = url.to_owned();
        Self::new("files", [url, "", ""], false, move |directory| {
            let bytes = download(&own)?;
            fs::write(directory.join(FILE_NAME), &bytes)?;
            Ok(Fetched { directory: directory.to_owned(), revision: format!("sha256:{}…", digest(bytes)) })
        })
    }

    /// Like [`Self::file`], for one of a catalogue's many. If the server has none, the directory stays empty.
    pub fn file_if_any(url: &str) -> Self {
        let file = Self::file(url);
        Self::new("schemas", [url, "", ""], false, move |directory| match file.bring_into(directory) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Ok(Fetched { directory: directory.to_owned(), revision: "absent".to_owned() })
            }
            brought => brought,
        })
    }
}

fn download(url: &str) -> io::Result<Vec<u8>> {
    body_of(Request { url, authorization: None, accepted: "*/*" }.send()?)
}

/// The kind of an error tells whether another try could help.
pub(super) fn body_of(answer: Answer) -> io::Result<Vec<u8>> {
    let kind = match answer.status().as_u16() {
        200..=299 => return read_limited(answer.into_body().into_reader(), 0),
        401 | 403 => io::ErrorKind::PermissionDenied,
        404 | 410 => io::ErrorKind::NotFound,
        _ => io::ErrorKind::Other,
    };
    Err(io::Error::new(kind, format!("the server answered {}", answer.status())))
}

/// A `GET`.
pub(super) struct Request<'a> {
    pub url: &'a str,
    /// For this server alone. A login in the URL wins over it.
    pub authorization: Option<String>,
    /// Media types.
    pub accepted: &'a str,
}

impl Request<'_> {
    /// Redirects are followed here, because each address has its own proxy.
    pub fn send(self) -> io::Result<Answer> {
        let (mut address, in_url) = split_credentials(self.url)?;
        let mut authorization = in_url.or(self.authorization);
        // The URL of a repository is tried as a file first, and its `timeout` holds for that too.
        let timeout = match GitUrl::parse(self.url) {
            Some(repository) if self.url.contains("timeout=") => repository.timeout,
            _ => TIMEOUT,
        };
        for _ in 0..=MOST_REDIRECTS {
            let proxy = proxy_for(&address, |name| std::env::var(name).ok());
            let proxy = proxy.map(|proxy| ureq::Proxy::new(&proxy)).transpose().map_err(io::Error::other)?;
            let config = ureq::Agent::config_builder().tls_config(tls()).timeout_global(Some(timeout)).proxy(proxy);
            let agent = config.max_redirects(0).http_status_as_error(false).build().new_agent();
            let mut request = agent.get(&address).header(header::ACCEPT, self.accepted);
            if let Some(authorization) = &authorization {
                request = request.header(header::AUTHORIZATION, authorization);
            }
            let answer = request.call().map_err(io::Error::other)?;
            let location = answer.headers().get(header::LOCATION).and_then(|location| location.to_str().ok());
            let (Some(location), 301..=303 | 307 | 308) = (location, answer.status().as_u16()) else {
                return Ok(answer);
            };
            let from = Url::parse(&address.to_string()).map_err(io::Error::other)?;
            let joined = from.join(location).map_err(io::Error::other)?;
            let (next, own_authorization) = split_credentials(joined.as_str())?;
            let is_same_server = from.origin() == joined.origin();
            authorization = if is_same_server { own_authorization.or(authorization) } else { own_authorization };
            address = next;
        }
        Err(io::Error::other(format!("it redirects more than {MOST_REDIRECTS} times")))
    }
}

/// The value of an `Authorization` header.
pub(super) fn basic(name: &str, password: &str) -> String {
    format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{name}:{password}")))
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange; docs/architecture.md says why we take it")]
fn tls() -> TlsConfig {
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(ring).build()
}

/// The address without its user and password, and those as the value of an `Authorization` header.
fn split_credentials(url: &str) -> io::Result<(Uri, Option<String>)> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let user = user_of(rest);
    let rest = &rest[user.map_or(0, |user| user.len() + 1)..];
    let address = format!("{}://{}", scheme.to_lowercase(), utf8_percent_encode(rest, TO_ESCAPE));
    let authorization = user.map(|user| {
        let (name, password) = user.split_once(':').unwrap_or((user, ""));
        basic(&percent_decode(name), &percent_decode(password))
    });
    Ok((address.parse().map_err(io::Error::other)?, authorization))
}
