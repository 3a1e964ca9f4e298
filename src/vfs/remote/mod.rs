//! Bases that live elsewhere: git repositories, and single files over HTTP(S).

mod checkout;
mod url;

pub use checkout::Checkout;
pub use url::{GitUrl, is_http, without_credentials};

use std::io;
use std::time::Duration;

const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(120);

pub fn download(url: &str) -> io::Result<Vec<u8>> {
    let tls = ureq::tls::TlsConfig::builder().root_certs(ureq::tls::RootCerts::PlatformVerifier).build();
    let agent =
        ureq::Agent::config_builder().tls_config(tls).timeout_global(Some(DOWNLOAD_TIMEOUT)).build().new_agent();
    let response = agent.get(url).call().map_err(io::Error::other)?;
    crate::vfs::read_limited(response.into_body().into_reader(), 0)
}
