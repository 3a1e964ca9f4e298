//! The rule `dex-settings`, on the shipped dex with other settings.

use crate::support::{Scratch, column, documents};
use base64::Engine as _;
use serde_json::{Value, json};
use std::sync::LazyLock;

static SHIPPED: LazyLock<Vec<Value>> = LazyLock::new(|| documents(&Scratch::new().run("render --base dex").succeeds()));

/// The shipped dex, with `changes` merged into its settings and `container` into its container.
fn dex(changes: &str, container: Value) -> Vec<Value> {
    let mut resources = SHIPPED.clone();
    for resource in &mut resources {
        if let Some(file) = resource.pointer_mut("/data/config.yaml") {
            let mut settings: Value = serde_yaml::from_str(file.as_str().unwrap()).unwrap();
            json_patch::merge(&mut settings, &serde_yaml::from_str(&format!("{{{changes}}}")).unwrap());
            *file = serde_yaml::to_string(&settings).unwrap().into();
        } else if let Some(own) = resource.pointer_mut("/spec/template/spec/containers/0") {
            own["env"] = json!([{"name": "DEFINED", "value": "any"}]);
            json_patch::merge(own, &container);
        }
    }
    resources
}

fn check(resources: Vec<Value>, flags: &str) -> crate::support::Outcome {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": resources});
    Scratch::new().pipe(list.to_string(), &format!("render check - {flags}"))
}

fn findings(resources: Vec<Value>) -> String {
    let report = check(resources, "--format json").json();
    assert!(column(&report, "rule").iter().all(|rule| rule == "dex-settings" || rule == "leftover-var"), "{report}");
    column(&report, "message")
        .iter()
        .zip(column(&report, "hint"))
        .map(|(m, hint)| format!("  {m} ({hint})\n"))
        .collect()
}

fn connector(kind: &str, config: &str) -> String {
    let given = r#"clientID: id, clientSecret: $DEFINED, redirectURI: "https://dex.example.com/dex/callback""#;
    format!("connectors: [{{type: {kind}, id: a, name: A, config: {{{given}, {config}}}}}]")
}

#[test]
fn each_slip_is_named() {
    let settings = [
        "conectors: []",
        "web: {htps: ':5554'}",
        "tlsCert: /etc/dex/config/config.yaml",
        "issuer: null",
        "issuer: login.example.org",
        "storage: null",
        "storage: {type: Etcd}",
        "storage: {type: etcd, config: null}",
        "storage: {config: {inCluster: 'true'}}",
        "storage: {type: postgres, config: {inCluster: null, port: $DEFINED, password: pa$sword}}",
        "enablePasswordDB: null",
        "enablePasswordDB: null, staticPasswords: [{email: a, hashFromEnv: DEFINED}]",
        "staticPasswords: [{email: a, hash: hunter2}, {email: b}, {email: c, hashFromEnv: HASH}]",
        "expiry: {idTokens: 1d}, logger: {level: verbose}",
        "oauth2: {passwordConnector: ldap, responseTypes: [cod]}",
        "web: {http: null}",
        "web: {http: '5556'}",
        "web: {http: '0.0.0.0:8080'}",
        "web: {http: '127.0.0.1:5556'}",
        "web: {http: null, https: ':5556', tlsCert: /etc/dex/tls/tls.crt}",
        "web: {http: null, https: ':5556', tlsCert: /etc/dex/config/tls.crt, tlsKey: /etc/dex/config/config.yaml}",
        "web: {tlsMinVersion: '1.3', tlsMaxVersion: '1.2', clientRemoteIP: {trustedProxies: [10.0.0.1, 10.0.0.0/8]}}",
        "storage: {type: sqlite3, config: {inCluster: null, file: /var/dex/dex.db}}",
        "connectors: [{type: saml, id: a, name: A, config: {ssoURL: a, usernameAttr: a, emailAttr: a, redirectURI: 'https://dex.example.com/dex/callback', insecureSkipSignatureValidation: true, nameIDPolicyFormat: email}}]",
        "telemetry: null",
        "grpc: {addr: '0.0.0.0:5556', tlsClientCA: /etc/ssl/ca.crt}",
        "staticClients: [{id: a, name: A, secret: $DEFINED}, {id: a, secret: b, secretEnv: DEFINED}]",
        "staticClients: [{id: a, name: A, secretEnv: $DEFINED, redirectURIs: 'https://a'}, {name: B}]",
        "connectors: [{type: ldap, id: a, name: A, config: {host: a, userSearch: {baseDn: a}}}]",
        "connectors: [{type: mockCallback, name: A}, {type: mockPassword, id: b, name: B, username: a}]",
    ];
    let connectors = [
        ("github", "organizations: [{name: a}]"),
        ("github", "orgs: [shop]"),
        ("github", "orgs: [{name: a, team: [b]}], hostName: '${UNSET}', rootCA: $(DEFINED)"),
        ("gitlab", "groups: []"),
        ("google", ""),
        ("microsoft", "tenant: common"),
        ("microsoft", "groups: [staff]"),
        ("github", "org: shop"),
        ("github", "hostName: 'https://git.example.org', preferredEmailDomain: 'a.*'"),
        ("github", "orgs: [{name: a}], rootCA: /etc/ssl/ca.crt"),
        ("gitea", "baseURL: 'https://codeberg.org/'"),
        ("google", "groups: [staff], serviceAccountFilePath: /etc/ssl/a.json"),
        ("google", "groups: [staff], hostedDomains: [example.org]"),
        ("oidc", "issuer: 'https://accounts.google.com'"),
        ("oidc", "issuer: 'https://gitlab.com', allowedGroups: [staff]"),
        ("oidc", "issuer: 'https://sso.example.org', allowedGroups: [staff], hostedDomains: [example.org]"),
        ("oidc", "issuer: sso.example.org"),
        ("oauth", "tokenURL: a, authorizationURL: 'https://github.com/login/oauth/authorize'"),
    ];
    let all = settings.map(String::from).into_iter().chain(connectors.map(|(kind, config)| connector(kind, config)));
    let elsewhere = format!("issuer: 'https://login.example.org', {}", connector("github", "orgs: [{name: a}]"));
    let mut report = String::new();
    for changes in all.chain([elsewhere]) {
        let found = findings(dex(&changes, json!({})));
        assert!(!found.is_empty(), "{changes}");
        report += &format!("{changes}\n{found}");
    }
    insta::assert_snapshot!(report);
}

#[test]
fn what_dex_accepts_raises_no_alarm() {
    let from_a_secret = json!({"envFrom": [{"secretRef": {"name": "from-vault"}}]});
    let by_flag = json!({"args": ["--web-http-addr", "0.0.0.0:5556", "--telemetry-addr=:5558"]});
    for (changes, container) in [
        (connector("github", "ORGS: [{Name: a}]"), json!({})),
        (connector("github", "hostName: git.example.org"), json!({})),
        (connector("gitlab", "baseURL: 'https://git.example.org'"), json!({})),
        (connector("microsoft", "tenant: example.org"), json!({})),
        (connector("oidc", "issuer: 'https://gitlab.com', allowedGroups: [a], insecureEnableGroups: true"), json!({})),
        (connector("oidc", "issuer: 'https://gitlab.com.example.org'"), json!({})),
        (connector("oidc", "issuer: 'https://login.microsoftonline.com/ours/v2.0'"), json!({})),
        (connector("oidc", "issuer: 'https://$UNSEEN'"), from_a_secret),
        (format!("issuer: 'https://dex.example.com/dex/', {}", connector("google", "hostedDomains: [a]")), json!({})),
        ("staticClients: [{id: 7, name: A, public: true}, {idEnv: DEFINED, name: B, secret: a$B1c}]".into(), json!({})),
        ("staticPasswords: [{email: a, hash: $2a$10$AB}], web: {tlsMinVersion: 1.2}, x-shared: 1".into(), json!({})),
        ("storage: {type: memory, config: null}, logger: {level: DEBUG}".into(), json!({})),
        ("web: null, telemetry: null".into(), by_flag),
    ] {
        assert_eq!(findings(dex(&changes, container)), "", "{changes}");
    }
}

#[test]
fn a_switch_stops_the_expansion() {
    let off = json!({"env": [{"name": "DEX_EXPAND_ENV", "value": "false"}, {"name": "DEFINED", "value": "any"}]});
    assert!(
        findings(dex(&connector("github", "orgs: [{name: a}]"), off)).contains("$DEFINED, which dex does not expand")
    );
}

#[test]
fn settings_in_a_secret_are_checked_and_never_quoted() {
    let mut resources = dex("hunter2: a, storage: {type: hunter2}, frontend: {extra: {hunter2: $HUNTER2}}", json!({}));
    for resource in &mut resources {
        if let Some(file) = resource.pointer_mut("/data/config.yaml") {
            *file = base64::prelude::BASE64_STANDARD.encode(file.as_str().unwrap()).into();
            resource["kind"] = "Secret".into();
        } else if let Some(volume) = resource.pointer_mut("/spec/template/spec/volumes/0") {
            *volume = json!({"name": "config", "secret": {"secretName": volume["configMap"]["name"]}});
        }
    }
    let report = check(resources, "--format json");
    assert!(!report.stdout.to_lowercase().contains("hunter2"), "{}", report.stdout);
    assert_eq!(column(&report.json(), "rule"), ["dex-settings"; 3]);
}

#[test]
fn settings_that_cannot_be_read_are_counted() {
    let template = dex("issuer: '{{ .Env.ISSUER }}'", json!({}));
    let from_the_image = dex("", json!({"command": null}));
    for resources in [template, from_the_image] {
        let outcome = check(resources, "--strict");
        assert!(outcome.code == Some(0) && outcome.stderr.contains("dex's settings were not checked"), "{outcome:?}");
    }
}
