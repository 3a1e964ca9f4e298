//! The variables in dex's settings. dex takes an unset one for empty text, and expands them only in some places.

use std::sync::LazyLock;

use crate::analysis::check::Findings;
use crate::analysis::check::dex::{Dex, InSettings, Setting};
use crate::base::go::regex::{self, Regex};
use crate::yaml::{FieldPath, Step};

/// In Go's syntax, a digit or one of these signs is a whole name.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r"\$(?:\{([^}]+)\}|([-0-9*#$@!?]|\w+)|\((\w+)\))"));

/// The beginnings of names that the image, the kubelet or a cloud's webhook sets.
const SET_ELSEWHERE: [&str; 6] = ["HOME", "HOSTNAME", "PATH", "KUBERNETES_", "AWS_", "AZURE_"];
const DEFINE: &str = "define it under the container's `env`, or take it from a Secret with `envFrom`";

pub fn check(dex: &Dex<'_>, findings: &mut Findings) {
    let settings = dex.settings();
    let clients =
        settings.get("staticClients").items().flat_map(|client| [client.get("idEnv"), client.get("secretEnv")]);
    let passwords = settings.get("staticPasswords").items().map(|password| password.get("hashFromEnv"));
    let names: Vec<_> = clients.chain(passwords).filter(Setting::is_set).collect();
    for name in &names {
        if name.text().starts_with('$') {
            dex.report(findings, name, "takes a bare name", "leave out the `$`");
        } else if is_unset(dex, name.text()) {
            let problem = format!("is {}, which the container does not define", dex.show(name.text()));
            dex.report(findings, name, &problem, DEFINE);
        }
    }
    let Some(document) = settings.node() else { return };
    document.for_each_scalar(&mut FieldPath::default(), &mut |path, value| {
        if value.text().contains('$') && !names.iter().any(|name| name.path() == *path) {
            check_text(dex, &Setting::new(value, InSettings(path.clone())), findings);
        }
    });
}

fn is_unset(dex: &Dex<'_>, name: &str) -> bool {
    let is_service_link = name.ends_with("_SERVICE_HOST") || name.contains("_SERVICE_PORT");
    !dex.environment.is_open
        && !dex.environment.variables.contains_key(name)
        && !is_service_link
        && !SET_ELSEWHERE.iter().any(|known| name == *known || (known.ends_with('_') && name.starts_with(known)))
}

fn is_in_a_config(path: &[Step]) -> bool {
    let is =
        |step: &Step, names: &[&str]| matches!(step, Step::Key(key) if names.contains(&key.to_lowercase().as_str()));
    match path {
        [list, Step::Index(_), config, _, ..] => is(list, &["connectors"]) && is(config, &["config"]),
        [part, config, _, ..] => is(part, &["storage", "signer"]) && is(config, &["config"]),
        _ => false,
    }
}

fn check_text(dex: &Dex<'_>, setting: &Setting<'_>, findings: &mut Findings) {
    let switch = dex.environment.variables.get("DEX_EXPAND_ENV").map(|value| value.to_lowercase());
    let is_switched_off = matches!(switch.as_deref(), Some("false" | "f" | "0"));
    let is_expanded = is_in_a_config(&setting.path()) && !is_switched_off;
    for found in REFERENCE.captures_iter(setting.text()) {
        let (whole, Some(name)) = (&found[0], found.iter().skip(1).flatten().next()) else { continue };
        let (name, shown) = (name.as_str(), dex.show(whole));
        let is_defined = dex.environment.variables.contains_key(name);
        // A password may hold a `$`, so only what is plainly meant as a variable counts as one.
        let is_meant = is_defined
            || found.get(1).is_some()
            || (whole == setting.text() && name.len() > 1 && name == name.to_uppercase());
        let (problem, fix) = if found.get(3).is_some() && is_meant {
            (format!("holds {shown}, which nothing expands in a file"), "dex reads $NAME and ${NAME}")
        } else if found.get(3).is_some() {
            continue;
        } else if is_expanded && is_unset(dex, name) && is_meant {
            (format!("holds {shown}, which the container does not define"), DEFINE)
        } else if is_expanded && is_unset(dex, name) {
            (
                "holds a `$` that dex takes for an unset variable".to_owned(),
                "put the value in a variable, and name that",
            )
        } else if is_expanded || !is_meant {
            continue;
        } else if is_in_a_config(&setting.path()) {
            (format!("holds {shown}, which dex does not expand"), "DEX_EXPAND_ENV switches that off")
        } else {
            let fix = "it does so only in the `config` of storage, connectors and the signer; \
                       clients have idEnv and secretEnv, and passwords hashFromEnv";
            (format!("holds {shown}, which dex does not expand"), fix)
        };
        let problem = format!("dex's {} {problem}", dex.show(&setting.path().to_string()));
        return dex.report_at(findings, &setting.path(), problem, fix);
    }
}
