//! Keeps the secrets that a URL may hold out of messages, reports and file names.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::secrets::{MASK, SHORTEST_PART};
use crate::base::go::regex::{self, Captures, Regex};

/// The parameters of a repository's URL that say what to fetch. Any other may be a token.
const PUBLIC_PARAMETERS: [&str; 4] = ["ref", "version", "timeout", "submodules"];

/// `text`, with each URL in it stripped of its user and password and of the values in its query.
pub fn redact(text: &str) -> Cow<'_, str> {
    if !text.contains("://") {
        return text.into();
    }
    let word = |word: &str| match word.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", redact_query(without_user(scheme, rest))),
        None => word.to_owned(),
    };
    text.split_inclusive(ends_url).map(word).collect()
}

/// Like [`redact`], for what another program said of `url`. It may quote a secret on its own.
pub fn redact_for(url: &str, text: &str) -> String {
    let rest = url.split_once("://").map_or("", |(_, rest)| rest);
    let user = user_of(rest).unwrap_or_default();
    let password_or_token = user.split_once(':').map_or(user, |(_, password)| password);
    let query = rest.split_once('?').map_or("", |(_, query)| query);
    let values = query.split('&').filter_map(|pair| pair.split_once('='));
    let values = values.filter(|(name, _)| !PUBLIC_PARAMETERS.contains(name)).map(|(_, value)| value);
    let secrets = values.chain([password_or_token]).filter(|secret| secret.len() >= SHORTEST_PART);
    secrets.fold(redact(text).into_owned(), |text, secret| {
        text.replace(secret, MASK).replace(&*percent_encoding::percent_decode_str(secret).decode_utf8_lossy(), MASK)
    })
}

/// `text`, with only the passwords and tokens of its URLs masked, so that any other change to one still shows.
pub fn mask_passwords(text: &str) -> Cow<'_, str> {
    static URL: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r#"(\w+)://([^\s/"'<>]+)@"#));
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r#"([?&;])([\w-]+)=([^\s&;"'<>#]+)"#));
    if !text.contains("://") {
        return text.into();
    }
    let is_placeholder = |text: &str| ["$(", "${", "{{"].iter().any(|start| text.starts_with(start));
    let text = URL.replace_all(text, |found: &Captures<'_>| match found[2].split_once(':') {
        Some((user, password)) if !is_placeholder(password) => format!("{}://{user}:{MASK}@", &found[1]),
        // Git hosts take a token in the place of the user.
        None if found[1].starts_with("http") && !is_placeholder(&found[2]) => format!("{}://{MASK}@", &found[1]),
        _ => found[0].to_owned(),
    });
    let masked = PARAMETER.replace_all(&text, |found: &Captures<'_>| {
        if names_a_secret(&found[2]) && !is_placeholder(&found[3]) {
            format!("{}{}={MASK}", &found[1], &found[2])
        } else {
            found[0].to_owned()
        }
    });
    masked.into_owned().into()
}

const SEPARATORS: [char; 3] = ['_', '.', '-'];

/// Whether a key such as `adminPassword` or `API_KEY` says that its value is secret. `secretName` does not.
/// It uses no pattern, since compiling one would be a tenth of a small run.
pub fn names_a_secret(key: &str) -> bool {
    const WORDS: [&str; 6] = ["password", "passwd", "passphrase", "token", "secret", "credential"];
    const SECRET_KEYS: [&str; 10] =
        ["api", "access", "secret", "private", "license", "encryption", "signing", "client", "auth", "master"];
    let lower = key.to_ascii_lowercase();
    let singular = lower.strip_suffix('s').unwrap_or(&lower);
    let ends_in_word = WORDS.iter().any(|word| singular.ends_with(word));
    let ends_in_secret_key = singular.strip_suffix("key").is_some_and(|before| {
        let before = before.strip_suffix(SEPARATORS).unwrap_or(before);
        SECRET_KEYS.iter().any(|word| before.ends_with(word))
    });
    (ends_in_word || ends_in_secret_key || ends_in_short_word(key, &lower)) && !refers_to_a_secret(&lower)
}

/// `pass` counts only as a word of its own: in `db.pass` and `dbPass`, and not in `bypass`.
fn ends_in_short_word(key: &str, lower: &str) -> bool {
    [("pass", "Pass"), ("pw", "Pw"), ("pwd", "Pwd")].into_iter().any(|(word, capitalised)| {
        lower.strip_suffix(word).is_some_and(|before| before.is_empty() || before.ends_with(SEPARATORS))
            || key.strip_suffix(capitalised).is_some_and(|before| before.ends_with(|c: char| c.is_ascii_lowercase()))
    })
}

fn refers_to_a_secret(lower: &str) -> bool {
    let singular = lower.strip_suffix('s').unwrap_or(lower);
    lower.contains("existing")
        || ["pullsecret", "pull_secret"].iter().any(|end| singular.ends_with(end))
        || matches!(lower, "externalsecrets" | "external-secrets" | "sealedsecrets" | "sealed-secrets")
}

/// What stands before the `@`, in a URL without its scheme.
pub fn user_of(rest: &str) -> Option<&str> {
    Some(rest.split('/').next()?.rsplit_once('@')?.0)
}

fn ends_url(c: char) -> bool {
    matches!(c, '\n' | '"' | '\'' | '<' | '>' | '`')
}

fn without_user<'a>(scheme: &str, rest: &'a str) -> &'a str {
    match user_of(rest) {
        // ssh has no passwords in its URLs, and its user is part of the address.
        Some(user) if scheme.ends_with("ssh") && !user.contains(':') => rest,
        Some(user) if !user.contains(' ') => &rest[user.len() + 1..],
        _ => rest,
    }
}

/// A path may hold a space, so only the query ends at one.
fn redact_query(rest: &str) -> String {
    let Some((address, after)) = rest.split_once('?') else { return redact_later(rest) };
    let (query, following) = after.split_at(after.find(|c| c == ' ' || ends_url(c)).unwrap_or(after.len()));
    let pair = |pair: &str| match pair.split_once('=') {
        Some((name, _)) if !PUBLIC_PARAMETERS.contains(&name) => format!("{name}={MASK}"),
        None if !pair.is_empty() => MASK.to_owned(),
        _ => pair.to_owned(),
    };
    format!(
        "{}?{}{}",
        redact_later(address),
        query.split('&').map(pair).collect::<Vec<_>>().join("&"),
        redact_later(following)
    )
}

/// For the URLs that follow the first one on a line. It does not recurse, however many there are.
fn redact_later(text: &str) -> String {
    let word = |word: &str| match word.split_once("://") {
        Some((scheme, rest)) => match without_user(scheme, rest).split_once('?') {
            Some((address, query)) => format!("{scheme}://{address}?{MASK}{}", &query[query.trim_end().len()..]),
            None => format!("{scheme}://{}", without_user(scheme, rest)),
        },
        None => word.to_owned(),
    };
    text.split_inclusive(' ').map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_passwords_and_keeps_what_is_no_secret() {
        for (text, shown) in [
            ("https://me:p@ss@h/a?ref=v1&access_token=t", "https://me:(hidden)@h/a?ref=v1&access_token=(hidden)"),
            ("https://token@h and ssh://git@h", "https://(hidden)@h and ssh://git@h"),
            ("postgres://app:$(PASSWORD)@db", "postgres://app:$(PASSWORD)@db"),
        ] {
            assert_eq!(mask_passwords(text), shown);
        }
        assert!(["adminPassword", "API_KEY", "db.pass", "clientSecret", "tokens"].into_iter().all(names_a_secret));
        assert!(["dbPass", "PWD", "root_pw", "privateKeys", "AWS_CREDENTIALS"].into_iter().all(names_a_secret));
        assert!(!["external-secrets", "PULL_SECRET", "monkey", "apiKeyName"].into_iter().any(names_a_secret));
        assert!(!["secretName", "existingSecret", "imagePullSecrets", "bypass", "key"].into_iter().any(names_a_secret));
    }

    #[test]
    fn hides_users_and_queries_and_keeps_the_rest() {
        for (text, shown) in [
            ("https://me:token@example.com/a@b", "https://example.com/a@b"),
            (
                "cannot read \"http://t@h/a b.yaml?key=k&ref=v1\": 404",
                "cannot read \"http://h/a b.yaml?key=(hidden)&ref=v1\": 404",
            ),
            ("from https://a:b@h/x to oci://c:d@h/y?e=f now", "from https://h/x to oci://h/y?e=(hidden) now"),
            ("ssh://git@h/a and git@h:a", "ssh://git@h/a and git@h:a"),
            ("https://h mail me@h", "https://h mail me@h"),
        ] {
            assert_eq!(redact(text), shown);
        }
        assert_eq!(redact_for("https://me:p%40ssword@h/a", "bad password p@ssword"), "bad password (hidden)");
    }
}
