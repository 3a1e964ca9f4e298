//! Admission and the apply, on inputs that are too large for a transcript or that we ship.

use serde_json::json;

use crate::support::{Scratch, application, column, documents, flux, names_in, project};

#[test]
fn each_shipped_base_passes_restricted() {
    let restricted = "pod-security.kubernetes.io/enforce: restricted";
    for base in names_in("bases").iter().filter(|name| *name != "kustomization.yaml") {
        let scratch = Scratch::new();
        let mut resources = documents(&scratch.run(&format!("render --base {base}")).succeeds());
        resources.retain(|resource| resource["kind"] != "Namespace");
        let namespace = resources.iter().find_map(|resource| resource["metadata"]["namespace"].as_str()).unwrap();
        let manifests: String = resources.iter().map(|resource| format!("{resource}\n---\n")).collect();
        let guarded = format!(
            "{manifests}{{apiVersion: v1, kind: Namespace, metadata: {{name: {namespace}, labels: {{{restricted}}}}}}}"
        );
        scratch.pipe(&guarded, "render check - --strict").succeeds();
        let loosened = guarded.replace(r#""allowPrivilegeEscalation":false"#, r#""allowPrivilegeEscalation":true"#);
        assert!(
            scratch.pipe(loosened, "render check -").stdout.contains("Pod Security (restricted) refuses"),
            "{base}"
        );
    }
}

#[test]
fn each_example_policy_passes_the_shipped_bases_and_refuses_what_it_names() {
    let (scratch, policies) = (Scratch::new(), format!("--policies '{}'", project("examples/policies").display()));
    scratch.run(&format!("render --overlay nodeport@istio-ingressgateway --strict {policies}")).succeeds();
    let claim = |labels: &str| {
        format!("{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data, labels: {{{labels}}}}}}}")
    };
    scratch
        .write(
            "pod.yaml",
            "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: 'host:5000/a'}]}}",
        )
        .write("kept.yaml", claim(""))
        .write("disposable.yaml", claim("disposable: 'true'"));
    let said = |line: &str| {
        let outcome = scratch.run(&format!("render {line} {policies}"));
        outcome.stdout + &outcome.stderr
    };
    assert!(said("check --overlay nodeport").contains("Service/dex: ValidatingAdmissionPolicy/node-ports refuses it"));
    assert!(said("check pod.yaml").contains("pinned-images refuses it"));
    assert!(said("diff --base pod.yaml --from-file kept.yaml").contains("kept-claims refuses to delete it"));
    assert!(!said("diff --base pod.yaml --from-file disposable.yaml").contains("kept-claims"));
}

#[test]
fn a_large_resource_is_judged_by_the_way_it_is_applied() {
    let severities = |bytes: usize, deployer: &str, flags: &str| {
        let cart = json!({"apiVersion": "example.org/v1", "kind": "Cart", "metadata": {"name": "c", "namespace": "shop"}, "notes": "<".repeat(bytes / 6)});
        let scratch = Scratch::new();
        scratch.write("web/cart.yaml", cart.to_string()).write("root/deployer.yaml", deployer);
        scratch.write("render.yaml", "sources: {'https://git.example.org/shop.git': .}");
        let subject = if deployer.is_empty() { "web" } else { "--cluster root" };
        column(&scratch.run(&format!("render check {subject} {flags} --format json")).json(), "severity").concat()
    };
    let by_argo = application("web", "source: {repoURL: 'https://git.example.org/shop.git', path: web}")
        .replace("destination: {", "destination: {name: in-cluster, ");
    let with_option = |option: &str| {
        by_argo.replacen("spec: {", &format!("spec: {{syncPolicy: {{syncOptions: [{option}=true]}}, "), 1)
    };
    for (bytes, deployer, flags, expected) in [
        (261_000, "", "", ""),
        (263_000, "", "", "warning"),
        (263_000, "", "--apply client-side", "error"),
        (263_000, "", "--apply server-side", ""),
        (263_000, &by_argo, "--apply server-side", "error"),
        (263_000, &with_option("ServerSideApply"), "", ""),
        (263_000, &with_option("Replace"), "", ""),
        (1_500_000, &flux("web", "web", ""), "", ""),
        (1_600_000, &flux("web", "web", ""), "", "error"),
    ] {
        assert_eq!(severities(bytes, deployer, flags), expected, "{bytes} {deployer} {flags}");
    }
}
