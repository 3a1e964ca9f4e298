//! A client of a dex in the same cluster, with an id or a redirect that this dex does not list.

use rustc_hash::FxHashMap;

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::container::{Container, UNKNOWN};
use crate::analysis::check::dex::{Dex, Setting};
use crate::base::diagnostic::Severity;
use crate::base::groups::first_few;

pub const RULE: Rule = Rule {
    name: "dex-client",
    severity: Severity::Warning,
    description: "A [client](components.md#clients) such as oauth2-proxy that logs in through a dex of the same cluster, with an id or a redirect URL that dex does not list. Every login fails.",
    traits: &[Trait::AcrossBuilds, Trait::JudgedInOverlay],
    run,
};

/// What clients call each setting, as [`setting_name`] spells it. The first that a client has counts.
const ISSUER: &[&str] = &["oidc-issuer-url", "oidc-issuer", "oidc-provider", "issuer-url", "issuer"];
const ID: &[&str] = &["oidc-client-id", "client-id"];
const REDIRECT: &[&str] = &["oidc-redirect-url", "oidc-redirect-uri", "redirect-url", "redirect-uri"];
const MOST_NAMED: usize = 6;

fn run(context: &Context<'_>, findings: &mut Findings) {
    let mut by_issuer = FxHashMap::<_, Vec<_>>::default();
    for dex in context.read_dex_instances() {
        by_issuer.entry(dex.settings().get("issuer").text().trim_end_matches('/')).or_default().push(dex);
    }
    by_issuer.remove("");
    if by_issuer.is_empty() {
        return;
    }
    let has_stored_clients = context.cluster.resources.iter().any(|resource| resource.id().kind == "OAuth2Client");
    for workload in &context.topology.workloads {
        for client in context.containers_of(workload).map(Client::of) {
            let Some(servers) = client.get(ISSUER).and_then(|url| by_issuer.get(url.trim_end_matches('/'))) else {
                continue;
            };
            let faults: Option<Vec<_>> = servers.iter().map(|dex| client.fault(dex, has_stored_clients)).collect();
            let Some(Fault { names, problem, listed }) = faults.and_then(|all| all.into_iter().next()) else {
                continue;
            };
            let dex = servers[0];
            let listed = first_few(listed.iter().map(|one| dex.show(one).to_owned()), MOST_NAMED);
            let hint = if listed.is_empty() {
                "add it to dex's staticClients".to_owned()
            } else {
                format!("dex has: {listed}")
            };
            let place = client
                .container
                .place_of(|text| names.contains(&&*setting_name(text.split('=').next().unwrap_or(text))));
            findings.add_with(workload.resource, &place, problem, |finding| {
                finding.related(dex.span(), "dex's settings are here").hint(hint)
            });
        }
    }
}

/// What dex refuses in a client.
struct Fault<'d> {
    names: &'static [&'static str],
    problem: &'static str,
    /// What it would take.
    listed: Vec<&'d str>,
}

/// A container, with what its configuration file, its variables and its flags say. Each wins over the one before.
struct Client<'a> {
    container: Container<'a>,
    settings: FxHashMap<String, String>,
}

/// One spelling for `--client-id`, `client_id` and `OAUTH2_PROXY_CLIENT_ID`.
fn setting_name(written: &str) -> String {
    written.trim_start_matches("OAUTH2_PROXY_").trim_start_matches('-').to_ascii_lowercase().replace('_', "-")
}

impl<'a> Client<'a> {
    fn of(container: Container<'a>) -> Self {
        let environment = container.environment();
        let words = container.words(&environment);
        let mut settings: FxHashMap<_, _> =
            environment.variables.into_iter().map(|(name, value)| (setting_name(&name), value)).collect();
        for (at, word) in words.iter().enumerate().filter(|(_, word)| word.starts_with('-')) {
            let (name, value) = word.split_once('=').unwrap_or((word, words.get(at + 1).map_or("", String::as_str)));
            settings.insert(setting_name(name), value.to_owned());
        }
        // oauth2-proxy's file is TOML, and these keys hold a string on one line.
        let file = settings.get("config").and_then(|path| container.file(path)).unwrap_or_default();
        for (key, value) in file.lines().filter_map(|line| line.split_once('=')) {
            let Some(value) = value.trim_start().strip_prefix(['"', '\'']) else { continue };
            let name = setting_name(key.trim());
            let may_be_overridden = environment.is_open && !ISSUER.contains(&name.as_str());
            let value = if may_be_overridden { UNKNOWN } else { value.split(['"', '\'']).next().unwrap_or_default() };
            settings.entry(name).or_insert_with(|| value.to_owned());
        }
        Self { container, settings }
    }

    /// `None` also if it cannot be known.
    fn get(&self, names: &[&str]) -> Option<&str> {
        let value = names.iter().find_map(|name| self.settings.get(*name))?;
        Some(value.as_str()).filter(|value| !value.is_empty() && !value.contains(UNKNOWN) && !value.contains('$'))
    }

    fn fault<'d>(&self, dex: &'d Dex<'_>, has_stored_clients: bool) -> Option<Fault<'d>> {
        let (wanted, clients) = (self.get(ID), dex.settings().get("staticClients"));
        let id_of = |client: &Setting<'d>| match client.get("idEnv").text() {
            "" => Some(client.get("id").text()),
            name => dex.variable(name),
        };
        let may_be_it = |client: &Setting<'d>| wanted.zip(id_of(client)).is_none_or(|(one, other)| one == other);
        let meant: Vec<_> = clients.items().filter(may_be_it).collect();
        // A static client wins over one of that id in dex's storage.
        let is_surely_static = wanted.is_some() && meant.iter().any(|client| id_of(client) == wanted);
        if !is_surely_static && (has_stored_clients || dex.has_api()) {
            return None;
        } else if meant.is_empty() {
            let listed = clients.items().filter_map(|client| id_of(&client)).collect();
            return wanted.map(|_| Fault {
                names: ID,
                problem: "it logs in through dex with an id that dex does not list",
                listed,
            });
        }
        let redirect = self.get(REDIRECT)?;
        let listed = meant.iter().flat_map(|client| client.get("redirectURIs").items()).map(|uri| uri.text()).collect();
        let problem = "it logs in through dex with a redirect URL that dex does not list for it";
        (!meant.iter().any(|client| takes_redirect(client, redirect))).then_some(Fault {
            names: REDIRECT,
            problem,
            listed,
        })
    }
}

fn takes_redirect(client: &Setting<'_>, redirect: &str) -> bool {
    let listed = client.get("redirectURIs");
    let (origin, path) = match redirect.split_once("://") {
        Some((scheme, rest)) => redirect.split_at(scheme.len() + 3 + rest.find('/').unwrap_or(rest.len())),
        None => ("", redirect),
    };
    if listed.is_empty() {
        let is_local =
            ["http://localhost", "http://127.", "http://[::1]"].iter().any(|start| origin.starts_with(start));
        return client.get("public").is_true() && (is_local || origin.is_empty());
    }
    // oauth2-proxy completes a URL that lacks its host or its path.
    listed.items().any(|uri| match (origin, path) {
        ("", path) => uri.text().ends_with(path),
        (origin, "") => uri.text().strip_prefix(origin).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
        _ => uri.text() == redirect,
    })
}
