//! What dex needs in order to start, beyond single keys.

use ipnet::IpNet;
use rustc_hash::FxHashSet;

use crate::analysis::check::Findings;
use crate::analysis::check::dex::{Dex, Setting};

const NO_START: &str = "dex does not start";

pub fn check(dex: &Dex<'_>, findings: &mut Findings) {
    let settings = dex.settings();
    let mut report = |setting: &Setting<'_>, problem: &str, fix: &str| dex.report(findings, setting, problem, fix);
    let issuer = settings.get("issuer");
    if issuer.literal().is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://")) {
        report(&issuer, "is not a URL", "write it as clients do, starting with https://");
    }
    listeners(dex, &mut report);
    ways_to_log_in(dex, &mut report);
    for connector in settings.get("connectors").items() {
        super::connectors::check(&connector, &mut report);
    }
    for client in settings.get("staticClients").items().filter(|client| client.node().is_some_and(|node| node.is_map()))
    {
        one_of(&client, ["id", "idEnv"], true, &mut report);
        one_of(&client, ["secret", "secretEnv"], !client.get("public").is_true(), &mut report);
    }
    for list in ["connectors", "staticClients"] {
        let mut seen = FxHashSet::default();
        for id in
            settings.get(list).items().map(|item| item.get("id")).filter(|id| id.is_set() && !seen.insert(id.text()))
        {
            report(&id, "is that of an earlier entry", "dex uses only one of the two");
        }
    }
    let config = settings.get("storage").get("config");
    if settings.get("storage").get("type").text() == "kubernetes"
        && config.get("inCluster").is_true() == config.get("kubeConfigFile").is_set()
    {
        report(&config, "needs either `inCluster: true` or a kubeConfigFile", NO_START);
    }
    for (key, choices) in [("level", &["debug", "info", "warn", "error"][..]), ("format", &["json", "text"])] {
        let setting = settings.get("logger").get(key);
        // A level may be shifted, as in info+2.
        let name = setting.literal().and_then(|text| text.split(['+', '-']).next());
        if name.is_some_and(|name| !choices.contains(&name.to_lowercase().as_str())) {
            report(&setting, &format!("must be one of {}", choices.join(", ")), NO_START);
        }
    }
}

/// Takes a setting, what is wrong with it, and a hint.
pub type Report<'r> = dyn FnMut(&Setting<'_>, &str, &str) + 'r;

pub fn one_of(map: &Setting<'_>, [first, second]: [&str; 2], is_needed: bool, report: &mut Report<'_>) {
    match [first, second].map(|key| map.get(key).is_set()) {
        [true, true] => report(&map.get(second), &format!("cannot stand beside {first}"), NO_START),
        [false, false] if is_needed => report(map, &format!("has neither {first} nor {second}"), NO_START),
        _ => {}
    }
}

fn listeners(dex: &Dex<'_>, report: &mut Report<'_>) {
    let (web, grpc) = (dex.settings().get("web"), dex.settings().get("grpc"));
    let listens = |key| web.get(key).is_set() || dex.flag(&format!("--web-{key}-addr")).is_some();
    if !listens("http") && !listens("https") {
        report(&web, "has neither an http nor an https address", NO_START);
    }
    for section in [&web, &grpc] {
        if ["tlsMinVersion", "tlsMaxVersion"].map(|key| section.get(key).text()) == ["1.3", "1.2"] {
            report(&section.get("tlsMinVersion"), "is above tlsMaxVersion", NO_START);
        }
    }
    for range in web.get("clientRemoteIP.trustedProxies").items() {
        if range.literal().is_some_and(|text| text.parse::<IpNet>().is_err()) {
            report(&range, "is not a range such as 10.0.0.0/8", NO_START);
        }
    }
    let mut require = |map: &Setting<'_>, key, reason: &str| {
        if !map.get(key).is_set() {
            report(&map.get(key), &format!("is missing, which {reason} needs"), NO_START);
        }
    };
    if listens("https") {
        for key in ["tlsCert", "tlsKey"] {
            require(&web, key, "https");
        }
    }
    if ["tlsCert", "tlsKey", "tlsClientCA"].iter().any(|key| grpc.get(key).is_set()) {
        let address = dex.flag("--grpc-addr").is_none().then_some("addr");
        for key in ["tlsCert", "tlsKey"].into_iter().chain(address) {
            require(&grpc, key, "gRPC over TLS");
        }
    }
}

fn ways_to_log_in(dex: &Dex<'_>, report: &mut Report<'_>) {
    let (settings, has_api) = (dex.settings(), dex.has_api());
    let (connectors, passwords) = (settings.get("connectors"), settings.get("staticPasswords"));
    let has_own_users = settings.get("enablePasswordDB").is_true();
    if !has_own_users && passwords.is_set() {
        report(&passwords, "need `enablePasswordDB: true`", NO_START);
    } else if !has_own_users && !connectors.is_set() && !has_api {
        report(&connectors, "are missing", "dex needs a connector, or `enablePasswordDB: true`, to start");
    }
    for password in passwords.items() {
        let hash = password.get("hash");
        // The second is how `$2` begins in base64.
        if hash.is_set() && !hash.text().starts_with('$') && !hash.text().starts_with("JD") {
            report(&hash, "is not a bcrypt hash", NO_START);
        } else if !hash.is_set() && !password.get("hashFromEnv").is_set() {
            report(&password, "has neither hash nor hashFromEnv", NO_START);
        }
    }
    let chosen = settings.get("oauth2").get("passwordConnector");
    let is_known =
        |id| (id == "local" && has_own_users) || connectors.items().any(|known| known.get("id").text() == id);
    if chosen.literal().is_some_and(|id| !is_known(id)) && !has_api {
        report(&chosen, "names no connector", "write a connector's id, or `local` for dex's own users");
    }
}
