//! Fetches one file over HTTP(S).

use std::io;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ureq::http::{Uri, header};
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;

use super::proxy::proxy_for;
use super::url::{GitUrl, percent_decode};
use crate::base::credentials::user_of;
use crate::vfs::read_limited;

const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_REDIRECTS: usize = 10;
/// What people type in a URL and a request may not hold. A `%` is taken to be an escape already.
const TO_ESCAPE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');

/// Redirects are followed here, because each address has its own proxy.
pub fn download(url: &str) -> io::Result<Vec<u8>> {
    let (mut address, mut authorization) = split_credentials(url)?;
    // The URL of a repository is tried as a file first, and its `timeout` holds for that too.
    let timeout = match GitUrl::parse(url) {
        Some(repository) if url.contains("timeout=") => repository.timeout,
        _ => TIMEOUT,
    };
    for _ in 0..=MOST_REDIRECTS {
        let proxy = proxy_for(&address, |name| std::env::var(name).ok());
        let proxy = proxy.map(|proxy| ureq::Proxy::new(&proxy)).transpose().map_err(io::Error::other)?;
        let config = ureq::Agent::config_builder().tls_config(tls()).timeout_global(Some(timeout)).proxy(proxy);
        let mut request = config.max_redirects(0).http_status_as_error(false).build().new_agent().get(&address);
        if let Some(authorization) = &authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let response = request.call().map_err(io::Error::other)?;
        let status = response.status();
        if status.is_success() {
            return read_limited(response.into_body().into_reader(), 0);
        }
        let location = response.headers().get(header::LOCATION).and_then(|location| location.to_str().ok());
        let (Some(location), 301..=303 | 307 | 308) = (location, status.as_u16()) else {
            return Err(io::Error::other(format!("the server answered {status}")));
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
        let pair = format!("{}:{}", percent_decode(name), percent_decode(password));
        format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(pair))
    });
    Ok((address.parse().map_err(io::Error::other)?, authorization))
}
