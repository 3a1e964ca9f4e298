//! The shipped bases and overlays, against the promises that the manual makes of them.

use crate::support::{Scratch, documents, names_in, project, shipped_overlays};
use rayon::prelude::*;
use serde_json::Value;
use std::collections::BTreeSet;

fn bases() -> Vec<String> {
    names_in("bases").into_iter().filter(|name| name != "kustomization.yaml").collect()
}

fn ports(flags: &str) -> Vec<Value> {
    Scratch::new().run(&format!("render ports --format json {flags}")).json().as_array().unwrap().clone()
}

fn open_ports(flags: &str) -> BTreeSet<String> {
    let open = ports(flags).into_iter().filter(|port| port["reach"] != "cluster");
    open.map(|port| format!("{}:{}", port["service"].as_str().unwrap(), port["port"])).collect()
}

#[test]
fn each_base_stands_alone_is_closed_and_passes_every_rule() {
    for base in bases() {
        let output = Scratch::new().run(&format!("render --base {base} --strict")).succeeds();
        assert!(open_ports(&format!("--base {base}")).is_empty(), "{base}");
        assert!(documents(&output).iter().all(|resource| resource["kind"] != "Secret"), "{base}");
        insta::assert_snapshot!(format!("base-{base}"), output);
    }
}

/// With the snapshots of the bases, these fix every overlay's output.
#[test]
fn what_each_overlay_changes() {
    let change = |overlay: &String| {
        let outcome = Scratch::new().run(&format!("render diff --overlay {overlay}"));
        format!("=== {overlay}\n{}\n", outcome.succeeds())
    };
    insta::assert_snapshot!(shipped_overlays().iter().map(change).collect::<String>());
}

#[test]
fn no_overlay_opens_what_its_description_does_not_name() {
    let front = ["dex:5556", "istio-ingressgateway:443", "istio-ingressgateway:80"];
    for overlay in shipped_overlays() {
        let expected = match overlay.as_str() {
            "nodeport" | "loadbalancer" | "nodeport-dns" => front.to_vec(),
            "legacy-nodeports" => [&front[..], &["istio-ingressgateway:31400"]].concat(),
            "gateway-loadbalancer" => front[1..].to_vec(),
            "expose-etcd" => vec!["etcd:2379"],
            _ => vec![],
        };
        assert_eq!(open_ports(&format!("--overlay {overlay}")), expected.into_iter().map(String::from).collect());
    }
}

/// Whether the two give one Service different types, or `second` takes back the port that `first` is there to open.
fn must_conflict(first: &str, second: &str) -> bool {
    let type_of_gateway = |overlay: &str| match overlay {
        "clusterip" => Some("ClusterIP"),
        "nodeport" | "nodeport-dns" | "legacy-nodeports" => Some("NodePort"),
        "loadbalancer" | "gateway-loadbalancer" => Some("LoadBalancer"),
        _ => None,
    };
    let types_differ = type_of_gateway(first).zip(type_of_gateway(second)).is_some_and(|(one, other)| one != other);
    // It names its one Service, and the narrower overlay may win if it comes later.
    let second_wins = second == "gateway-loadbalancer";
    (types_differ && !second_wins) || (first, second) == ("expose-etcd", "clusterip")
}

#[test]
fn any_two_overlays_combine_and_keep_ports_in_order_unless_they_disagree_about_a_type() {
    let overlays = shipped_overlays();
    let name = |port: &Value| (port["service"].clone(), port["port"].clone());
    let original: Vec<_> = ports("").iter().map(name).collect();
    let pairs: Vec<_> = overlays.iter().flat_map(|first| overlays.iter().map(move |second| (first, second))).collect();
    pairs.par_iter().for_each(|(first, second)| {
        let flags = format!("--overlay {first} --overlay {second}");
        let outcome = Scratch::new().run(&format!("render {flags}"));
        assert_eq!(outcome.code != Some(0), must_conflict(first, second), "{flags}: {}", outcome.stderr);
        if must_conflict(first, second) {
            outcome.refuses("disagree about spec.type");
            return;
        }
        let services = documents(&outcome.stdout).into_iter().filter(|resource| resource["kind"] == "Service");
        for service in services {
            let own = original.iter().filter(|(name, _)| *name == service["metadata"]["name"]);
            for (at, (_, port)) in own.enumerate() {
                assert_eq!(service["spec"]["ports"][at]["port"], *port, "{flags}");
            }
        }
        if first == second {
            assert_eq!(outcome.stdout, Scratch::new().run(&format!("render --overlay {first}")).stdout, "{flags}");
        }
    });
}

#[test]
fn the_checkout_and_the_embedded_copy_agree() {
    let flags = "--overlay legacy-nodeports --overlay expose-etcd";
    let from_disk = Scratch::new().run(&format!("render {flags} --root '{}'", project("").display()));
    assert_eq!(from_disk.succeeds(), Scratch::new().run(&format!("render {flags}")).succeeds());
}

#[test]
fn the_examples_have_no_finding_when_checked_as_one_repository() {
    let scratch = Scratch::new();
    crate::support::run(scratch.command("render check --strict .").current_dir(project("examples")), b"").succeeds();
}

#[test]
fn the_examples_are_fresh() {
    Scratch::new().run(&format!("render --all --verify --root '{}'", project("examples").display())).succeeds();
}
