//! Whom each connector lets in, and whether a login through it can come back.

use crate::analysis::check::dex::{Dex, Setting};
use crate::analysis::check::{Context, Findings};

pub fn check(dex: &Dex<'_>, context: &Context<'_>, findings: &mut Findings) {
    let callback = dex.settings().get("issuer").literal().map(|url| format!("{}/callback", url.trim_end_matches('/')));
    for connector in dex.settings().get("connectors").items() {
        let (kind, config) = (connector.get("type"), connector.get("config"));
        if let Some((provider, limits)) = public_provider(kind.text(), &config)
            && !limits.iter().any(|key| config.get(key).is_set())
        {
            let fix = match limits.first() {
                Some(key) => format!("list who may log in under `{key}`, or waive this rule if that is meant"),
                None => "it cannot be limited; waive this rule if that is meant".to_owned(),
            };
            dex.report(findings, &connector, &format!("admits everyone who has an account with {provider}"), fix);
        } else if kind.text() == "mockCallback" && context.entrances().is_open(dex.at) {
            dex.report(
                findings,
                &kind,
                "logs in whoever asks, and dex is reachable from outside",
                "it is only for tests",
            );
        }
        let written = config.get("redirectURI");
        if let Some((url, callback)) = written.literal().zip(callback.as_deref())
            && url != callback
        {
            let fix = format!("every login through it fails; write {}", dex.show(callback));
            dex.report(findings, &written, "is not the issuer followed by /callback", fix);
        }
    }
}

/// For a connector to a service where anyone can sign up: its name, and the keys that limit who gets in.
fn public_provider(kind: &str, config: &Setting<'_>) -> Option<(&'static str, &'static [&'static str])> {
    let is = |key, public: &[&str]| public.contains(&config.get(key).text().trim_end_matches('/'));
    match kind {
        "github" if is("hostName", &["", "github.com"]) => Some(("GitHub", &["orgs", "org"])),
        "gitlab" if is("baseURL", &["", "https://gitlab.com"]) => Some(("GitLab", &["groups"])),
        "gitea" if is("baseURL", &["", "https://gitea.com"]) => Some(("Gitea", &["orgs"])),
        "bitbucket-cloud" => Some(("Bitbucket", &["teams"])),
        "google" => Some(("Google", &["hostedDomains", "groups"])),
        "microsoft" if is("tenant", &["", "common", "consumers", "organizations"]) => Some(("Microsoft", &["groups"])),
        "linkedin" => Some(("LinkedIn", &[])),
        _ => None,
    }
}
