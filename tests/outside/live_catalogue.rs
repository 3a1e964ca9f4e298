//! What `render` prints, applied to the API server.

use crate::cluster::Cluster;
use crate::shared;
use crate::support::{Scratch, documents, names_in, project, shipped_overlays};
use serde_json::{Value, json};

/// The type and node ports of the gateway's, dex's and etcd's Services.
fn live_services(cluster: &Cluster) -> [(String, Vec<Value>); 3] {
    ["istio-system istio-ingressgateway", "auth dex", "etcd etcd"].map(|place| {
        let spec = &cluster.kubectl(&format!("get service -o json -n {place}")).json()["spec"];
        let ports = spec["ports"].as_array().unwrap().iter().filter_map(|port| port.get("nodePort").cloned());
        (spec["type"].as_str().unwrap().to_owned(), ports.collect())
    })
}

#[test]
fn every_base_overlay_and_example_is_accepted_twice() {
    let cluster = Cluster::take();
    let bases = names_in("bases").into_iter().filter(|name| name != "kustomization.yaml");
    let mut streams: Vec<_> = bases.map(|base| cluster.render(&format!("--base {base}"))).collect();
    streams.extend(shipped_overlays().iter().map(|overlay| cluster.render(&format!("--overlay {overlay}"))));
    streams.push(cluster.render("--overlay loadbalancer --format json"));
    let examples = names_in("examples/rendered").into_iter().map(|name| project("examples/rendered").join(name));
    streams.extend(examples.map(|path| std::fs::read_to_string(path).unwrap()));
    for stream in streams {
        cluster.delete_services();
        for _ in 0..2 {
            let outcome = cluster.apply(&stream);
            assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""));
        }
    }
}

#[test]
fn both_logins_stand_side_by_side() {
    let cluster = Cluster::take();
    for site in ["acme", "blue"] {
        let outcome =
            cluster.apply(&cluster.render(&format!("--site {site} --root '{}'", project("examples/login").display())));
        assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""));
        assert!(outcome.stdout.lines().all(|line| line.ends_with(" created")), "{}", outcome.stdout);
    }
}

#[test]
fn a_live_install_moves_through_every_type_and_back() {
    const PINS: [u16; 4] = [31380, 31390, 31400, 32000];
    let cluster = Cluster::take();
    // While this holds the pins, the server cannot happen to draw one of them for another port.
    let held = PINS.map(|pin| json!({"name": format!("p{pin}"), "port": pin, "nodePort": pin}));
    let holder = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "holder"}, "spec": {"type": "NodePort", "ports": held}});
    cluster.apply(&holder.to_string()).succeeds();
    for (overlay, front_type, node_ports) in [
        ("clusterip", "ClusterIP", 0),
        ("nodeport", "NodePort", 3),
        ("loadbalancer", "LoadBalancer", 3),
        ("legacy-nodeports", "NodePort", 4),
        ("loadbalancer", "LoadBalancer", 3),
        ("nodeport", "NodePort", 3),
        ("clusterip", "ClusterIP", 0),
    ] {
        if overlay == "legacy-nodeports" {
            cluster.kubectl("delete service holder").succeeds();
        }
        cluster.apply(&cluster.render(&format!("--overlay {overlay}"))).succeeds();
        let [gateway, dex, etcd] = live_services(&cluster);
        let open = [gateway.1, dex.1].concat();
        assert_eq!((&*gateway.0, &*dex.0, open.len()), (front_type, front_type, node_ports), "{overlay}");
        assert_eq!(etcd, ("ClusterIP".to_owned(), vec![]), "{overlay}");
        assert!(overlay != "legacy-nodeports" || open == PINS.map(Value::from), "{open:?}");
    }
}

#[test]
fn piped_nodes_get_their_roles() {
    let cluster = Cluster::take();
    for name in ["cp-1", "pool-a-1"] {
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}});
        cluster.scratch.pipe(node.to_string(), "kubectl create -f -").succeeds();
    }
    for overlay in ["worker-role", "worker-role", "control-plane-role@cp-1", "control-plane-role@cp-1"] {
        let nodes = cluster.kubectl("get nodes -o yaml").succeeds();
        cluster
            .apply(&cluster.scratch.pipe(nodes, &format!("render --strict --base - --overlay {overlay}")).succeeds())
            .succeeds();
    }
    let table = cluster.kubectl("get nodes --no-headers").succeeds();
    let roles: Vec<_> = table.lines().map(|row| row.split_whitespace().nth(2).unwrap()).collect();
    assert_eq!(roles, ["control-plane,worker", "worker"]);
}

/// The Services and the other resources, as PyYAML reads them: like kubectl, it follows YAML 1.1.
fn split(yaml: &str) -> (Vec<Value>, Vec<Value>) {
    let script = "import json, sys, yaml; json.dump([d for d in yaml.safe_load_all(sys.stdin) if d], sys.stdout)";
    let mut all = Scratch::new().pipe(yaml, &format!("python3 -c '{script}'")).json().as_array().unwrap().clone();
    all.sort_by_key(|one| format!("{} {} {}", one["kind"], one["metadata"]["namespace"], one["metadata"]["name"]));
    all.into_iter().partition(|resource| resource["kind"] == "Service")
}

#[test]
fn kubeflow_is_closed_and_nothing_else_moves() {
    let (cluster, base) = (Cluster::take(), shared("real/kubeflow-0.7"));
    let files = ["dex-service.yaml", "istio-noauth.yaml"]
        .map(|name| std::fs::read_to_string(format!("{base}/{name}")).unwrap());
    let (mut written, others) = split(&files.join("\n---\n"));
    let output = cluster.render(&format!("--base '{base}' --overlay clusterip"));
    let (closed, unmoved) = split(&output);
    assert_eq!(unmoved, others);
    assert_eq!(closed.iter().filter(|service| service["spec"]["type"] == "ClusterIP").count(), 17);
    let accepted = documents(&output).into_iter().filter(|one| one["kind"] == "Namespace" || one["kind"] == "Service");
    cluster
        .apply(&json!({"apiVersion": "v1", "kind": "List", "items": accepted.collect::<Vec<_>>()}).to_string())
        .succeeds();

    let ports = written.iter_mut().flat_map(|service| service["spec"]["ports"].as_array_mut().unwrap());
    assert_eq!(ports.filter_map(|port| port.as_object_mut().unwrap().remove("nodePort")).count(), 4);
    // As in kustomize, an `annotations:` with nothing under it is not printed.
    for service in &mut written {
        service["metadata"].as_object_mut().unwrap().retain(|key, value| key != "annotations" || !value.is_null());
    }
    assert_eq!(split(&cluster.render(&format!("--base '{base}' --overlay strip-nodeports"))), (written, others));
}

#[test]
fn kubeflow_has_ten_open_ports_and_four_pins_each_with_its_line() {
    let table =
        Scratch::new().run(&format!("render ports --format json --base '{}'", shared("real/kubeflow-0.7"))).json();
    let lines_of = |key: &str| -> Vec<String> {
        let sources = table.as_array().unwrap().iter().map(|port| &port[key]).filter(|source| !source.is_null());
        let line = |source: &Value| {
            let text = std::fs::read_to_string(source["file"].as_str().unwrap()).unwrap();
            text.lines().nth(source["line"].as_u64().unwrap() as usize - 1).unwrap().to_owned()
        };
        sources.map(line).collect()
    };
    assert_eq!(lines_of("openedBy").iter().filter(|line| line.contains("type: NodePort")).count(), 10);
    assert_eq!(lines_of("pinnedBy").iter().filter(|line| line.contains("nodePort: 3")).count(), 4);
}
