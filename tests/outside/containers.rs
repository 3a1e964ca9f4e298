//! The arguments of the catalogue's containers, given to the local programs on 127.0.0.1.

use crate::cluster::{Cluster, Server, free_ports, http_client};
use crate::support::{Scratch, documents, fenced_blocks, project};
use serde_json::Value;

fn container(stream: &str, name: &str) -> Value {
    let first = |resource: &Value| resource.pointer("/spec/template/spec/containers/0").cloned();
    documents(stream).iter().filter_map(first).find(|container| container["name"] == name).unwrap()
}

fn arguments(container: &Value, replacements: &[(&str, &str)]) -> Vec<String> {
    let local = |text: &Value| {
        replacements.iter().fold(text.as_str().unwrap().to_owned(), |text, (from, to)| text.replace(from, to))
    };
    container["args"].as_array().unwrap().iter().map(local).collect()
}

#[test]
fn the_health_proxy_answers_under_its_own_role_and_forwards_nothing_else() {
    let cluster = Cluster::take();
    let stream = cluster.render("--base apiserver-healthz");
    cluster.apply(&stream).succeeds();
    cluster.kubectl("delete clusterrolebinding system:public-info-viewer system:discovery").succeeds();
    cluster.kubectl("create serviceaccount stranger -n kube-system").succeeds();
    let token = |account| cluster.kubectl(&format!("create token {account} -n kube-system")).succeeds();
    cluster.kubectl(&format!("get --raw /healthz --token {}", token("stranger"))).refuses("Forbidden");

    let [port] = free_ports();
    let status = |method: &str, path: &str| {
        let request = ureq::http::Request::builder().method(method).uri(format!("http://127.0.0.1:{port}{path}"));
        let request = request.header("Host", "balancer.example.org").body(()).unwrap();
        http_client().run(request).map(|response| response.status().as_u16()).ok()
    };
    let own = arguments(&container(&stream, "proxy"), &[("0.0.0.0", "127.0.0.1"), ("8001", &port.to_string())]);
    // The second round has an administrator's rights, so only the proxy itself can refuse.
    for credentials in [format!("--token {}", token("apiserver-healthz")), String::new()] {
        let mut proxy = cluster.scratch.command(&format!("kubectl {credentials}"));
        let _proxy = Server::start(proxy.args(&own), || status("GET", "/").is_some());
        for path in ["/healthz", "/readyz", "/livez?verbose"] {
            assert_eq!(status("GET", path), Some(200), "{path}");
        }
        for path in ["/version", "/metrics", "/api", "/readyz/etcd", "/api/v1/namespaces/healthz"] {
            assert_eq!(status("GET", path), Some(403), "{path}");
        }
        for method in ["POST", "PUT", "DELETE", "HEAD"] {
            assert_eq!(status(method, "/healthz"), Some(403), "{method}");
        }
    }
}

#[test]
fn etcd_with_the_documented_certificates_turns_away_a_client_without_one() {
    let cluster = Cluster::take();
    let (scratch, stream) =
        (&cluster.scratch, cluster.render("--base dex --base etcd --overlay dex-on-etcd-tls --overlay etcd-single"));
    cluster.apply(&stream).succeeds();
    let page = std::fs::read_to_string(project("docs/catalogue.md")).unwrap();
    let (_, recipe) = fenced_blocks(&page, "sh").into_iter().find(|(_, block)| block.contains("openssl")).unwrap();
    scratch.pipe(recipe, "bash -e").succeeds();
    for (file, encoded) in cluster.kubectl("get secret etcd-tls -n etcd -o json").json()["data"].as_object().unwrap() {
        scratch.write(&format!("mounted/{file}"), scratch.pipe(encoded.as_str().unwrap(), "base64 -d").succeeds());
    }
    for name in ["etcd-2.etcd-peers.etcd.svc", "etcd.etcd.svc"] {
        scratch
            .run(&format!("openssl verify -CAfile mounted/ca.crt -verify_hostname {name} mounted/tls.crt"))
            .succeeds();
    }

    let etcd = container(&stream, "etcd");
    let scheme = etcd["env"].as_array().unwrap().iter().find(|variable| variable["name"] == "SCHEME").unwrap();
    let [client, peer, metrics] = free_ports().map(|port| format!(":{port}/"));
    let own = arguments(
        &etcd,
        &[
            ("$(SCHEME)", scheme["value"].as_str().unwrap()),
            ("$(POD_NAME)", "etcd-0"),
            ("etcd-0.etcd-peers.$(POD_NAMESPACE).svc", "127.0.0.1"),
            ("0.0.0.0", "127.0.0.1"),
            (":2379", client.trim_end_matches('/')),
            (":2380", peer.trim_end_matches('/')),
            (":2381", metrics.trim_end_matches('/')),
            ("/etc/etcd/tls", "mounted"),
            ("/var/lib/etcd", "volume"),
        ],
    );
    let is_healthy = || {
        http_client().get(format!("http://127.0.0.1{metrics}health")).call().is_ok_and(|answer| answer.status() == 200)
    };
    let _etcd = Server::start(scratch.command("etcd").args(own), is_healthy);
    let put = |scheme, flags| {
        let endpoint = format!("{scheme}://127.0.0.1{}", client.trim_end_matches('/'));
        scratch.run(&format!("etcdctl --endpoints {endpoint} {flags} put key value")).code
    };
    assert_eq!(put("https", "--cacert ca.crt --cert client.crt --key client.key"), Some(0));
    assert_eq!((put("https", "--cacert ca.crt"), put("http", "")), (Some(1), Some(1)));
}

#[test]
fn three_members_of_a_renamed_etcd_form_a_cluster() {
    let scratch = Scratch::new();
    scratch.write(
        "overlays/blue/kustomization.yaml",
        "kind: Component\nnamespace: shop\nnamePrefix: blue-\nnameSuffix: -2x\n",
    );
    let stream = scratch.run("render --base etcd --overlay blue").succeeds();
    let set = documents(&stream).into_iter().find(|resource| resource["kind"] == "StatefulSet").unwrap();
    let [name, service] = [&set["metadata"]["name"], &set["spec"]["serviceName"]].map(|text| text.as_str().unwrap());
    let pods = [0, 1, 2].map(|index| format!("{name}-{index}"));
    let ports = free_ports::<9>();
    let local = |member: usize, which: usize| format!("127.0.0.1:{}", ports[3 * member + which]);
    let start = |member: usize| {
        let mut replacements = vec![
            ("$(SCHEME)".to_owned(), "http".to_owned()),
            ("$(POD_NAME)".into(), pods[member].clone()),
            ("$(POD_NAMESPACE)".into(), "shop".into()),
            ("/var/lib/etcd".into(), pods[member].clone()),
        ];
        for (which, port) in [2379, 2380, 2381].into_iter().enumerate() {
            replacements.push((format!("0.0.0.0:{port}"), local(member, which)));
            // Only the names that the cluster's DNS would have get an address.
            let in_dns =
                |(other, pod)| (format!("//{pod}.{service}.shop.svc:{port}"), format!("//{}", local(other, which)));
            replacements.extend(pods.iter().enumerate().map(in_dns));
        }
        let replacements: Vec<_> = replacements.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();
        let own = arguments(&container(&stream, "etcd"), &replacements);
        assert!(own.iter().all(|argument| !argument.contains(".svc")), "{own:?}");
        Server::start(scratch.command("etcd").args(own), || std::net::TcpStream::connect(local(member, 1)).is_ok())
    };
    let _members = [0, 1, 2].map(start);
    let ask = |member, words: &str| {
        scratch
            .run(&format!("etcdctl --dial-timeout 30s --command-timeout 30s --endpoints {} {words}", local(member, 0)))
            .succeeds()
    };
    ask(0, "put key shared");
    assert_eq!(ask(2, "get key --print-value-only"), "shared\n");
    let listed = ask(1, "member list");
    assert!(
        listed.lines().count() == 3 && pods.iter().all(|pod| listed.contains(&format!("started, {pod},"))),
        "{listed}"
    );
}
