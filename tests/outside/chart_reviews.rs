//! What reviews make of charts: which are rendered, what is cached, and which line is to blame.

use serde_json::Value;

use crate::charts::{LOCAL, release, with_chart};
use crate::fetch::cache_holds;
use crate::git::commit_all;
use crate::support::{Scratch, application, column, flux};

/// Each line of `values` is a line of the file, from the third on.
fn with_values(name: &str, values: &str) -> String {
    release(name, &format!("interval: 1h, {LOCAL}, values: {{\n {}}}", values.replace('\n', ",\n ")))
}

/// The names of the releases that helm has rendered for this command.
fn rendered_by(scratch: &Scratch, line: &str) -> Vec<String> {
    let spy =
        "#!/bin/sh\n[ $1 != template ] || echo \"$@\" | sed 's/.* -- //; s/ .*//' >> .cache/calls\nexec helm \"$@\"";
    if !scratch.path.join(".cache/spy").exists() {
        // A file that this process has had open for writing may still be busy when it is run.
        scratch.write(".cache/script", spy).run("install .cache/script .cache/spy").succeeds();
    }
    scratch.write(".cache/calls", "").run(&format!("render {line} --helm-command .cache/spy"));
    let mut names: Vec<_> = scratch.read(".cache/calls").lines().map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}

fn places(report: &Value) -> Vec<String> {
    column(report, "file").iter().zip(column(report, "line")).map(|(file, line)| format!("{file}:{line}")).collect()
}

fn findings(scratch: &Scratch, flags: &str) -> Value {
    scratch.run(&format!("render check {flags} --format json")).json()
}

#[test]
fn only_the_releases_that_a_change_can_matter_to_are_rendered() {
    let scratch = with_chart();
    let definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: carts.example.org}, spec: \
        {group: example.org, scope: Namespaced, names: {kind: Cart, plural: carts}, versions: [{name: v1, served: true, storage: true, \
        schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}]}}";
    let elsewhere = |text: String| {
        text.replace("namespace: shop", "namespace: other")
            .replace("name: flux-system}", "name: flux-system, namespace: flux-system}")
    };
    scratch
        .write("charts/carts/Chart.yaml", "{apiVersion: v2, name: carts, version: 1.0.0}")
        .write("charts/carts/crds/cart.yaml", definition)
        .write("apps/carts.yaml", elsewhere(with_values("carts", "").replace("charts/shop", "charts/carts")))
        .write("apps/far.yaml", elsewhere(with_values("far", "")))
        .write("apps/releases.yaml", with_values("a", "") + &with_values("b", ""));
    commit_all(&scratch);
    let ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: in, namespace: shop}, spec: {defaultBackend: {service: {name: b, port: {number: 80}}}}}";
    let cart = "{apiVersion: example.org/v1, kind: Cart, metadata: {name: c, namespace: shop}, size: large}";
    for (file, text, expected, result) in [
        (
            "apps/releases.yaml",
            &*(with_values("a", "type: NodePort") + &with_values("b", "")),
            &["a"][..],
            "opened Service/a",
        ),
        ("apps/in.yaml", ingress, &["a", "b"], "opened Service/b"),
        ("apps/cart.yaml", cart, &["carts"], "size must be"),
        ("charts/shop/values.yaml", "{type: NodePort, port: 80, note: none}", &["a", "b", "far"], "3 opened"),
    ] {
        scratch.write(file, text).run("git add --all").succeeds();
        for line in ["check --staged", "diff . --rev main", "check . --rev main"] {
            scratch.run("rm -rf .cache/render").succeeds();
            assert_eq!(rendered_by(&scratch, line), expected, "{line} after {file}");
        }
        let said = scratch.run("render diff . --rev main").stdout + &scratch.run("render check --staged").stdout;
        assert!(said.contains(result), "{said}");
        scratch.run("git reset --hard").succeeds();
    }
}

#[test]
fn a_guard_and_what_it_judges_meet_though_only_one_has_changed() {
    let quota =
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: few, namespace: shop}, spec: {hard: {services: '1'}}}";
    let policy = "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {name: none}\n\
        spec: {validations: [{expression: 'false'}], matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [KIND]}]}}\n---\n\
        {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: none}, spec: {policyName: none, validationActions: [Deny]}}";
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: new, namespace: far}}";
    let in_chart = policy.replace("KIND", "serviceaccounts");
    for (template, added) in [("", quota), ("", &policy.replace("KIND", "services")), (&in_chart, account)] {
        let scratch = with_chart();
        scratch.write("charts/shop/templates/guard.yaml", template);
        commit_all(scratch.write("apps/releases.yaml", with_values("a", "") + &with_values("b", "")));
        scratch.write("apps/added.yaml", added).run("git add --all").succeeds();
        for flags in ["--staged", ". --rev main"] {
            assert!(
                column(&findings(&scratch, flags), "rule").contains(&"refused-by-admission".to_owned()),
                "{flags}: {added}"
            );
        }
    }
}

#[test]
fn a_chart_that_deploys_other_builds_is_never_put_off() {
    let scratch = with_chart();
    scratch
        .write("charts/shop/templates/service.yaml", flux("db", "db", ""))
        .write("apps/shop.yaml", with_values("shop", ""));
    let db = |kind| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: db, namespace: db}}, spec: {{type: {kind}, ports: [{{port: 1}}]}}}}"
        )
    };
    commit_all(scratch.write("db/db.yaml", db("ClusterIP")));
    assert!(
        scratch
            .write("db/db.yaml", db("NodePort"))
            .run("render diff . --rev main")
            .succeeds()
            .contains("by flux-system/db")
    );
}

#[test]
fn output_with_a_secret_is_never_cached_or_shown() {
    let scratch = with_chart();
    let secret = "{{ with .Values.key }}{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: {{ . }} } }{{ end }}";
    let from_secret = release(
        "handed",
        &format!("{LOCAL}, valuesFrom: [{{kind: Secret, name: note, valuesKey: a, targetPath: note}}]"),
    );
    let releases = |password: &str| {
        with_values("plain", "note: public-note")
            + &with_values("making", "key: marker-one")
            + &with_values("named", &format!("db: {{password: {password}}}"))
            + &from_secret
    };
    scratch
        .write("charts/shop/templates/secret.yaml", secret)
        .write("charts/shop/templates/settings.yaml", "{{ with .Values.db }}{apiVersion: v1, kind: ConfigMap, metadata: {name: db}, data: {line: 'login {{ .password }}'} }{{ end }}")
        .write("apps/note.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: note, namespace: shop}, stringData: {a: marker-two}}");
    commit_all(scratch.write("apps/releases.yaml", releases("marker-three")));
    assert_eq!(rendered_by(&scratch, "check ."), ["handed", "making", "named", "plain"]);
    assert_eq!(rendered_by(&scratch, "check ."), ["handed", "making", "named"]);
    let shown = scratch.write("apps/releases.yaml", releases("marker-four")).run("render diff . --rev main").succeeds();
    assert!(shown.contains("data.line") && !shown.contains("marker"), "{shown}");
    assert!(
        cache_holds(&scratch, "public-note") && !cache_holds(&scratch, "marker") && !cache_holds(&scratch, "nbslfs")
    );
}

#[test]
fn an_entry_of_the_cache_that_is_cut_short_is_made_anew() {
    let scratch = with_chart();
    commit_all(scratch.write("apps/shop.yaml", with_values("shop", "type: NodePort")));
    let whole = scratch.run("render ports --cluster prod").succeeds();
    scratch.run("find .cache/render/helm -type f -exec truncate --size=-40 {} +").succeeds();
    assert_eq!(scratch.run("render ports --cluster prod").succeeds(), whole);
}

const WORKLOAD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: shop\n  annotations:\n    at: {{ now | unixEpoch | quote }}\n    \
    line: --token={{ randAlphaNum 9 }} --port={{ .Values.port }}\nspec:\n  restartPolicy: Always\n  containers:\n  - name: main\n    \
    image: {{ .Values.image.repository }}:{{ .Values.image.tag }}\n    resources: {{ toJson .Values.resources }}\n\
    {{- if .Values.proxy.enabled }}\n---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: proxy-{{ randAlpha 9 | lower }} } }\n{{- end }}\n";
const DEFAULTS: &str = "type: ClusterIP\nport: 80\nnote: none\nimage: {repository: shop, tag: '1.0'}\nresources: {}\nproxy: {enabled: false}\nlabels: {}\n";

fn with_workload() -> Scratch {
    let scratch = with_chart();
    scratch.write("charts/shop/templates/pod.yaml", WORKLOAD).write("charts/shop/values.yaml", DEFAULTS);
    scratch
}

#[test]
fn a_change_points_at_the_value_that_caused_it() {
    let scratch = with_workload();
    commit_all(scratch.write(
        "apps/shop.yaml",
        with_values("shop", "image: {tag: '1.1'}\nproxy: {enabled: false}\nport: 81\ntype: NodePort"),
    ));
    scratch.run("render diff . --rev main").succeeds();
    scratch.write("apps/shop.yaml", with_values("shop", "image: {tag: '1.2'}\nproxy: {enabled: true}\nport: 82"));
    let changes = scratch.run("render diff . --rev main --format json").json();
    let line_of = |new: &str| {
        let mut made = changes.as_array().unwrap().iter().filter(|change| change["template"].is_string());
        let change = made.find(|change| change["new"].to_string().contains(new)).expect(new);
        format!("{}:{}", change["file"].as_str().unwrap(), change["line"])
    };
    for (new, line) in [("shop:1.2", 3), ("proxy-(random)", 4), ("(random) --port=82", 5), ("ClusterIP", 6)] {
        assert_eq!(line_of(new), format!("apps/shop.yaml:{line}"), "{new}");
    }
    assert!(!column(&changes, "field").contains(&"metadata.annotations.at".to_owned()), "{changes}");
}

#[test]
fn a_finding_points_at_the_value_the_default_or_the_template() {
    let scratch = with_workload();
    commit_all(scratch.write("apps/shop.yaml", with_values("shop", "note: Always\nresources: {limit: {cpu: 1}}")));
    scratch.write("charts/shop/values.yaml", DEFAULTS.replace("80", "80000"));
    scratch.write("charts/shop/templates/pod.yaml", WORKLOAD.replace("Always", "always"));
    let found = findings(&scratch, ".");
    assert_eq!(
        places(&found),
        ["charts/shop/values.yaml:2", "apps/shop.yaml:4", "charts/shop/templates/pod.yaml:9"],
        "{found}"
    );
    assert_eq!(found[1]["related"][0]["message"], "made by the template shop/templates/pod.yaml");
    let waived = with_values("shop", "").replace(
        "namespace: shop",
        "namespace: shop, annotations: {waive.render/invalid-resource: the chart is patched}",
    );
    assert_eq!(places(&findings(scratch.write("apps/shop.yaml", waived), ".")), ["charts/shop/values.yaml:2"]);
}

#[test]
fn a_value_is_ignored_only_if_the_chart_makes_the_same_without_it() {
    let scratch = with_workload();
    let more = "{{ if .Values.proxy.enabled }}{{ .Values.proxy.port }}{{ end }}\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: {{ omit .Values.image (print \"tg\" \"a\") | toJson | quote }} } }";
    scratch.write("charts/shop/templates/more.yaml", more);
    scratch.write(
        "charts/shop/Chart.yaml",
        "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: inner, alias: db, version: 1.0.0}]}",
    );
    scratch
        .write("charts/shop/charts/inner/Chart.yaml", "{apiVersion: v2, name: inner, version: 1.0.0}")
        .write("charts/shop/charts/inner/values.yaml", "replicas: 1");
    let values = "image: {tga: a, tags: b}\ntag: c\nproxy: {port: 1}\nlabels: {port: d}\nunheard-of: e\ndb: {replica: 2, enabled: true}";
    commit_all(scratch.write("apps/shop.yaml", with_values("shop", values)));
    let found = findings(&scratch, ".");
    assert_eq!(
        column(&found, "hint"),
        ["did you mean \"tag\"?", "the chart has it at image.tag", "did you mean \"replicas\"?"]
    );
    assert_eq!(places(&found), ["apps/shop.yaml:3", "apps/shop.yaml:4", "apps/shop.yaml:8"]);
}

#[test]
fn an_edited_chart_names_the_values_that_it_drops_and_the_version_that_flux_needs() {
    let scratch = with_chart();
    commit_all(scratch.write("apps/shop.yaml", with_values("shop", "note: kept\ntype: NodePort")));
    let template = scratch.read("charts/shop/templates/service.yaml").replace(".Values.type", ".Values.kind");
    scratch
        .write("charts/shop/templates/service.yaml", template)
        .write("charts/shop/values.yaml", "{kind: ClusterIP, port: 80, note: none}");
    scratch.run("git add --all").succeeds();
    for flags in [". --rev main", "--staged"] {
        let found = findings(&scratch, flags);
        assert_eq!(column(&found, "rule"), ["unversioned-chart", "ignored-value"], "{flags}");
        assert_eq!(places(&found), ["charts/shop/Chart.yaml:1", "apps/shop.yaml:4"]);
    }
    scratch.write("charts/shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 2.0.0}");
    let said = scratch.run("render diff . --rev main").stderr;
    assert!(said.contains("no longer reads the value type") && !said.contains("unversioned"), "{said}");
}

#[test]
fn a_chart_is_told_what_a_cluster_would_tell_it() {
    let scratch = with_chart();
    let has = |version: &str| format!("(.Capabilities.APIVersions.Has \"{version}\")");
    let answers = [
        has("policy/v1/PodDisruptionBudget"),
        has("policy/v1beta1"),
        has("gateway.networking.k8s.io/v1/HTTPRoute"),
        has("gateway.networking.k8s.io/v1beta1"),
        has("route.openshift.io/v1"),
    ];
    let template = format!(
        "{{{{ if not {} }}}}{{{{ fail \"install it\" }}}}{{{{ end }}}}\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: \
         '{{{{ list {} .Capabilities.KubeVersion.Minor }}}}'}} }}",
        has("carts.example.org/v1"),
        answers.join(" ")
    );
    scratch
        .write("charts/shop/templates/service.yaml", template)
        .write("render.yaml", "options: {kubeVersion: '1.31'}");
    commit_all(scratch.write("apps/shop.yaml", with_values("shop", "")));
    assert!(
        scratch
            .run("render explain ConfigMap/a data.a --cluster prod")
            .succeeds()
            .contains("[true false true true false 31]")
    );
    scratch.write(
        "charts/shop/templates/service.yaml",
        "{{ required \"make it first\" (lookup \"v1\" \"Secret\" \"a\" \"b\").data }}",
    );
    let outcome = scratch.run("render check .");
    assert!(outcome.code == Some(0) && outcome.stderr.contains("ask about the cluster"), "{outcome:?}");
}

#[test]
fn a_missing_helm_is_said_once_and_fails_only_a_run_that_asks_for_it() {
    let scratch = with_chart();
    let argo = application("a", "source: {repoURL: 'https://charts.example.org', chart: a, targetRevision: 1.0.0}");
    scratch.write("apps/all.yaml", with_values("a", "") + &with_values("b", "")).write("prod/argo.yaml", argo);
    commit_all(scratch.write("own/kustomization.yaml", "helmCharts: [{name: a, repo: 'https://charts.example.org'}]"));
    for (line, code) in
        [("check .", 0), ("check . --enable-helm", 1), ("ports --cluster prod --enable-helm", 1), ("fetch .", 1)]
    {
        let outcome = scratch.run(&format!("render {line} --helm-command absent"));
        let said = format!("{}{}", outcome.stdout, outcome.stderr);
        assert!(outcome.code == Some(code) && said.matches("not installed").count() == 1, "{line}: {outcome:?}");
    }
}

#[test]
fn a_kustomization_is_judged_without_the_chart_that_it_lacks() {
    let scratch = with_chart();
    let chart = "helmCharts: [{name: shop, repo: 'https://charts.example.org', version: 1.0.0, releaseName: shop, namespace: shop}]";
    scratch
        .write("prod/apps.yaml", "")
        .write("own/kustomization.yaml", format!("resources: [db.yaml]\npatches: [{{path: patch.yaml}}]\n{chart}"))
        .write("own/patch.yaml", "{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {type: NodePort}}")
        .write(
            "own/db.yaml",
            "{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {type: Nodeport, ports: [{port: 1}]}}",
        );
    commit_all(&scratch);
    assert_eq!(places(&findings(&scratch, "own")), ["own/db.yaml:1"]);
    scratch.write("own/patch.yaml", scratch.read("own/patch.yaml").replace("NodePort", "LoadBalancer"));
    let outcome = scratch.run("render diff own --rev main --exit-code");
    assert!(
        outcome.code == Some(1) && outcome.stderr.contains("own has changed in ways that are not shown"),
        "{outcome:?}"
    );
    scratch.write("render.yaml", "sources: {'https://charts.example.org': charts}");
    assert_eq!(column(&findings(&scratch, "."), "rule"), ["namespace-skipped", "invalid-service"]);
}

#[test]
fn a_chart_on_its_own_only_warns_and_its_other_values_stay_unread() {
    let scratch = with_chart();
    scratch.write("prod/apps.yaml", "").write("charts/shop/values-prod.yaml", "port: 1");
    scratch
        .write("charts/needy/Chart.yaml", "{apiVersion: v2, name: needy, version: 1.0.0}")
        .write("charts/needy/templates/a.yaml", "{{ required \"a\" .Values.a }}");
    commit_all(
        scratch.write("charts/parts/Chart.yaml", "{apiVersion: v2, name: parts, version: 1.0.0, type: library}"),
    );
    let builds = scratch.run("render builds charts --format json").json();
    assert_eq!(column(&builds, "notBuilt"), ["the chart charts/needy was not rendered: it needs values", "null"]);
    scratch.write("charts/shop/values-prod.yaml", "port: 2");
    let outcome = scratch.run("render diff . --rev main --exit-code");
    assert!(outcome.code == Some(1) && outcome.stderr.contains("the chart charts/shop has changed"), "{outcome:?}");
    scratch.write("charts/shop/values.yaml", "{type: Nodeport, port: , note: none}");
    let found = findings(&scratch, ".");
    assert_eq!([column(&found, "severity"), column(&found, "field")], [["warning"], ["spec.type"]]);
}

#[test]
fn an_edit_that_a_charts_own_values_do_not_show_is_named() {
    let scratch = with_chart();
    let switched_off = |name| format!("{{{{ if .Values.absent }}}}{name}{{{{ end }}}}");
    scratch
        .write("prod/apps.yaml", "")
        .write("charts/shop/charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}")
        .write("charts/shop/charts/db/templates/a.yaml", switched_off("a"));
    commit_all(&scratch);
    for (file, text, warnings) in [
        ("templates/more.yaml", switched_off("b"), 1),
        ("charts/db/templates/a.yaml", switched_off("b"), 1),
        ("values.yaml", scratch.read("charts/shop/values.yaml").replace('}', ", host: example.org}"), 1),
        ("files/settings.conf", "open".to_owned(), 1),
        ("values-prod.yaml", "port: 2".to_owned(), 1),
        ("README.md", "# shop".to_owned(), 0),
    ] {
        scratch.write(&format!("charts/shop/{file}"), text).run("git add --all").succeeds();
        let outcome = scratch.run("render diff . --rev main --exit-code");
        let found = outcome.stderr.matches("[not-checked]").count();
        assert!(found == warnings && (outcome.code == Some(0)) == (warnings == 0), "{file}: {outcome:?}");
        scratch.run("git reset --hard").succeeds();
    }
}

#[test]
fn the_definitions_of_a_crds_folder_are_neither_shared_nor_deleted() {
    let scratch = with_chart();
    let definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: carts.example.org}, spec: {group: example.org, \
        scope: Namespaced, names: {kind: Cart, plural: carts}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}";
    scratch.write("charts/shop/crds/cart.yaml", definition).write("prod/more.yaml", flux("more", "more", ""));
    commit_all(scratch.write("apps/a.yaml", with_values("a", "")).write("more/b.yaml", with_values("b", "")));
    assert_eq!(findings(&scratch, "prod"), serde_json::json!([]));
    let shown = scratch.write("apps/a.yaml", "").write("more/b.yaml", "").run("render diff prod --rev main").succeeds();
    assert!(shown.contains("orphaned CustomResourceDefinition") && !shown.contains("DELETED"), "{shown}");
}
