//! The ways in which people start etcd. `tests/outside/etcd.rs` holds its settings to the real program.

use serde_json::json;

use crate::support::etcd_verdict;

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
