//! `etcd-exposed` beside the real etcd: it is an error just where a client without a certificate can write.

use std::net::TcpStream;

use serde_json::json;

use crate::cluster::{Server, free_ports};
use crate::support::{Scratch, etcd_verdict};

/// A scheme, and the settings besides the URLs. One with no dashes is a variable.
const SETTINGS: &str = "
http
http --client-cert-auth --trusted-ca-file=own.crt
https --auto-tls
https --auto-tls --client-cert-auth
https --auto-tls --client-cert-auth --trusted-ca-file=own.crt
https OWN
https OWN --trusted-ca-file=own.crt
https OWN --trusted-ca-file own.crt --client-cert-auth=false
https OWN --client-cert-auth
https OWN --auto-tls --client-cert-auth --trusted-ca-file=own.crt
https OWN ETCD_TRUSTED_CA_FILE=own.crt
https OWN --peer-client-cert-auth --peer-trusted-ca-file=own.crt
https OWN --client-cert-auth --trusted-ca-file=own.crt --config-file=settings.yaml
";

#[test]
fn the_rule_agrees_with_the_real_etcd() {
    for row in SETTINGS.trim().lines() {
        let (scratch, [port, peer]) = (Scratch::new(), free_ports());
        let usages = "-addext subjectAltName=IP:127.0.0.1 -addext extendedKeyUsage=serverAuth,clientAuth";
        scratch
            .run(&format!(
                "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=etcd {usages} -keyout own.key -out own.crt"
            ))
            .succeeds();
        let row = row.replace("OWN", "--cert-file=own.crt --key-file=own.key");
        let (scheme, more) = row.split_once(' ').unwrap_or((&row, ""));
        let (variables, flags): (Vec<_>, Vec<_>) = more.split_whitespace().partition(|word| word.starts_with("ETCD_"));
        // The real one stays on loopback, which in a Pod nobody could reach.
        let settings = |host: &str| {
            let (own, peers) = (format!("{scheme}://{host}:{port}"), format!("http://127.0.0.1:{peer}"));
            let line = format!(
                "env {} etcd --listen-client-urls={own} --advertise-client-urls={own} --listen-peer-urls={peers} {}",
                variables.join(" "),
                flags.join(" ")
            );
            let file = json!({"listen-client-urls": own, "advertise-client-urls": own, "listen-peer-urls": peers, "client-transport-security": {"auto-tls": true}});
            (line, file.to_string())
        };
        let (line, file) = settings("127.0.0.1");
        let _etcd = Server::start(&mut scratch.write("settings.yaml", file).command(&line), || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        let trust = if scheme == "https" { "--insecure-transport=false --insecure-skip-tls-verify" } else { "" };
        let written = scratch.run(&format!("etcdctl --endpoints {scheme}://127.0.0.1:{port} {trust} --dial-timeout 4s --command-timeout 4s put key value"));

        let (line, file) = settings("0.0.0.0");
        let command: Vec<_> =
            line.split_whitespace().map(|word| word.replace("=settings", "=/etc/files/settings")).collect();
        let verdict = etcd_verdict(&json!({"command": command}), port, &json!({"settings.yaml": file}));
        assert_eq!(verdict, if written.code == Some(0) { "error" } else { "none" }, "{row}: {written:?}");
    }
}
