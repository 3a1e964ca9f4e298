//! etcd, reachable from outside by anyone.

use super::{Context, Findings, Rule};
use crate::analysis::exposure::{Entrances, Reported};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::rule_name::RuleName;
use crate::yaml::Node;
use rustc_hash::FxHashMap;
use std::cell::LazyCell;

pub const RULE: Rule = Rule::new(
    RuleName::EtcdExposed,
    Severity::Error,
    "etcd's client or peer port is reachable from outside without client certificates, which gives anyone all its data. Only a warning where etcd's settings are not in the rendering.",
    run,
);

const FIX: &str = "add the overlay etcd-tls, or use expose-etcd, which includes it";

struct Listener {
    role: &'static str,
    usual_port: i64,
    urls_flag: &'static str,
    auth_flag: &'static str,
}

const LISTENERS: [Listener; 2] = [
    Listener { role: "client", usual_port: 2379, urls_flag: "listen-client-urls", auth_flag: "client-cert-auth" },
    Listener { role: "peer", usual_port: 2380, urls_flag: "listen-peer-urls", auth_flag: "peer-client-cert-auth" },
];

/// The settings of one etcd container, from its flags and its environment.
struct Settings<'a> {
    container: &'a Node,
    words: Vec<&'a str>,
}

impl<'a> Settings<'a> {
    fn of(container: &'a Node) -> Self {
        let arguments = ["command", "args"].into_iter().flat_map(|key| container.items_at(&[key]));
        // Splitting also finds the flags inside a shell script.
        Self { container, words: arguments.flat_map(|argument| argument.text().split_whitespace()).collect() }
    }

    fn variable(&self, name: &str) -> Option<&'a str> {
        let entry = self.container.items_at(&["env"]).iter().rfind(|entry| entry.text_at(&["name"]) == name)?;
        entry.get("value").map(Node::text)
    }

    /// The flag's value, with `$(NAME)` expanded where `env` gives it. A bare flag is `true`.
    fn get(&self, flag: &str) -> Option<String> {
        let from_flag = self.words.iter().enumerate().rev().find_map(|(at, word)| {
            match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(flag)? {
                "" if flag.ends_with("auth") => Some("true"),
                "" => self.words.get(at + 1).copied(),
                rest => rest.strip_prefix('='),
            }
        });
        let written =
            from_flag.or_else(|| self.variable(&format!("ETCD_{}", flag.to_uppercase().replace('-', "_"))))?;
        let mut parts = written.trim_matches(['"', '\'']).split("$(");
        let first = parts.next().unwrap_or_default().to_owned();
        Some(parts.fold(first, |text, part| {
            let known = part.split_once(')').and_then(|(name, rest)| Some([self.variable(name)?, rest].concat()));
            text + &known.unwrap_or_else(|| format!("$({part}"))
        }))
    }

    /// Whether settings may come from somewhere that cannot be read here.
    fn is_partly_hidden(&self) -> bool {
        self.get("config-file").is_some() || self.container.get("envFrom").is_some()
    }

    /// The ports of a listener that let in a caller without a certificate.
    fn unguarded_ports(&self, listener: &Listener) -> Vec<i64> {
        let asks =
            self.get(listener.auth_flag).is_some_and(|value| ["true", "t", "1"].contains(&&*value.to_lowercase()));
        let Some(urls) = self.get(listener.urls_flag) else {
            return if asks { vec![] } else { vec![listener.usual_port] };
        };
        let is_local =
            |url: &str| ["://127.", "://localhost", "://[::1]", "unix"].iter().any(|part| url.contains(part));
        let unguarded = urls.split(',').filter(|url| !is_local(url) && (!asks || url.starts_with("http://")));
        unguarded
            .map(|url| url.rsplit(':').next().and_then(|port| port.parse().ok()).unwrap_or(listener.usual_port))
            .collect()
    }
}

fn run(context: &Context<'_>, findings: &mut Findings) {
    let unproven =
        |finding: Diagnostic| finding.into_warning().hint("make sure that it asks for them, then waive this rule");
    let entrances = LazyCell::new(|| Entrances::new(&context.topology));
    let mut reported = FxHashMap::<_, Reported>::default();
    for (at, workload) in context.topology.workloads.iter().enumerate() {
        for settings in workload.containers_running("etcd").into_iter().map(Settings::of) {
            for listener in &LISTENERS {
                let is_unproven = settings.is_partly_hidden() && settings.get(listener.urls_flag).is_none();
                let reported = reported.entry((listener.role, is_unproven)).or_default();
                let opened = format!("etcd's {} port is reachable from outside", listener.role);
                for way in
                    settings.unguarded_ports(listener).into_iter().flat_map(|port| entrances.to(at, port, reported))
                {
                    if is_unproven {
                        findings.add_with(
                            way.resource,
                            &way.opening,
                            format!("{opened}, perhaps without client certificates"),
                            unproven,
                        );
                    } else {
                        findings.add(way.resource, &way.opening, format!("{opened} without client certificates"), FIX);
                    }
                }
            }
        }
    }
    let without_pods = context.topology.selections.iter().filter(|selection| selection.workloads.is_empty());
    for service in without_pods.flat_map(|selection| &selection.services) {
        let is_etcd = service.resource.id().name.contains("etcd")
            && service.ports().any(|port| LISTENERS.iter().any(|listener| listener.usual_port == port.number()));
        if let Some(opening) = service.opening().filter(|_| is_etcd) {
            let problem = "etcd is reachable from outside, and nothing here shows that it asks for client certificates";
            findings.add_with(service.resource, &opening, problem, unproven);
        }
    }
}
