//! Helm under Flux and Argo CD, with the real helm and a chart repository on loopback.

use crate::git::commit_all;
use crate::remote::serve;
use crate::support::{Scratch, application, column, documents, flux};

const TEMPLATE: &str = "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}\n  annotations:\n    \
    note: {{ .Values.note | quote }}\n    random: {{ randAlphaNum 8 | quote }}\nspec:\n  type: {{ .Values.type }}\n  \
    ports: [{port: {{ .Values.port }}}]\n";

pub fn with_chart() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write(".gitignore", ".cache")
        .write("charts/shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
        .write("charts/shop/values.yaml", "{type: ClusterIP, port: 80, note: none}")
        .write("charts/shop/templates/service.yaml", TEMPLATE)
        .write("prod/apps.yaml", flux("apps", "apps", ""));
    scratch
}

pub fn release(name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: {name}, namespace: shop}}, spec: {{{spec}}}}}\n"
    )
}

pub const LOCAL: &str = "chart: {spec: {chart: charts/shop, sourceRef: {kind: GitRepository, name: flux-system}}}";

#[test]
fn a_release_takes_its_values_in_order_and_then_its_post_renderers() {
    let scratch = with_chart();
    let spec = format!(
        "{LOCAL}, targetNamespace: web, values: {{type: NodePort}}, \
         valuesFrom: [{{kind: ConfigMap, name: values}}, {{kind: Secret, name: absent, optional: true}}, \
         {{kind: Secret, name: note, valuesKey: text, targetPath: note}}], \
         postRenderers: [{{kustomize: {{patches: [{{target: {{kind: Service}}, patch: '[{{op: add, path: /spec/ports/0/nodePort, value: 30080}}]'}}]}}}}]"
    );
    scratch
        .write("apps/release.yaml", release("shop", &spec))
        .write("apps/values.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: shop}, data: {values.yaml: '{type: LoadBalancer, port: 8080}'}}")
        .write("apps/note.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: note, namespace: shop}, stringData: {text: hunter2}}");
    let service = documents(&scratch.run("render --cluster prod --app apps --enable-helm").succeeds()).pop().unwrap();
    assert_eq!(service["spec"], serde_json::json!({"type": "NodePort", "ports": [{"port": 8080, "nodePort": 30080}]}));
    let metadata = &service["metadata"];
    assert_eq!(
        [&metadata["name"], &metadata["namespace"], &metadata["annotations"]["note"]],
        ["web-shop", "web", "hunter2"]
    );
    assert!(
        !scratch.run("render explain Service/web-shop --cluster prod --enable-helm").succeeds().contains("hunter2")
    );
    scratch.write("render.yaml", "options: {enableHelm: true}");
    let outcome = scratch.run("render ports --cluster prod");
    assert!(outcome.stdout.contains("30080") && outcome.stderr.contains("Secret/absent"), "{outcome:?}");
    assert!(
        scratch.run("render ports --cluster prod --enable-helm=false").stderr.contains("1 HelmRelease not rendered")
    );
}

#[test]
fn a_changed_chart_is_shown_with_helm_and_named_without() {
    let scratch = with_chart();
    commit_all(scratch.write("apps/release.yaml", release("shop", LOCAL) + &release("same", LOCAL)));
    scratch.write(
        "apps/release.yaml",
        release("shop", &format!("{LOCAL}, values: {{type: NodePort}}")) + &release("same", LOCAL),
    );
    let changes = scratch.run("render diff --rev main --format json").json();
    assert!(
        column(&changes, "new").contains(&"NodePort".into())
            && !column(&changes, "resource").contains(&"Service/same".into())
    );
    scratch.run("git checkout apps").succeeds();
    assert!(scratch.run("render diff --rev main --enable-helm=false").stderr.contains("2 standing blind spots"));
    scratch.write("charts/shop/values.yaml", "{type: LoadBalancer, port: 80, note: none}");
    let outcome = scratch.run("render diff --rev main --exit-code --enable-helm=false");
    assert!(outcome.code == Some(1) && outcome.stderr.contains("flux-system/apps has changed in ways"), "{outcome:?}");
}

#[test]
fn a_pinned_chart_is_pulled_once_for_both_controllers_and_all_runs() {
    let scratch = with_chart();
    for line in ["helm package charts/shop --destination .cache/served", "helm repo index .cache/served"] {
        scratch.run(line).succeeds();
    }
    let served = scratch.path.join(".cache/served");
    let (address, requests) = serve(move |path| ("200 OK", std::fs::read(served.join(&path[1..])).unwrap_or_default()));
    let url = format!("http://{address}");
    let remote = "chart: {spec: {chart: shop, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}";
    let repository = format!(
        "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {{name: charts, namespace: shop}}, spec: {{url: '{url}'}}}}"
    );
    let sources = format!(
        "sources: [{{repoURL: '{url}', chart: shop, targetRevision: 1.0.0, helm: {{valueFiles: [$own/open.yaml], parameters: [{{name: port, value: '81'}}]}}}}, \
         {{repoURL: 'https://git.example.org/shop', ref: own}}]"
    );
    scratch
        .write("render.yaml", "sources: {'https://git.example.org/shop': .}")
        .write("open.yaml", "type: ClusterIP")
        .write("umbrella/Chart.yaml", format!("{{apiVersion: v2, name: umbrella, version: 1.0.0, dependencies: [{{name: shop, version: 1.0.0, repository: '{url}'}}]}}"))
        .write("umbrella/values.yaml", "shop: {port: 82}")
        .write("apps/releases.yaml", release("a", remote) + &release("b", remote) + "---\n" + &repository)
        .write("apps/argo.yaml", application("c", &sources) + &application("d", "source: {repoURL: 'https://git.example.org/shop', path: umbrella}"));
    commit_all(&scratch);
    scratch.write("open.yaml", "type: NodePort");
    for _ in 0..2 {
        let ports = scratch.run("render ports --cluster prod --enable-helm --format json").json();
        assert_eq!(
            (column(&ports, "service"), column(&ports, "port")),
            (
                vec!["a".into(), "b".into(), "c".into(), "d".into()],
                vec!["80".into(), "80".into(), "81".into(), "82".into()]
            )
        );
        assert_eq!(column(&ports, "reach")[2], "nodes");
    }
    assert_eq!(requests.lock().unwrap().iter().filter(|head| head.contains(".tgz")).count(), 1);
    let changes = scratch.run("render diff --rev main --format json --enable-helm=false").json();
    assert_eq!(
        (column(&changes, "field"), column(&changes, "file")),
        (vec!["values.type".into()], vec!["open.yaml".into()])
    );
}

const SHOWN: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shown}, data: {values: {{ toJson .Values | quote }}, size: '{{ .Values.size }}'} }";

/// The data that the chart `SHOWN` makes, with its values parsed.
fn shown(scratch: &Scratch) -> (serde_json::Value, String) {
    scratch.write("charts/shop/templates/service.yaml", SHOWN).write("charts/shop/values.yaml", "");
    let made = documents(&scratch.run("render --cluster prod --enable-helm --no-check").succeeds());
    let data = &made.iter().find(|one| one["metadata"]["name"] == "shown").unwrap()["data"];
    (serde_json::from_str(data["values"].as_str().unwrap()).unwrap(), data["size"].as_str().unwrap().to_owned())
}

#[test]
fn a_target_path_beats_an_inline_value_only_where_flux_lets_it() {
    let scratch = with_chart();
    let references = ["nested.a", "top", "size"]
        .map(|path| format!("{{kind: ConfigMap, name: given, valuesKey: a, targetPath: {path}}}"));
    let spec = format!(
        "{LOCAL}, values: {{top: inline, nested: {{a: inline, b: false}}}}, valuesFrom: [{}]",
        references.join(", ")
    );
    scratch.write("apps/release.yaml", release("shop", &spec));
    scratch.write(
        "apps/given.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: given, namespace: shop}, data: {a: '2000000'}}",
    );
    let expected = serde_json::json!({"top": "inline", "nested": {"a": 2_000_000, "b": false}, "size": 2_000_000});
    assert_eq!(shown(&scratch), (expected, "2000000".to_owned()));
}

#[test]
fn a_pattern_takes_its_files_in_order_and_leaves_out_those_that_are_named() {
    let scratch = with_chart();
    let source = "source: {repoURL: 'https://git.example.org/shop', path: charts/shop, helm: {valueFiles: [own/a.yaml, 'own/**/*.yaml', /top.yaml], \
        parameters: [{name: 'list[1]', value: 'x,y'}, {name: size, value: '7', forceString: true}, {name: size, value: '8'}]}}";
    scratch
        .write("render.yaml", "sources: {'https://git.example.org/shop': .}")
        .write("prod/apps.yaml", application("a", source))
        .write("charts/shop/own/a.yaml", "{one: a, two: a, list: [a, b, c]}")
        .write("charts/shop/own/0/b.yaml", "two: first\ntwo: b\nthree: b")
        .write("top.yaml", "three: top");
    let expected = serde_json::json!({"one": "a", "two": "b", "three": "top", "list": ["a", "x,y", "c"], "size": "7"});
    assert_eq!(shown(&scratch).0, expected);
}

#[test]
fn hooks_pass_the_post_renderers_by_only_on_request() {
    let scratch = with_chart();
    let hook = |name, event| {
        format!(
            "---\n{{apiVersion: v1, kind: Service, metadata: {{name: {name}, annotations: {{helm.sh/hook: {event}}}}}, spec: {{type: ClusterIP}}}}\n"
        )
    };
    scratch.write("charts/shop/templates/hooks.yaml", hook("shop", "pre-install") + &hook("probe", "test"));
    let patch = "postRenderers: [{kustomize: {patches: [{target: {kind: Service}, patch: '[{op: add, path: /spec/type, value: NodePort}]'}]}}]";
    for (settings, expected) in
        [("test: {enable: true}", "NodePort NodePort NodePort"), ("postRenderStrategy: nohooks", "NodePort ClusterIP")]
    {
        scratch.write("apps/release.yaml", release("shop", &format!("{LOCAL}, {patch}, {settings}")));
        let made = documents(&scratch.run("render --cluster prod --app apps --enable-helm --no-check").succeeds());
        assert_eq!(made.iter().filter_map(|one| one["spec"]["type"].as_str()).collect::<Vec<_>>().join(" "), expected);
    }
}
