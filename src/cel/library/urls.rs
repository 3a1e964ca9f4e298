//! Absolute URLs and absolute paths, as in `url(self).getScheme()`.

use std::collections::{BTreeMap, HashMap};

use cel_runtime::common::types::{CelBool, CelMap, CelMapKey, CelString};
use cel_runtime::common::value::Val;
use cel_runtime::{Env, add_member_overload, add_overload};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{Declared, Result, failure, list_of, opaque, text};
use crate::k8s::formats::is_request_uri;

/// Its parts as they are written. Go keeps them so, where the `url` crate would drop a default port or add a path.
#[derive(Clone, Debug, PartialEq)]
struct Url {
    scheme: String,
    /// With its port.
    host: String,
    path: String,
    query: String,
}

opaque!(Url, "kubernetes.URL");

pub fn declare(environment: &mut Env) -> Declared {
    add_overload!(environment, fn url: (CelString) -> Result<Url>)?;
    add_overload!(environment, fn is_url: (CelString) -> CelBool, name = "isURL")?;
    add_member_overload!(environment, fn get_scheme: (Url) -> CelString)?;
    add_member_overload!(environment, fn get_host: (Url) -> CelString)?;
    add_member_overload!(environment, fn get_hostname: (Url) -> CelString)?;
    add_member_overload!(environment, fn get_port: (Url) -> CelString)?;
    add_member_overload!(environment, fn get_escaped_path: (Url) -> CelString)?;
    add_member_overload!(environment, fn get_query: (Url) -> CelMap)?;
    Ok(())
}

fn url(written: &CelString<'_>) -> Result<Url> {
    let written = written.inner();
    let whole = written.split('#').next().unwrap_or_default();
    let (rest, query) = whole.split_once('?').unwrap_or((whole, ""));
    let (scheme, rest) = if rest.starts_with('/') { ("", rest) } else { rest.split_once(':').unwrap_or(("", rest)) };
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        // What follows a scheme with no slash, as in `mailto:`, is no path.
        None => ("", if rest.starts_with('/') { rest } else { "" }),
    };
    let host = authority.rsplit('@').next().unwrap_or_default();
    let has_sound_host = !host.contains(' ') && split_port(host).1.bytes().all(|byte| byte.is_ascii_digit());
    if !is_request_uri(written) || written.contains(|c: char| c.is_ascii_control()) || !has_sound_host {
        return Err(failure("url", "this is no absolute URL or path"));
    }
    Ok(Url { scheme: scheme.to_lowercase(), host: host.to_owned(), path: path.to_owned(), query: query.to_owned() })
}

/// The colons of an IPv6 address are inside brackets.
fn split_port(host: &str) -> (&str, &str) {
    host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((host, ""))
}

fn is_url(written: &CelString<'_>) -> CelBool {
    url(written).is_ok().into()
}

fn get_scheme(url: &Url) -> CelString<'static> {
    text(&url.scheme)
}

fn get_host(url: &Url) -> CelString<'static> {
    text(&url.host)
}

fn get_hostname(url: &Url) -> CelString<'static> {
    text(split_port(&url.host).0.trim_matches(['[', ']']))
}

fn get_port(url: &Url) -> CelString<'static> {
    text(split_port(&url.host).1)
}

fn get_escaped_path(url: &Url) -> CelString<'static> {
    const ESCAPED: &AsciiSet =
        &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
    utf8_percent_encode(&url.path, ESCAPED).to_string().into()
}

fn get_query(url: &Url) -> CelMap<'static> {
    let decoded = |part: &str| percent_decode_str(&part.replace('+', " ")).decode_utf8_lossy().into_owned();
    let mut parameters = BTreeMap::<_, Vec<_>>::new();
    for pair in url.query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        parameters.entry(decoded(name)).or_default().push(decoded(value));
    }
    let entry = |(name, values): (String, Vec<String>)| {
        (CelMapKey::from(name), Box::new(list_of(values.iter().map(String::as_str))) as Box<dyn Val>)
    };
    parameters.into_iter().map(entry).collect::<HashMap<_, _>>().into()
}
