//! `etcd-members` beside real members of the shipped etcd: it has a finding just where they do not all become ready.
//!
//! The test plays the StatefulSet's controller and the cluster's DNS. Each member has a loopback address, and a
//! mount namespace in which names come from one hosts file and from nowhere else.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::cluster::Server;
use crate::support::situation::{Situation, rows};
use crate::support::{Scratch, documents};

/// How long all members are given, counted from when those of the unchanged base are ready.
const GRACE: Duration = Duration::from_secs(25);
const NO_PROBE: &str = "readinessProbe: => x-unused: ; startupProbe: => x-also-unused:";

#[test]
fn the_rule_agrees_with_real_members() {
    let base = Situation(Scratch::new().run("render --base etcd").succeeds());
    let (hidden, in_order) = ("NotReadyAddresses: true => NotReadyAddresses: false", "Parallel => OrderedReady");
    let table = format!(
        "
ready
stuck {hidden}
stuck {in_order}
ready {hidden} ; {in_order} ; {NO_PROBE}
stuck clusterIP: None => clusterIP: ''
stuck replicas: 3 => replicas: 1
stuck replicas: 3 => replicas: 4
stuck serviceName: etcd-peers => serviceName: etcd
stuck --name=$(POD_NAME) => --name=live-$(POD_NAME)
stuck listen-peer-urls=$(SCHEME)://0.0.0.0:2380 => listen-peer-urls=$(SCHEME)://0.0.0.0:2390
"
    );
    let situations: Vec<_> = rows(&table).map(|(expected, changes)| (expected, changes, base.with(changes))).collect();
    let mut sets: Vec<_> = situations.iter().enumerate().map(|(at, (.., own))| Set::new(own, at)).collect();
    let (started, mut first_ready) = (Instant::now(), None::<Instant>);
    let mut are_ready = vec![false; sets.len()];
    let is_awaited = |are_ready: &[bool]| situations.iter().zip(are_ready).any(|(row, is)| row.0 == "ready" && !is);
    while first_ready.is_none_or(|at| at.elapsed() < GRACE) || is_awaited(&are_ready) {
        assert!(started.elapsed() < Duration::from_secs(180), "too few became ready: {are_ready:?}");
        for (set, is_ready) in sets.iter_mut().zip(&mut are_ready).filter(|(_, is_ready)| !**is_ready) {
            *is_ready = set.reconcile();
        }
        first_ready = first_ready.or(are_ready[0].then(Instant::now));
        std::thread::sleep(Duration::from_millis(500));
    }
    for ((expected, changes, situation), is_ready) in situations.iter().zip(are_ready) {
        assert_eq!(is_ready, *expected == "ready", "{changes}");
        let report = situation.run("render check all.yaml").stdout;
        assert_eq!(report.contains("[etcd-members]"), !is_ready, "{changes}: {report}");
    }
}

/// One StatefulSet of etcd, as it runs.
struct Set {
    /// They stop before their directory goes.
    members: Vec<Server>,
    scratch: Scratch,
    spec: Value,
    service: Value,
    /// Keeps its addresses apart from those of other sets.
    network: String,
}

impl Set {
    fn new(situation: &Situation, number: usize) -> Self {
        let resources = documents(&situation.0);
        let spec = resources.iter().find(|own| own["kind"] == "StatefulSet").unwrap()["spec"].clone();
        let is_governing = |own: &&Value| own["kind"] == "Service" && own["metadata"]["name"] == spec["serviceName"];
        let service = resources.iter().find(is_governing).unwrap()["spec"].clone();
        let scratch = Scratch::new();
        scratch.write("hosts", "").write("nsswitch.conf", "hosts: files\n");
        let network = format!("127.{}.{}", 1 + std::process::id() % 250, number + 1);
        Self { members: vec![], scratch, spec, service, network }
    }

    fn address(&self, ordinal: usize) -> String {
        format!("{}.{}", self.network, ordinal + 1)
    }

    fn container(&self) -> &Value {
        &self.spec["template"]["spec"]["containers"][0]
    }

    /// Does what the cluster would do next, and says whether every member is healthy.
    fn reconcile(&mut self) -> bool {
        let healthy: Vec<_> = (0..self.members.len()).map(|ordinal| self.is_healthy(ordinal)).collect();
        let has_probe = self.container().get("readinessProbe").is_some();
        let is_ready = |ordinal: usize| !has_probe || healthy.get(ordinal) == Some(&true);
        let replicas = usize::try_from(self.spec["replicas"].as_u64().unwrap()).unwrap();
        let may_start = |ordinal: usize| self.spec["podManagementPolicy"] == "Parallel" || (0..ordinal).all(is_ready);
        let wanted = (0..replicas).take_while(|ordinal| may_start(*ordinal)).count();
        let has_name = |ordinal: &usize| {
            self.service["clusterIP"] == "None"
                && (self.service["publishNotReadyAddresses"] == true || is_ready(*ordinal))
        };
        let service = self.spec["serviceName"].as_str().unwrap();
        let line = |ordinal| format!("{} etcd-{ordinal}.{service}.etcd.svc\n", self.address(ordinal));
        self.scratch.write("hosts", (0..wanted).filter(has_name).map(line).collect::<String>());
        for ordinal in self.members.len()..wanted {
            self.members.push(self.start(ordinal));
        }
        healthy.len() == replicas && healthy.iter().all(|is_healthy| *is_healthy)
    }

    fn start(&self, ordinal: usize) -> Server {
        let expand = |word: &Value| {
            let text = word.as_str().unwrap().replace("$(POD_NAME)", &format!("etcd-{ordinal}"));
            let text = text.replace("$(POD_NAMESPACE)", "etcd").replace("$(SCHEME)", "http");
            text.replace("0.0.0.0", &self.address(ordinal)).replace("/var/lib/etcd/data", &format!("data-{ordinal}"))
        };
        let script =
            r#"mount --bind hosts /etc/hosts && mount --bind nsswitch.conf /etc/nsswitch.conf && exec etcd "$@""#;
        let mut command = self.scratch.command("unshare --map-root-user --mount sh -c");
        command.args([script, "sh"]).args(self.container()["args"].as_array().unwrap().iter().map(expand));
        Server::start(&mut command, || true)
    }

    /// `/health` is what `/readyz` is to older releases.
    fn is_healthy(&self, ordinal: usize) -> bool {
        let ask = || {
            let mut stream = TcpStream::connect((self.address(ordinal), 2381))?;
            stream.set_read_timeout(Some(Duration::from_secs(2)))?;
            stream.write_all(b"GET /health HTTP/1.0\r\n\r\n")?;
            let mut answer = String::new();
            stream.read_to_string(&mut answer).map(|_| answer)
        };
        ask().is_ok_and(|answer| answer.starts_with("HTTP/1.0 200"))
    }
}
