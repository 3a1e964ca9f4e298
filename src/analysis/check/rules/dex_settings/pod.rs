//! Whether dex's addresses and files agree with its container's ports, probes and mounts.

use crate::analysis::check::Findings;
use crate::analysis::check::container::Mounted;
use crate::analysis::check::dex::{Dex, Setting};
use crate::yaml::Node;

/// Directories that the image, the kubelet or Vault's injector fills.
const FILLED_ELSEWHERE: [&str; 4] = ["/etc/ssl/", "/var/run/secrets/", "/run/secrets/", "/vault/"];

/// Each address: its section, its key, and the flag that overrides it.
const ADDRESSES: [[&str; 3]; 4] = [
    ["web", "http", "--web-http-addr"],
    ["web", "https", "--web-https-addr"],
    ["telemetry", "http", "--telemetry-addr"],
    ["grpc", "addr", "--grpc-addr"],
];

/// One address on which dex listens, and the setting that names it.
pub struct Listener<'d> {
    pub setting: Setting<'d>,
    host: &'d str,
    /// `None` if the address has none that can be read.
    pub port: Option<i64>,
    pub is_https: bool,
    pub is_web: bool,
}

pub fn listeners<'d>(dex: &'d Dex<'_>) -> Vec<Listener<'d>> {
    let listener = |[section, key, flag]: [&str; 3]| {
        let setting = dex.settings().get(section).get(key);
        let address = dex.flag(flag).or(Some(setting.text()).filter(|text| !text.is_empty()))?;
        let (host, port) = address.rsplit_once(':').unwrap_or((address, ""));
        let port = if host.contains('/') { None } else { port.parse::<u16>().ok().map(i64::from) };
        Some(Listener { setting, host, port, is_https: key == "https", is_web: section == "web" })
    };
    ADDRESSES.into_iter().filter_map(listener).collect()
}

pub fn check(dex: &Dex<'_>, files: &[Setting<'_>], findings: &mut Findings) {
    let listeners = listeners(dex);
    for Listener { setting, .. } in listeners.iter().filter(|own| own.port.is_none() && own.setting.literal().is_some())
    {
        dex.report(findings, setting, "is not an address", "write it like 0.0.0.0:5556");
    }
    if listeners.iter().all(|listener| listener.port.is_some()) {
        check_ports(dex, &listeners, findings);
        check_probes(dex, &listeners, findings);
    }
    // An image of one's own may bring files.
    let is_stock = dex.container.node.text_at(&["image"]).contains("dexidp/dex");
    check_writes(dex, is_stock, findings);
    for file in files.iter().filter(|file| file.text().starts_with('/')) {
        let problem = match dex.container.mounted(file.text()) {
            Mounted::Absent => "names a file that the volume there does not have",
            Mounted::Nothing if is_stock && !FILLED_ELSEWHERE.iter().any(|top| file.text().starts_with(top)) => {
                "names a file where the container mounts nothing"
            }
            _ => continue,
        };
        dex.report(findings, file, problem, "correct the path, or mount the Secret that has the file");
    }
}

fn check_writes(dex: &Dex<'_>, is_stock: bool, findings: &mut Findings) {
    let (container, storage) = (&dex.container, dex.settings().get("storage"));
    if !container.node.is_true_at(&["securityContext", "readOnlyRootFilesystem"]) {
        return;
    }
    let is_read_only = |path: &str| matches!(container.mounted(path), Mounted::Nothing) && !path.starts_with("/dev/");
    let database = storage.get("config.file");
    if storage.get("type").text() == "sqlite3" && database.text().starts_with('/') && is_read_only(database.text()) {
        dex.report(findings, &database, "is on a file system that is read-only", "mount a volume there");
    }
    let arguments = container.node.items_at(&["args"]);
    let is_template = |word: &Node| [".yaml", ".tpl", ".tmpl"].iter().any(|end| word.text().ends_with(end));
    let uses_entry_point = container.node.items_at(&["command"]).is_empty()
        && arguments.first().is_none_or(|first| first.text().ends_with("dex") && arguments.iter().any(is_template));
    if is_stock && uses_entry_point && is_read_only("/tmp/settings") {
        let problem = "the entry point of dex's image writes the settings to /tmp, which is read-only";
        let fix = "mount an emptyDir there, or start dex with `command`";
        findings.add(container.workload.resource, &container.path().key("securityContext"), problem, fix);
    }
}

fn check_ports(dex: &Dex<'_>, listeners: &[Listener<'_>], findings: &mut Findings) {
    let ports = dex.container.node.items_at(&["ports"]).iter();
    let declared: Vec<_> = ports.filter_map(|port| port.get("containerPort")?.as_integer()).collect();
    let is_declared = |listener: &Listener<'_>| listener.port.is_some_and(|port| declared.contains(&port));
    let web: Vec<_> = listeners.iter().filter(|listener| listener.is_web).collect();
    // A sidecar may be what callers reach.
    if dex.container.workload.pod.spec.items_at(&["containers"]).len() == 1
        && !declared.is_empty()
        && let [first, ..] = web[..]
    {
        if !web.iter().any(|listener| is_declared(listener)) {
            let fix = format!("the container's ports are {declared:?}");
            dex.report(findings, &first.setting, "is on a port that the container does not have", fix);
        } else if web.iter().all(|listener| ["127.0.0.1", "localhost", "[::1]"].contains(&listener.host)) {
            dex.report(findings, &first.setting, "cannot be reached from outside the pod", "listen on 0.0.0.0");
        }
    }
    for (index, listener) in listeners.iter().enumerate() {
        if let Some(earlier) =
            listeners[..index].iter().find(|own| (own.port, own.host) == (listener.port, listener.host))
        {
            let problem = format!("is the address of {} too", earlier.setting.path());
            dex.report(findings, &listener.setting, &problem, "dex does not start");
        }
    }
}

/// The number of a port that is given by number, or by its name in `container`.
pub fn port_number(container: &Node, port: &Node) -> Option<i64> {
    let named = || container.items_at(&["ports"]).iter().find(|declared| declared.get("name") == Some(port));
    port.as_integer().or_else(|| named()?.get("containerPort")?.as_integer())
}

fn check_probes(dex: &Dex<'_>, listeners: &[Listener<'_>], findings: &mut Findings) {
    let container = &dex.container;
    if container.workload.pod.spec.items_at(&["containers"]).len() > 1 || !listeners.iter().any(|own| own.is_web) {
        return;
    }
    let mut reported = vec![];
    for probe in ["livenessProbe", "readinessProbe", "startupProbe"] {
        for (kind, handler) in container.node.entries_at(&[probe]) {
            let Some(number) = handler.get("port").and_then(|port| port_number(container.node, port)) else { continue };
            let problem = match listeners.iter().find(|listener| listener.port == Some(number)) {
                None => "where dex does not listen",
                Some(own) if kind == "httpGet" && own.is_https != (handler.text_at(&["scheme"]) == "HTTPS") => {
                    "with a scheme that dex does not speak there"
                }
                Some(_) => continue,
            };
            if !reported.contains(&number) {
                reported.push(number);
                let (path, problem) =
                    (container.path().key(probe).key(kind), format!("{probe} asks port {number}, {problem}"));
                findings.add(container.workload.resource, &path, problem, "dex has `web` and `telemetry` addresses");
            }
        }
    }
}
