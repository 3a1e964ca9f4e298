//! Bases that live elsewhere: git repositories, and single files over HTTP(S).
//!
//! `url` tells a repository from a file, and `checkout` and `download` fetch one. The loader decides whether that
//! is allowed, and sees to it that each is fetched once.

mod checkout;
mod download;
mod proxy;
mod url;

pub use checkout::checkout;
pub use download::download;
pub use url::{GitUrl, is_http};
