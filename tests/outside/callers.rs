//! helmfile and Helm, with `render` where kustomize or a post-renderer would be.

use crate::support::{BINARY, SERVICE, Scratch, documents, project, run};

/// With `render` on PATH, and with nothing of the user's own Helm set-up.
fn run_isolated(scratch: &Scratch, line: &str) -> String {
    let binaries = std::path::Path::new(BINARY).parent().unwrap().display();
    let mut command = scratch.command(line);
    command.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
    for name in ["HELM_DATA_HOME", "HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELMFILE_CACHE_HOME", "KUBECONFIG"] {
        command.env(name, scratch.path.join(name));
    }
    run(command.env("HELMFILE_UPGRADE_NOTICE_DISABLED", "true"), b"").succeeds()
}

fn with_chart(scratch: &Scratch) -> &Scratch {
    scratch
        .write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
        .write("chart/templates/service.yaml", SERVICE)
}

#[test]
fn helmfile_gives_the_same_with_either_binary() {
    let scratch = Scratch::new();
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: web, image: 'web:1'}]}\n";
    with_chart(&scratch).write("app/kustomization.yaml", "resources: [pod.yaml]\n").write("app/pod.yaml", pod);
    scratch.write(
        "helmfile.yaml",
        "releases:\n\
         - name: app\n  chart: ./app\n  values:\n  - {namePrefix: a-, nameSuffix: -z, namespace: shop, images: [{name: web, newTag: '2'}]}\n\
         - name: shop\n  chart: ./chart\n  strategicMergePatches:\n  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort}}\n",
    );
    // The script shows that helmfile really called it, and for what.
    scratch.write(
        "logged",
        format!("#!/bin/sh\necho \"$*\" >> '{}/calls'\nexec '{BINARY}' \"$@\"\n", scratch.path.display()),
    );
    scratch.run("chmod +x logged").succeeds();
    let template = |program: &str| run_isolated(&scratch, &format!("helmfile --kustomize-binary '{program}' template"));
    let ours = template(scratch.path.join("logged").to_str().unwrap());
    assert_eq!(ours, template("kustomize"));
    assert!(["a-web-z", "web:2", "NodePort"].iter().all(|text| ours.contains(text)), "{ours}");
    let calls = scratch.read("calls");
    assert!(["edit set image", "edit set namesuffix", " build "].iter().all(|call| calls.contains(call)), "{calls}");
}

#[test]
fn the_helm_plugin_applies_overlays_to_templates_and_hooks() {
    let scratch = Scratch::new();
    let hook = |when| SERVICE.replace("name: web", &format!("name: web\n  annotations: {{helm.sh/hook: {when}}}"));
    with_chart(&scratch).write("chart/templates/hooks.yaml", [hook("pre-install"), hook("post-delete")].join("---\n"));
    scratch.write("overlays/extra/kustomization.yaml", "kind: Component\nconfigMapGenerator: [{name: extra}]\n");
    run_isolated(&scratch, &format!("helm plugin install '{}'", project("helm-plugin").display()));
    let flags =
        "--post-renderer render --post-renderer-args --overlay=nodeport@web --post-renderer-args --overlay=extra";
    let printed = documents(&run_isolated(&scratch, &format!("helm template shop ./chart {flags}")));
    let (services, others): (Vec<_>, Vec<_>) = printed.iter().partition(|resource| resource["kind"] == "Service");
    let mut hooks: Vec<_> =
        services.iter().map(|service| service["metadata"]["annotations"]["helm.sh/hook"].as_str()).collect();
    hooks.sort_unstable();
    assert_eq!((hooks, others.len()), (vec![None, Some("post-delete"), Some("pre-install")], 1));
    assert!(services.iter().all(|service| service["spec"]["type"] == "NodePort"));
}
