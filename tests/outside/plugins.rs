//! Helm charts and exec functions, beside kustomize.

use crate::git::commit_all;
use crate::kustomize::assert_agrees;
use crate::remote::serve;
use crate::support::{SERVICE, Scratch};

const TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  namespace: {{ .Release.Namespace }}
  version: {{ .Capabilities.KubeVersion.Version }}
  widgets: {{ .Capabilities.APIVersions.Has \"example.com/v1\" | quote }}
  values: {{ toJson .Values | quote }}
---
apiVersion: v1
kind: Pod
metadata: {name: hook, annotations: {helm.sh/hook: test}}
";

#[test]
fn a_local_chart() {
    let scratch = Scratch::new();
    scratch
        .write("charts/web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
        .write("charts/web/values.yaml", "a: chart\nnested: {b: chart, c: chart}")
        .write("charts/web/templates/all.yaml", TEMPLATE)
        .write(
            "charts/web/crds/a.yaml",
            "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}}",
        )
        .write("own.yaml", "a: file\nnested: {b: file}")
        .write("more.yaml", "nested: {c: more}");
    for (fields, rest) in [
        ("", ""),
        ("namespace: own, includeCRDs: true, skipTests: true", "namespace: outer"),
        ("skipHooks: true, kubeVersion: 1.30.0, apiVersions: [example.com/v1]", "namespace: outer\nnamePrefix: a-"),
        ("valuesFile: own.yaml, additionalValuesFiles: [more.yaml]", "helmGlobals: {chartHome: charts}"),
        ("valuesFile: own.yaml, valuesInline: {nested: {b: inline, d: 1}}", "buildMetadata: [originAnnotations]"),
        ("valuesFile: own.yaml, valuesInline: {nested: {b: inline, d: 1}}, valuesMerge: merge", ""),
        ("valuesFile: own.yaml, valuesInline: {nested: {b: inline, d: 1}}, valuesMerge: replace", ""),
    ] {
        scratch
            .write("kustomization.yaml", format!("helmCharts: [{{name: web, releaseName: mine, {fields}}}]\n{rest}"));
        assert_agrees(&scratch, "render build --enable-helm");
    }
    assert_agrees(&scratch, "render build --enable-helm --helm-command helm --helm-kube-version 1.31.0");
    scratch.run("render build --enable-helm --helm-command no-helm").refuses("cannot run no-helm");
    scratch.write("charts/web/templates/bad.yaml", "{{ fail \"on purpose\" }}");
    scratch.run("render build --enable-helm").refuses("on purpose");
}

#[test]
fn exec_functions() {
    const BUILD: &str = "render build --enable-alpha-plugins --enable-exec";
    let scratch = Scratch::new();
    let made = "{apiVersion: v1, kind: ConfigMap, metadata: {name: made, annotations: {kustomize.config.k8s.io/needs-hash: \"true\"}}}";
    for (name, script) in [
        (
            "make",
            &*format!(
                "cat >/dev/null; echo '{{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: [{made}]}}'"
            ),
        ),
        ("change", "sed 's/port: 80/port: 81/'"),
        ("accept", "cat"),
        ("quiet", "cat >/dev/null; echo all is well >&2"),
        ("reject", "echo not allowed >&2; exit 1"),
    ] {
        let function = format!("{{config.kubernetes.io/function: 'exec: {{path: ./{name}.sh}}'}}");
        scratch.write(
            &format!("{name}.yaml"),
            format!("{{apiVersion: a/v1, kind: A, metadata: {{name: {name}, annotations: {function}}}}}"),
        );
        scratch
            .write(&format!("{name}.sh"), format!("#!/bin/sh\n{script}\n"))
            .run(&format!("chmod +x {name}.sh"))
            .succeeds();
    }
    let steps =
        "resources: [web.yaml]\ngenerators: [make.yaml]\ntransformers: [change.yaml]\nvalidators: [accept.yaml]";
    let output = assert_agrees(scratch.write("web.yaml", SERVICE).write("kustomization.yaml", steps), BUILD);
    assert!(output.contains("port: 81") && output.contains("name: made-"));
    let quiet = scratch.write("kustomization.yaml", steps.replace("accept", "quiet")).run(BUILD);
    assert!(quiet.stdout == output && quiet.stderr.contains("all is well"), "{quiet:?}");
    scratch.write("kustomization.yaml", steps.replace("accept", "reject")).run(BUILD).refuses("not allowed");
}

fn chart(scratch: &Scratch, directory: &str) {
    scratch.write(&format!("{directory}/Chart.yaml"), "{apiVersion: v2, name: web, version: 1.0.0}");
    scratch.write(&format!("{directory}/values.yaml"), "{port: '80', limits: {cpu: 1, memory: 2}}");
    scratch.write(&format!("{directory}/templates/all.yaml"), TEMPLATE);
}

#[test]
fn inline_values_keep_their_types_and_a_null_removes_a_default() {
    let scratch = Scratch::new();
    chart(&scratch, "charts/web");
    let entry = "{name: web, releaseName: a, valuesInline: {port: 81, tag: '1.10', limits: {cpu: null}}}";
    let outcome = scratch
        .write("kustomization.yaml", format!("namespace: shop\nhelmCharts: [{entry}]"))
        .run("render build --enable-helm");
    assert!(outcome.stdout.contains(r#"{"limits":{"memory":2},"port":81,"tag":"1.10"}"#), "{outcome:?}");
    assert!(outcome.stderr.contains("warning[namespace-skipped]: Pod/hook"), "{outcome:?}");
    scratch.write("charts/web/templates/bad.yaml", "broken: [on purpose");
    scratch.run("render build --enable-helm --helm-debug").refuses("broken: [on purpose");
}

#[test]
fn a_pulled_chart_that_git_ignores_is_pulled_once_and_serves_revisions_too() {
    let (source, scratch) = (Scratch::new(), Scratch::new());
    chart(&source, "web");
    ["helm package web", "helm repo index ."].iter().for_each(|line| _ = source.run(line).succeeds());
    let served = source.path.clone();
    let (address, requests) = serve(move |path| ("200 OK", std::fs::read(served.join(&path[1..])).unwrap()));
    let entry = format!("{{name: web, version: 1.0.0, releaseName: a, repo: 'http://{address}'}}");
    scratch.write("base/kustomization.yaml", format!("helmCharts: [{entry}]")).write(".gitignore", "charts\n.cache");
    (0..6).for_each(|at| {
        _ = scratch.write(&format!("{at}/kustomization.yaml"), format!("{{resources: [../base], namespace: n{at}}}"))
    });
    commit_all(&scratch);
    scratch.run("render check . --enable-helm --no-check").succeeds();
    scratch.run("render diff --base base --rev HEAD --enable-helm --exit-code").succeeds();
    assert_eq!(requests.lock().unwrap().iter().filter(|head| head.contains(".tgz")).count(), 1);
}
