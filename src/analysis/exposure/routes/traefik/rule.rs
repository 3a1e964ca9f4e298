//! Reads the hosts and paths in a rule such as ``Host(`a`) && (PathPrefix(`/b`) || Path(`/c`))``.
//!
//! Any other matcher, a negation, and a rule that cannot be read limit nothing here, so the result may be wider than
//! the rule, and is never narrower.

use super::Matching;

const DEEPEST: usize = 32;
const MOST_REQUESTS: usize = 1_000;

/// Some of the requests that a rule takes. `None` is any.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Request<'a> {
    pub host: Option<&'a str>,
    pub path: Option<(&'a str, Matching)>,
}

pub fn requests(rule: &str) -> Vec<Request<'_>> {
    let mut parser = Parser { rest: rule };
    parser.alternatives(0).filter(|_| parser.rest.trim().is_empty()).unwrap_or_else(anything)
}

fn anything<'a>() -> Vec<Request<'a>> {
    vec![Request::default()]
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn take(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).inspect(|rest| self.rest = rest).is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Option<Vec<Request<'a>>> {
        let mut requests = self.conditions(depth)?;
        while self.take("||") {
            requests.extend(self.conditions(depth)?);
        }
        Some(requests)
    }

    fn conditions(&mut self, depth: usize) -> Option<Vec<Request<'a>>> {
        let mut requests = self.term(depth)?;
        while self.take("&&") {
            let further = self.term(depth)?;
            if requests.len() * further.len() > MOST_REQUESTS {
                return None;
            }
            let both = |one: Request<'a>, other: &Request<'a>| Request {
                host: one.host.or(other.host),
                path: one.path.or(other.path),
            };
            requests = requests.into_iter().flat_map(|one| further.iter().map(move |other| both(one, other))).collect();
        }
        Some(requests)
    }

    fn term(&mut self, depth: usize) -> Option<Vec<Request<'a>>> {
        if depth > DEEPEST {
            None
        } else if self.take("!") {
            self.term(depth + 1).map(|_| anything())
        } else if self.take("(") {
            self.alternatives(depth + 1).filter(|_| self.take(")"))
        } else {
            self.matcher()
        }
    }

    /// Traefik 2 takes several values in one matcher.
    fn matcher(&mut self) -> Option<Vec<Request<'a>>> {
        let (name, rest) = self.rest.split_once('(')?;
        self.rest = rest;
        let mut values = vec![self.quoted()?];
        while self.take(",") {
            values.push(self.quoted()?);
        }
        let path = |path, matching| Request { host: None, path: Some((path, matching)) };
        let name = name.trim().to_ascii_lowercase();
        let request = |value: &'a str| match name.as_str() {
            "host" | "hostheader" | "hostsni" => Request { host: Some(value).filter(|host| *host != "*"), path: None },
            "pathregexp" => path(value, Matching::Pattern),
            "path" | "pathprefix" if value.contains('{') => path(value, Matching::Pattern),
            "path" => path(value, Matching::Exact),
            "pathprefix" => path(value, Matching::Prefix),
            _ => Request::default(),
        };
        let mut requests: Vec<_> = values.into_iter().map(request).collect();
        requests.dedup();
        self.take(")").then_some(requests)
    }

    fn quoted(&mut self) -> Option<&'a str> {
        let quote = ["`", "\""].into_iter().find(|quote| self.take(quote))?;
        let (value, rest) = self.rest.split_once(quote)?;
        self.rest = rest;
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_never_read_as_narrower_than_it_is() {
        let deep = format!("{}Host(`a`){}", "(".repeat(10_000), ")".repeat(10_000));
        for (rule, expected) in [
            ("Host(`a`)", "a"),
            ("Host(`a`, \"b\") && PathPrefix(`/c`)", "a/c b/c"),
            ("Host(`a`) && (Path(`/b`) || Method(`GET`))", "a/b a"),
            ("Host(`a`) && Path(`/b`) || Host(`c`)", "a/b c"),
            ("Host(`a`) && !PathPrefix(`/admin`)", "a"),
            ("!(Host(`a`) || Host(`b`))", "*"),
            ("HostRegexp(`(a|b)\\.c`) && Header(`x`, `)`)", "*"),
            ("HostSNI(`*`)", "*"),
            ("Host(`a`) ${MORE}", "*"),
            ("Host(`a", "*"),
            ("", "*"),
            (&deep, "*"),
        ] {
            let shown = |one: &Request<'_>| format!("{}{}", one.host.unwrap_or("*"), one.path.unwrap_or_default().0);
            assert_eq!(requests(rule).iter().map(shown).collect::<Vec<_>>().join(" "), expected, "{rule:.80}");
        }
    }
}
