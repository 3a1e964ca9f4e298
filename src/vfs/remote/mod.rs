//! Bases that live elsewhere: git repositories, and single files over HTTP(S).

mod checkout;
mod download;
mod proxy;
mod url;

pub use checkout::checkout;
pub use download::download;
pub use url::{GitUrl, is_http};
