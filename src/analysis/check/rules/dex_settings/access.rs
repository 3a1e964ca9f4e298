//! Whom each connector lets in, and whether a login through it can come back.

use super::pod::listeners;
use crate::analysis::check::dex::{Dex, Setting};
use crate::analysis::check::{Context, Findings};
use crate::analysis::exposure::Reported;

/// Where anyone can sign up: the start of a URL after its scheme, and the service's name.
const PUBLIC_PROVIDERS: [(&str, &str); 22] = [
    ("accounts.google.com", "Google"),
    ("api.login.yahoo.com", "Yahoo"),
    ("appleid.apple.com", "Apple"),
    ("bitbucket.org", "Bitbucket"),
    ("codeberg.org", "Codeberg"),
    ("discord.com", "Discord"),
    ("gitea.com", "Gitea"),
    ("github.com", "GitHub"),
    ("gitlab.com", "GitLab"),
    ("id.twitch.tv", "Twitch"),
    ("login.live.com", "Microsoft"),
    // The tenant of all personal accounts.
    ("login.microsoftonline.com/9188040d-6c67-4c5b-b112-36a304b66dad", "Microsoft"),
    ("login.microsoftonline.com/common", "Microsoft"),
    ("login.microsoftonline.com/consumers", "Microsoft"),
    ("login.microsoftonline.com/organizations", "Microsoft"),
    ("login.salesforce.com", "Salesforce"),
    ("orcid.org", "ORCID"),
    ("slack.com", "Slack"),
    ("token.actions.githubusercontent.com", "GitHub"),
    ("www.facebook.com", "Facebook"),
    ("www.linkedin.com", "LinkedIn"),
    ("www.reddit.com", "Reddit"),
];

pub fn check(dex: &Dex<'_>, context: &Context<'_>, findings: &mut Findings) {
    let callback = dex.settings().get("issuer").literal().map(|url| format!("{}/callback", url.trim_end_matches('/')));
    for connector in dex.settings().get("connectors").items() {
        let (kind, config) = (connector.get("type").text(), connector.get("config"));
        let unenforced = unenforced_limit(dex, kind, &config);
        if let Some(Leak { who, fix }) = leak(dex, kind, &config) {
            let is_open = is_open(dex, context);
            let (place, mut problem) = match &unenforced {
                Some((limit, why)) => (limit, format!("{why}, so the connector admits {who}")),
                None => (&connector, format!("admits {who}")),
            };
            problem += if is_open { ", and dex is reachable from outside" } else { "" };
            // A connector for tests is at home behind closed doors.
            if is_open || kind != "mockCallback" {
                let is_error = is_open && !context.options.is_advisory;
                dex.report_with(findings, place, &problem, |finding| {
                    let finding = finding.hint(format!("{fix}, or waive this rule if that is meant"));
                    if is_error { finding.into_error() } else { finding }
                });
            }
        } else if let Some((limit, why)) = unenforced {
            dex.report(findings, &limit, why, "it keeps nobody out");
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

/// Whether its login pages can be reached from outside. A sidecar may pass any port on to them.
fn is_open(dex: &Dex<'_>, context: &Context<'_>) -> bool {
    let entrances = context.entrances();
    let has_sidecar = dex.container.workload.pod.spec.items_at(&["containers"]).len() > 1;
    listeners(dex).iter().filter(|listener| listener.is_web).any(|listener| match listener.port {
        Some(number) if !has_sidecar => !entrances.to(dex.at, number, &mut Reported::default()).is_empty(),
        _ => entrances.is_open(dex.at),
    })
}

/// A connector that anyone can log in through.
struct Leak {
    who: String,
    fix: &'static str,
}

fn leak(dex: &Dex<'_>, kind: &str, config: &Setting<'_>) -> Option<Leak> {
    let provider_at = |key, default| public_provider(dex.expanded(&config.get(key), default)?);
    let has = |key| config.get(key).is_set();
    let (provider, fix) = match kind {
        "github" if !has("orgs") => (provider_at("hostName", "github.com")?, "list who may log in under `orgs`"),
        "gitlab" if !has("groups") => (provider_at("baseURL", "gitlab.com")?, "list who may log in under `groups`"),
        "gitea" if !has("orgs") => (provider_at("baseURL", "gitea.com")?, "list who may log in under `orgs`"),
        "bitbucket-cloud" if !has("teams") => ("Bitbucket", "list who may log in under `teams`"),
        "google" if !has("hostedDomains") => ("Google", "list who may log in under `hostedDomains`"),
        "microsoft" if has_shared_tenant(dex, config) => ("Microsoft", "name your own `tenant`"),
        "linkedin" => ("LinkedIn", "use a connector that can be limited"),
        "oauth" => (provider_at("authorizationURL", "")?, "use a connector that can be limited"),
        "oidc" if !(has("allowedGroups") && config.get("insecureEnableGroups").is_true()) => {
            let fix = "use the provider's own connector, or set both `allowedGroups` and `insecureEnableGroups`";
            (provider_at("issuer", "")?, fix)
        }
        "saml" if config.get("insecureSkipSignatureValidation").is_true() => {
            return Some(Leak { who: "whoever writes their own assertion".into(), fix: "check signatures, with `ca`" });
        }
        "mockCallback" => return Some(Leak { who: "whoever asks".into(), fix: "keep it for tests" }),
        _ => return None,
    };
    Some(Leak { who: format!("everyone who has an account with {}", dex.show(provider)), fix })
}

/// A setting that reads as a limit and is none, with the reason.
fn unenforced_limit<'d>(dex: &Dex<'_>, kind: &str, config: &Setting<'d>) -> Option<(Setting<'d>, &'static str)> {
    let (key, why) = match kind {
        "github" if !config.get("orgs").is_set() => ("org", "only chooses whose teams are listed"),
        // The scopes are in the URL that the user's browser sends.
        "google" | "atlassian-crowd" => ("groups", "are tested only in a login that asks for the scope `groups`"),
        "microsoft" if has_shared_tenant(dex, config) => ("groups", "are tested only under a tenant of your own"),
        "oidc" if !config.get("insecureEnableGroups").is_true() => {
            ("allowedGroups", "are tested only with `insecureEnableGroups: true`")
        }
        _ => return None,
    };
    Some((config.get(key), why)).filter(|(limit, _)| limit.is_set())
}

fn has_shared_tenant(dex: &Dex<'_>, config: &Setting<'_>) -> bool {
    matches!(dex.expanded(&config.get("tenant"), "common"), Some("common" | "consumers" | "organizations"))
}

fn public_provider(url: &str) -> Option<&'static str> {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest).to_ascii_lowercase();
    let is_at = |start: &str| address.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    PUBLIC_PROVIDERS.into_iter().find(|(start, _)| is_at(start)).map(|(_, name)| name)
}
