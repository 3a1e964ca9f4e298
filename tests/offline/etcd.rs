//! The ways in which people start etcd. `tests/outside/etcd.rs` holds its settings to the real program.

use serde_json::json;

use crate::support::etcd_verdict;
use crate::support::situation::Situation;

/// A verdict, and the container. OPEN is a flag for a plain port on every address, and TLS those for one with a certificate.
const CONTAINERS: &str = r#"
error {command: [/usr/local/bin/etcd, OPEN]}
error {args: [OPEN]}
error {image: shop/store, command: [/store, -listen-client-urls, "http://0.0.0.0:2379"]}
error {image: shop/store, command: [tini, -g, --, gosu, etcd, etcd, OPEN]}
error {image: shop/store, env: [{name: ETCD_LISTEN_CLIENT_URLS, value: "http://0.0.0.0:2379"}]}
error {image: "bitnami/etcd:3.5"}
error {command: [env, "ETCD_LISTEN_CLIENT_URLS=http://0.0.0.0:2379", etcd]}
error {command: [bash, -euo, pipefail, -c, "cd /data; exec etcd \\\n  --listen-client-urls \"http://$(hostname -i):2379\""]}
error {command: [sh, -c, "FLAGS='--name a OPEN'\n# it's --client-cert-auth that is missing\netcd $FLAGS"]}
error {command: [sh, -c, 'if test -e /a; then etcd TLS --client-cert-auth; else etcd "$@"; fi', sh, OPEN]}
error {command: [sh, -c, "etcd --client-cert-auth --listen-client-urls \\\n    http://0.0.0.0:2379"]}
error {command: [sh, -c, "et\\\ncd --listen-client-urls=http://127.0.0.1:2379,\\\r\nhttp://0.0.0.0:2379 \\"]}
error {command: [sh, -c, "echo a # b \\\necho c \\\\\netcd OPEN"]}
none {command: [sh, -c, "echo \\\n  etcd OPEN"]}
error {command: [/etc/files/start.sh]}
error {command: [etcd, --config-file, /etc/files/open.yaml, TLS, --client-cert-auth]}
error {command: [etcd, TLS, --client-cert-auth, --client-cert-auth=false]}
error {command: [etcd, grpc-proxy, start, "--listen-addr=0.0.0.0:2379"]}
error {command: [etcd, "--listen-client-urls=$(URLS)"], env: [{name: URLS, valueFrom: {configMapKeyRef: {name: files, key: urls}}}]}
warning {command: [etcd, --config-file=/etc/etcd.yaml]}
warning {command: [/scripts/start.sh]}
warning {command: [sh, -c, "etcd $EXTRA"]}
warning {command: [etcd, TLS], envFrom: [{secretRef: {name: settings}}]}
none {command: [etcd]}
none {command: [etcd, "--listen-client-urls=http://127.0.0.1:2379"]}
none {command: [sh, -c, "echo etcd OPEN; exec etcd TLS --trusted-ca-file=ca.crt"]}
none {command: [etcd, OPEN, --config-file=/etc/files/guarded.yaml]}
none {command: [etcdctl, "--endpoints=http://etcd:2379", defrag]}
none {command: [sleep, infinity]}
none {image: shop/etcd-operator, args: [--leader-elect]}
none {image: shop/api, command: [/api, --storage, etcd]}
"#;

#[test]
fn etcd_is_known_however_it_is_started() {
    let open = "--listen-client-urls=http://0.0.0.0:2379";
    let files = json!({
        "start.sh": format!("#!/bin/sh\nset -e\nexec etcd {open}\n"),
        "open.yaml": "listen-client-urls: http://0.0.0.0:2379",
        "guarded.yaml": "listen-client-urls: https://0.0.0.0:2379\nclient-transport-security: {cert-file: a, trusted-ca-file: b}",
        "urls": "http://0.0.0.0:2379",
    });
    let wrong = CONTAINERS.trim().lines().filter_map(|row| {
        let (wanted, written) = row.split_once(' ').unwrap();
        let text = serde_yaml::from_str::<serde_json::Value>(written).unwrap().to_string().replace("OPEN", open);
        let tls = ["--listen-client-urls=https://0.0.0.0:2379", "--cert-file=a.crt"];
        let container = serde_json::from_str(
            &text.replace("\"TLS\"", &format!("{:?},{:?}", tls[0], tls[1])).replace("TLS", &tls.join(" ")),
        );
        let found = etcd_verdict(&container.unwrap(), 2379, &files);
        (found != wanted).then(|| format!("{found}, not {row}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

/// `tests/outside/etcd_members.rs` starts real members for the main rows.
#[test]
fn members_can_find_each_other() {
    let members = "a-0=http://a-0.peers.db.svc:2380,a-1=http://a-1.peers.db.svc:2380";
    let set = Situation(format!("
{{apiVersion: v1, kind: Service, metadata: {{name: peers, namespace: db}}, spec: {{clusterIP: None, publishNotReadyAddresses: true, selector: {{app: etcd}}}}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{name: a, namespace: db}}
spec:
  replicas: 2
  serviceName: peers
  podManagementPolicy: Parallel
  selector: {{matchLabels: {{app: etcd}}}}
  template:
    metadata: {{labels: {{app: etcd}}}}
    spec:
      containers:
      - name: etcd
        image: etcd
        env: [{{name: POD, valueFrom: {{fieldRef: {{fieldPath: metadata.name}}}}}}]
        readinessProbe: {{httpGet: {{path: /readyz, port: 2381}}}}
        command: [etcd, --name=$(POD), '--listen-peer-urls=http://0.0.0.0:2380', '--initial-cluster={members}']"));
    let (hidden, in_order) =
        ("publishNotReadyAddresses: true => publishNotReadyAddresses: false", "Parallel => OrderedReady");
    let own_service = "+ {apiVersion: v1, kind: Service, metadata: {name: a-1, namespace: db}, spec: {selector: {app: etcd}, ports: [{port: 2380}]";
    let report = set.judge(
        &["etcd-members"],
        &format!(
            "
quiet
found {hidden}
found {in_order}
quiet {hidden} ; {in_order} ; /readyz => /livez
quiet {hidden} ; {in_order} ; readinessProbe => livenessProbe
quiet {hidden} ; {in_order} ; replicas: 2 => replicas: 1 ; ,a-1=http://a-1.peers.db.svc:2380 =>
quiet {in_order} ; svc:2380'] => svc:2380', --initial-cluster-state=existing]
found clusterIP: None => ports: [{{port: 1}}]
found selector: {{app: etcd}} => selector: {{app: store}}
found name: peers => name: members
quiet name: peers, namespace: db => name: other, namespace: shop
found replicas: 2 => replicas: 3
found replicas: 2 => replicas: 1
quiet replicas: 2 => replicas: 0
found serviceName: peers => serviceName: members
found name: a, => name: live-a,
found name: a, namespace: db => name: a, namespace: live
quiet name: a, namespace: db => name: a ; peers, namespace: db => peers
found a-1.peers.db.svc => a-1
found a-1.peers.db.svc => a-1.peers.svc.cluster.local
found a-1.peers.db.svc => b-1.peers
quiet a-1.peers.db.svc => a-1.peers
quiet a-1.peers.db.svc => a-1.db.example.org
quiet a-1.peers.db.svc => a-1.db.svc
quiet a-1.peers.db.svc => a-1.$(UNSEEN)
found a-1.peers.db.svc => a-1.$(UNSEEN) ; replicas: 2 => replicas: 4
found a-1.peers.db.svc => a-1.$(APP) ; env: [ => env: [{{name: APP, valueFrom: {{fieldRef: {{fieldPath: \"metadata.labels['app']\"}}}}}},
found a-1.peers.db.svc => a-1 ; {own_service}}}}}
quiet a-1.peers.db.svc => a-1 ; {own_service}, publishNotReadyAddresses: true}}}}
quiet svc:2380'] => svc:2380,b=http://192.0.2.1:2380']
found --name=$(POD) => --name=a-0
found --name=$(POD), =>
quiet --name=$(POD) => --name=$(UNSEEN)
found http://0.0.0.0:2380 => https://0.0.0.0:2380
found http://0.0.0.0:2380 => http://127.0.0.1:2380
found [etcd, => [etcd, '--initial-advertise-peer-urls=http://$(POD).peers:2381',
found , '--initial-cluster={members}' =>
"
        ),
    );
    insta::assert_snapshot!(report);
    let with_dns = |settings: &str| set.with(&format!("containers: => dnsConfig: {{{settings}}}\n      containers:"));
    for settings in ["options: [{name: ndots, value: '2'}]", "searches: [peers.db.svc.cluster.local]"] {
        with_dns(settings).judge(&["etcd-members"], &format!("quiet\nfound {hidden}"));
    }
    with_dns("options: [{name: edns0}]").judge(&["etcd-members"], "found a-1.peers.db.svc => a-1");
    with_dns("searches: [peers.db.svc.cluster.local]").judge(&["etcd-members"], "quiet a-1.peers.db.svc => a-1");
    let unseen_host = set.with("a-1.peers.db.svc => a-1.$(UNSEEN)").run("render check all.yaml");
    assert!(unseen_host.stderr.contains("etcd's members find each other"), "{unseen_host:?}");
    let script = |text: &str| {
        let (start, _) = set.0.split_once("command: ").unwrap();
        Situation(format!("{start}command: [sh, -c, {text:?}]")).with("replicas: 2 => replicas: 3")
    };
    let plain = script(&format!("exec etcd --name ${{HOSTNAME}} \\\n --initial-cluster {members}"));
    assert!(plain.findings(&["etcd-members"]).contains("replicas is 3"));
    let branching = script(&format!("ALL={members}\nif test -e /a; then ALL=b; fi\netcd --initial-cluster $ALL"));
    let outcome = branching.run("render check --strict all.yaml");
    assert!(outcome.code == Some(0) && outcome.stderr.contains("etcd's members find each other"), "{outcome:?}");
}
