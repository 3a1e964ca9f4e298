//! `render check` beside the API server's own verdict on a Service.

use crate::cluster::{Cluster, Server, free_ports, http_client};
use crate::support::Scratch;
use crate::{random_service, shared};

#[test]
fn the_shared_cases_agree() {
    let (scratch, table) = (Scratch::new(), std::fs::read_to_string(shared("service-cases/verdicts.tsv")).unwrap());
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    for row in &rows {
        let outcome =
            scratch.run(&format!("render check '{}'", shared(&format!("service-cases/{}/{}.yaml", row[1], row[0]))));
        assert_eq!(outcome.code, Some(i32::from(row[1] == "invalid")), "{row:?}\n{}", outcome.stdout);
    }
    assert!(rows.len() >= 106);
}

/// Each one is really created, since a dry run does not allocate node ports. `SERVICES=20000` runs more.
#[test]
fn random_services_agree() {
    let (cluster, client, [port]) = (Cluster::take(), http_client(), free_ports());
    let url = format!("http://127.0.0.1:{port}/api/v1/namespaces/default/services");
    let mut proxy = cluster.scratch.command(&format!("kubectl proxy --address 127.0.0.1 --port {port}"));
    let _proxy = Server::start(&mut proxy, || client.get(&url).call().is_ok());
    let count = std::env::var("SERVICES").map_or(2500, |count| count.parse().unwrap());
    let (mut valid, mut differences) = (0, vec![]);
    for seed in 0..count {
        let service = random_service::generate(seed);
        let request = client.post(format!("{url}?fieldValidation=Strict")).content_type("application/json");
        let mut answer = request.send(service.to_string()).unwrap();
        let (is_valid, reason) = (answer.status() == 201, answer.body_mut().read_to_string().unwrap());
        if is_valid {
            valid += 1;
            let deleted = client.delete(format!("{url}/{}", service["metadata"]["name"].as_str().unwrap())).call();
            assert_eq!(deleted.unwrap().status(), 200);
        }
        let ours = cluster.scratch.pipe(service.to_string(), "render check -");
        if ours.code != Some(i32::from(!is_valid)) {
            differences.push(format!("=== seed {seed}\n{service}\n{}{reason}\n", ours.stdout));
        }
    }
    println!("{valid} of {count} Services are valid, and {} verdicts differ", differences.len());
    assert!(differences.is_empty(), "{}", differences[..differences.len().min(20)].concat());
    assert!((count / 4..count * 3 / 4).contains(&valid), "both verdicts should be common");
}

#[test]
fn the_gateway_apis_examples_get_its_own_verdicts() {
    let (scratch, top) = (Scratch::new(), shared("real/gateway-api"));
    let check = |path: &str| scratch.run(&format!("render check '{path}' --crds '{top}/config/crd/standard'"));
    let valid = check(&format!("{top}/examples"));
    assert!(valid.code == Some(0) && valid.stderr.contains(" 0 not checked"), "{valid:?}");
    let invalid = scratch.run(&format!("find '{top}/hack' -name *.yaml")).succeeds();
    for file in invalid.lines() {
        assert!(check(file).stdout.contains("error[invalid-resource]"), "{file}");
    }
    assert!(invalid.lines().count() > 20);
}
