//! The shipped bases as a company changes them: moved, renamed, and twice in one cluster.

use crate::support::{Scratch, documents, project};
use serde_json::Value;

fn one<'a>(resources: &'a [Value], kind: &str, name: &str) -> &'a Value {
    resources.iter().find(|one| one["kind"] == kind && one["metadata"]["name"] == name).expect(name)
}

fn site(name: &str) -> Vec<Value> {
    let line = format!("render --strict --site {name} --root '{}'", project("examples/login").display());
    documents(&Scratch::new().run(&line).succeeds())
}

#[test]
fn a_move_and_a_rename_give_the_same_before_the_shipped_overlays_as_after_them() {
    let shipped = "--overlay dex-behind-gateway --overlay dex-on-etcd-tls --overlay nodeport-dns --overlay etcd-single";
    for (change, name, namespace) in [
        ("namespace: acme", "etcd", "acme"),
        ("namePrefix: blue-", "blue-etcd", "etcd"),
        ("namespace: acme\nnamePrefix: a-\nnameSuffix: -z", "a-etcd-z", "acme"),
    ] {
        let scratch = Scratch::new();
        scratch.write("overlays/change/kustomization.yaml", format!("kind: Component\n{change}\n"));
        let [before, after] = [format!("--overlay change {shipped}"), format!("{shipped} --overlay change")]
            .map(|flags| scratch.run(&format!("render {flags}")).succeeds());
        assert_eq!(before, after, "{change}");
        let peers = name.replace("etcd", "etcd-peers");
        for expected in [
            format!("--initial-cluster={name}-0=$(SCHEME)://{name}-0.{peers}.$(POD_NAMESPACE).svc:2380\n"),
            format!("- https://{name}.{namespace}.svc:2379\n"),
            format!("host: {}.{}.svc.cluster.local\n", name.replace("etcd", "dex"), namespace.replace("etcd", "auth")),
        ] {
            assert!(after.contains(&expected), "{change}: no {expected}");
        }
    }
}

#[test]
fn two_copies_in_one_build_each_keep_to_their_own() {
    let scratch = Scratch::new();
    let login = "resources: [../bases]\ncomponents: [../overlays/dex-behind-gateway, ../overlays/dex-on-etcd]\n";
    scratch.write("render.yaml", "").write("login/kustomization.yaml", login);
    scratch.write("blue/kustomization.yaml", "namespace: blue\nresources: [../login]\n");
    scratch.write("both/kustomization.yaml", "resources: [../login, ../blue]\n");
    let both = scratch.run("render --strict --base both").succeeds();
    for expected in ["//etcd.etcd.svc", "//etcd.blue.svc", "host: dex.auth.svc", "host: dex.blue.svc"] {
        assert_eq!(both.matches(expected).count(), 1, "{expected}");
    }
}

#[test]
fn the_example_is_short_and_names_its_host_once() {
    let read = |file: &str| std::fs::read_to_string(project(&format!("examples/login/{file}"))).unwrap();
    let (sites, first) = (read("render.yaml"), read("overlays/acme/kustomization.yaml"));
    let (for_first, for_second) = sites.split_at(sites.find("  blue:").unwrap());
    assert!(for_first.lines().count() + first.lines().count() <= 40);
    assert!(for_second.lines().count() + read("overlays/blue/kustomization.yaml").lines().count() <= 15);
    assert_eq!(first.matches("login.example.org").count(), 1);

    let acme = site("acme");
    let notes = &one(&acme, "Service", "istio-ingressgateway")["metadata"]["annotations"];
    assert_eq!(notes["external-dns.kubernetes.io/hostname"], "login.example.org");
    assert_eq!(one(&acme, "Gateway", "dex")["spec"]["servers"][0]["hosts"][0], "login.example.org");
    assert_eq!(one(&acme, "VirtualService", "dex")["spec"]["hosts"][0], "login.example.org");
    assert!(Value::from(acme).to_string().contains("redirectURI: https://login.example.org/dex/callback"));
}

#[test]
fn the_manual_shows_the_example_and_each_image() {
    let read = |file: &str| std::fs::read_to_string(project(file)).unwrap();
    let page = read("docs/catalogue.md");
    for file in ["render.yaml", "overlays/acme/kustomization.yaml", "overlays/blue/kustomization.yaml"] {
        assert!(page.contains(&read(&format!("examples/login/{file}"))), "{file}");
    }
    let all = Scratch::new()
        .run("render --base dex --base etcd --base istio-ingressgateway --base apiserver-healthz")
        .succeeds();
    let images: Vec<_> =
        all.lines().filter(|line| line.contains(" image: ")).filter_map(|line| line.rsplit('/').next()).collect();
    assert!(images.len() == 4 && images.iter().all(|image| page.contains(image)), "{images:?}");
}

#[test]
fn the_two_copies_share_no_name_and_no_gateway() {
    let copies = [("", site("acme")), ("blue-", site("blue"))];
    let identity =
        |one: &Value| [&one["kind"], &one["metadata"]["namespace"], &one["metadata"]["name"]].map(Value::clone);
    assert!(copies[0].1.iter().all(|first| copies[1].1.iter().all(|second| identity(first) != identity(second))));
    for (prefix, resources) in &copies {
        let selector = one(resources, "Gateway", &format!("{prefix}dex"))["spec"]["selector"].as_object().unwrap();
        for (other_prefix, others) in &copies {
            let gateway = one(others, "Deployment", &format!("{other_prefix}istio-ingressgateway"));
            let labels = &gateway["spec"]["template"]["metadata"]["labels"];
            assert_eq!(selector.iter().all(|(key, value)| labels[key] == *value), prefix == other_prefix);
        }
    }
}
