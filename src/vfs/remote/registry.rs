//! Asks an OCI registry, and logs in when it is told to.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use docker_credential::DockerCredential;
use ureq::http::{StatusCode, header};
use url::Url;

use super::download::{Answer, Request, basic, body_of};
use super::invalid;
use crate::base::go::regex;

/// One repository in a registry.
pub struct Registry<'a> {
    host: &'a str,
    /// The URL below which its manifests, blobs and tags are.
    base: String,
    /// Gives the file with helm's logins, if there is one.
    helm_logins: &'a dyn Fn() -> Option<PathBuf>,
    authorization: Option<String>,
}

impl<'a> Registry<'a> {
    /// `url` starts with `oci://`.
    pub fn at(url: &'a str, is_plain_http: bool, helm_logins: &'a dyn Fn() -> Option<PathBuf>) -> io::Result<Self> {
        let parts = url.strip_prefix("oci://").and_then(|rest| rest.trim_end_matches('/').split_once('/'));
        let (host, repository) = parts.ok_or_else(|| invalid("it is not of the form oci://HOST/REPOSITORY"))?;
        let server = if host == "docker.io" { "registry-1.docker.io" } else { host };
        let base = format!("{}://{server}/v2/{repository}", if is_plain_http { "http" } else { "https" });
        Ok(Self { host, base, helm_logins, authorization: None })
    }

    /// `path` is below the repository, such as `manifests/TAG`.
    pub fn get(&mut self, path: &str, accepted: &str) -> io::Result<Answer> {
        let url = format!("{}/{path}", self.base);
        let ask = |authorization| Request { url: &url, authorization, accepted }.send();
        let first = ask(self.authorization.clone())?;
        match first.headers().get(header::WWW_AUTHENTICATE).and_then(|challenge| challenge.to_str().ok()) {
            Some(challenge) if first.status() == StatusCode::UNAUTHORIZED => {
                self.authorization = self.answer_to(challenge)?;
                ask(self.authorization.clone())
            }
            _ => Ok(first),
        }
    }

    /// Helm's own, or else Docker's, as helm does.
    fn login(&self) -> Option<String> {
        let of_helm = (self.helm_logins)().and_then(|file| File::open(file).ok());
        let of_helm = of_helm.and_then(|file| docker_credential::get_credential_from_reader(file, self.host).ok());
        match of_helm.or_else(|| docker_credential::get_credential(self.host).ok())? {
            DockerCredential::UsernamePassword(name, password) => Some(basic(&name, &password)),
            // Azure, which gives these, takes one as the password of this user.
            DockerCredential::IdentityToken(token) => Some(basic("00000000-0000-0000-0000-000000000000", &token)),
        }
    }

    /// A registry takes the login itself, or names the service that gives a token for it.
    fn answer_to(&self, challenge: &str) -> io::Result<Option<String>> {
        let pairs = regex::fixed(r#"(\w+)="([^"]*)""#);
        let parameters: Vec<_> = pairs.captures_iter(challenge).map(|pair| pair.extract::<2>().1).collect();
        let realm = parameters.iter().find(|[name, _]| *name == "realm");
        let Some([_, realm]) = realm.filter(|_| challenge.to_lowercase().starts_with("bearer")) else {
            return Ok(self.login());
        };
        let mut service = Url::parse(realm).map_err(invalid)?;
        if service.scheme() != "https" && self.base.starts_with("https") {
            return Err(invalid("the registry asks for the login over plain HTTP"));
        }
        for [name, value] in parameters.iter().filter(|[name, _]| matches!(*name, "service" | "scope")) {
            service.query_pairs_mut().append_pair(name, value);
        }
        let granted = Request { url: service.as_str(), authorization: self.login(), accepted: "*/*" }.send()?;
        let granted: serde_json::Value = serde_json::from_slice(&body_of(granted)?).map_err(invalid)?;
        Ok(granted["token"].as_str().or(granted["access_token"].as_str()).map(|token| format!("Bearer {token}")))
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use super::*;

    #[test]
    fn a_login_is_changed_for_a_token() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let challenge = format!(r#"Bearer realm="http://{host}/token",service="s",scope="repository:a/b:pull""#);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take(3) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<String>();
                let is_for_token = head.contains("/token?service=s&scope=repository%3Aa%2Fb%3Apull");
                let (status, body) = match head {
                    _ if is_for_token && head.contains(&basic("me", "pw")) => (200, r#"{"token": "t0k"}"#),
                    _ if head.contains("/v2/a/b/tags/list") && head.contains("Bearer t0k") => (200, "tags"),
                    _ => (401, ""),
                };
                let headers = format!("WWW-Authenticate: {challenge}\r\nContent-Length: {}", body.len());
                write!(stream, "HTTP/1.1 {status} X\r\n{headers}\r\nConnection: close\r\n\r\n{body}").unwrap();
            }
        });
        let logins = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&logins, format!(r#"{{"auths": {{"{host}": {{"auth": "bWU6cHc="}}}}}}"#)).unwrap();
        let (url, file) = (format!("oci://{host}/a/b"), || Some(logins.path().to_owned()));
        let answer = Registry::at(&url, true, &file).unwrap().get("tags/list", "*/*").unwrap();
        assert_eq!(body_of(answer).unwrap(), b"tags");
    }
}
