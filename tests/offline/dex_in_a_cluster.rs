//! dex with what is around it: who can reach it, its account, and its clients.

use crate::support::situation::Situation;

const DEX: &str = r#"
{apiVersion: v1, kind: Pod, metadata: {name: login, namespace: auth, labels: {app: login}}, spec: {serviceAccountName: login, volumes: [{name: a, configMap: {name: login}}], containers: [{name: a, image: dexidp/dex, command: [dex, serve, /etc/dex/config.yaml], volumeMounts: [{name: a, mountPath: /etc/dex}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: login, namespace: auth}, spec: {type: ClusterIP, selector: {app: login}, ports: [{port: 5556}]}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: login, namespace: auth, annotations: {}}
data:
  config.yaml: |
    {issuer: 'https://login.example.org', storage: {type: kubernetes, config: {inCluster: true}}, web: {http: ':5556'}, enablePasswordDB: true,
     staticClients: [{id: portal, name: A, secret: a, redirectURIs: ['https://portal.example.org/oauth2/callback']}]}
"#;

const RIGHTS: &str = "
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: storage}, rules: [{apiGroups: [dex.coreos.com], resources: ['*'], verbs: ['*']}, {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a}, roleRef: {apiGroup: rbac.authorization.k8s.io, name: storage, kind: ClusterRole}, subjects: [{kind: ServiceAccount, namespace: auth, name: login}]}
";

const PROXY: &str = "
---
{apiVersion: v1, kind: Pod, metadata: {name: proxy, namespace: shop}, spec: {volumes: [{name: b, configMap: {name: proxy}}], containers: [{name: b, image: proxy, env: [], args: ['--oidc-issuer-url=https://login.example.org/', --client-id, portal, '--redirect-url=https://portal.example.org/oauth2/callback'], volumeMounts: [{name: b, mountPath: /etc/proxy}]}]}}
";

const FOR_EVERYONE: &str = "enablePasswordDB: true => connectors: [{type: linkedin, id: a, name: A, config: {clientID: a, clientSecret: a, redirectURI: 'https://login.example.org/callback'}}]";

#[test]
fn to_admit_everyone_is_an_error_where_dex_can_be_reached() {
    let closed = Situation::new(DEX).with(FOR_EVERYONE);
    let open = closed.with("ClusterIP => NodePort");
    let severity =
        |situation: &Situation| situation.findings(&["dex-settings"]).split_whitespace().next().map(str::to_owned);
    assert_eq!(severity(&closed).unwrap(), "warning");
    assert_eq!(severity(&open).unwrap(), "error");
    assert_eq!(severity(&open.with("port: 5556 => port: 5558")).unwrap(), "warning");
    assert_eq!(
        severity(&open.with("annotations: {} => annotations: {waive.render/dex-settings: A public forum.}")),
        None
    );
    let printing = open.run("render --base all.yaml");
    assert!(printing.code == Some(0) && printing.stderr.contains("warning[dex-settings]"), "{printing:?}");
}

#[test]
fn dex_is_known_under_any_name() {
    let command = "command: [dex, serve, /etc/dex/config.yaml] =>";
    let renamed = Situation::new(DEX).with(FOR_EVERYONE).with("dexidp/dex => shop/login");
    renamed.judge(
        &["dex-settings"],
        &format!(
            "
found
found {command} args: [dex, serve, /etc/dex/config.yaml]
found {command} command: [/bin/login, serve, --web-http-addr, ':5556', /etc/dex/config.yaml]
found {command} args: [serve, ./config.yaml], workingDir: /etc/dex
found {command} command: [sh, -c, 'umask 077 && exec /usr/bin/dex serve /etc/dex/config.yaml']
found {command} args: [] ; config.yaml: | => config.docker.yaml: |
quiet {command} command: [cp, /etc/dex/config.yaml, /backup]
quiet {command} command: [/bin/login, serve, /etc/dex/config.yaml] ; {{issuer: => {{url:
"
        ),
    );
    for changes in ["args: []", "args: [serve, /a.yaml] ; shop/login => shop/dex-idp ; {issuer: => {url:"] {
        let unread = renamed.with(&format!("{command} {changes}")).run("render check all.yaml");
        assert!(unread.stderr.contains("dex's settings were not checked"), "{unread:?}");
    }
}

#[test]
fn settings_that_another_container_fills_in_still_say_where_dex_listens() {
    let filled_in =
        "volumes: [ => volumes: [{name: filled, emptyDir: {}}, ; {name: a, mountPath => {name: filled, mountPath";
    Situation::new(DEX).with(filled_in).judge(&["dex-without-tls"], "quiet\nfound ClusterIP => NodePort");
}

#[test]
fn a_path_that_is_not_known_is_counted_and_is_no_missing_file() {
    let unknown = Situation::new(DEX).with("/etc/dex/config.yaml] => $(FILE)], workingDir: /etc/dex");
    let outcome = unknown.run("render check --strict all.yaml");
    assert!(outcome.code == Some(0) && outcome.stderr.contains("dex's settings were not checked"), "{outcome:?}");
}

#[test]
fn the_entry_point_needs_somewhere_to_write() {
    let read_only = "image: dexidp/dex, => image: dexidp/dex, securityContext: {readOnlyRootFilesystem: true},";
    Situation::new(DEX).with(read_only).judge(&["dex-settings"], "
quiet
found command: => args:
quiet command: => args: ; volumeMounts: [ => volumeMounts: [{name: b, mountPath: /tmp}, ; volumes: [ => volumes: [{name: b, emptyDir: {}},
");
}

#[test]
fn its_account_has_the_rights_that_its_storage_needs() {
    assert_eq!(Situation::new(DEX).findings(&["dex-rights"]), "");
    let in_namespace = "ClusterRoleBinding, metadata: {name: a} => RoleBinding, metadata: {name: a, namespace:";
    let subject = "{kind: ServiceAccount, namespace: auth, name: login} =>";
    let report = Situation(format!("{DEX}{RIGHTS}")).judge(
        &["dex-rights"],
        &format!(
            "
quiet
found {in_namespace} auth}}
quiet {in_namespace} auth}} ; inCluster: true => inCluster: true, crdHandling: check
found {in_namespace} shop}} ; inCluster: true => inCluster: true, crdHandling: check
found {in_namespace} auth}} ; storage, kind: ClusterRole => storage, kind: Role
found {subject} {{kind: ServiceAccount, namespace: default, name: login}}
quiet {subject} {{kind: Group, name: 'system:serviceaccounts:auth'}}
found serviceAccountName: login, =>
found verbs: ['*'] => verbs: [get, list, create, delete]
quiet name: storage, kind => name: cluster-admin, kind
found serviceAccountName: login => serviceAccountName: login, automountServiceAccountToken: false
quiet serviceAccountName: login, => ; type: kubernetes, config: {{inCluster: true}} => type: memory
"
        ),
    );
    insta::assert_snapshot!(report);
}

#[test]
fn a_client_uses_an_id_and_a_redirect_that_dex_lists() {
    let redirect = "url=https://portal.example.org/oauth2/callback =>";
    let file = "--client-id, portal => --config=/etc/proxy/a.cfg ; + {apiVersion: v1, kind: ConfigMap, metadata: {name: proxy, namespace: shop}, data: {a.cfg:";
    let report = Situation(format!("{DEX}{PROXY}")).judge(&["dex-client"], &format!("
quiet
found id, portal => id, shop
quiet id, portal => id, shop ; url=https://login.example.org/ => url=https://other.example.org
quiet id, portal => id, shop ; enablePasswordDB => grpc: {{addr: ':5557'}}, enablePasswordDB
quiet id, portal => id, shop ; id: portal => idEnv: ID
found {redirect} url=https://portal.example.org/oauth2/callback/
found {redirect} url=http://portal.example.org/oauth2/callback ; enablePasswordDB => grpc: {{addr: ':5557'}}, enablePasswordDB
quiet {redirect} url=/oauth2/callback
found {redirect} url=/login
quiet {redirect} url=https://portal.example.org
quiet {redirect} url=https://$(HOST)/login
found --client-id, portal, => ; env: [] => env: [{{name: OAUTH2_PROXY_CLIENT_ID, value: shop}}]
quiet env: [] => env: [{{name: OAUTH2_PROXY_CLIENT_ID, value: shop}}]
quiet --client-id, portal, => ; env: [] => env: [{{name: OAUTH2_PROXY_CLIENT_ID, valueFrom: {{secretKeyRef: {{name: a, key: a}}}}}}]
found {file} 'client_id = \"shop\" # ours'}}}}
quiet {file} 'client_id = \"portal\" # ours'}}}}
"));
    insta::assert_snapshot!(report);
}

#[test]
fn what_dex_lists_in_a_secret_is_not_quoted() {
    let in_secret = "kind: ConfigMap => kind: Secret ; configMap: {name: login} => secret: {secretName: login}";
    let situation = Situation(format!("{DEX}{PROXY}").replace("\ndata:", "\nstringData:")).with(in_secret);
    let report = situation.with("id: portal => id: hunter2").run("render check all.yaml").stdout;
    assert!(report.contains("dex-client") && !report.contains("hunter2"), "{report}");
}
