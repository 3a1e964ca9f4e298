//! `diff`'s warnings beside a real server, on seeded edits of the resources in `tests/seeds`.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::support::seeds;

/// These would change the server for the other tests, or are refused for what is in the cluster.
const LEFT_OUT: [&str; 9] = [
    "APIService",
    "Event",
    "FlowSchema",
    "IPAddress",
    "LimitRange",
    "MutatingWebhookConfiguration",
    "Namespace",
    "ResourceQuota",
    "ServiceCIDR",
];

fn pointers(value: &Value, own: String, found: &mut Vec<String>) {
    let entries = value.as_object().into_iter().flatten().map(|(key, child)| (key.replace('/', "~1"), child));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), item));
    entries.chain(items).for_each(|(step, child)| pointers(child, format!("{own}/{step}"), found));
    found.push(own);
}

/// A copy with one field changed or gone, and that field.
fn edit(seed: &Value, random: &mut Rng) -> Option<(Value, String)> {
    let mut places = vec![];
    pointers(seed, String::new(), &mut places);
    places.retain(|place| {
        !place.is_empty() && !["/apiVersion", "/kind", "/metadata"].iter().any(|fixed| place.starts_with(fixed))
    });
    let (mut edited, place) = (seed.clone(), random.choice(places)?);
    let changed = match edited.pointer(&place)? {
        _ if random.bool() => None,
        Value::Bool(truth) => Some(json!(!truth)),
        Value::Number(number) => Some(json!(number.as_i64()? + 1)),
        Value::String(text) if text.ends_with("Gi") => Some(json!("1Gi")),
        Value::String(text) => Some(json!(format!("{text}x"))),
        _ => None,
    };
    let operation = changed.map_or(
        json!({"op": "remove", "path": place}),
        |value| json!({"op": "replace", "path": place, "value": value}),
    );
    json_patch::patch(&mut edited, &[serde_json::from_value(operation).unwrap()]).ok()?;
    Some((edited, place))
}

/// The server holds the seeds under one way of applying, and is asked about each edit in a dry run.
fn compare(flags: &str, first_seed: u64) {
    let (cluster, mut seeds) = (Cluster::take(), seeds());
    seeds.retain(|seed| !LEFT_OUT.contains(&seed["kind"].as_str().unwrap()));
    let apply = |resource: &Value, more: &str| {
        cluster.scratch.pipe(resource.to_string(), &format!("kubectl apply {flags} {more} -f -"))
    };
    let (definitions, others): (Vec<_>, Vec<_>) =
        seeds.iter().partition(|seed| seed["kind"] == "CustomResourceDefinition");
    let [definitions, others] =
        [definitions, others].map(|items| json!({"apiVersion": "v1", "kind": "List", "items": items}));
    cluster.apply("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: default}").succeeds();
    apply(&definitions, "").succeeds();
    cluster.kubectl("wait --for condition=Established crd --all").succeeds();
    apply(&others, "").succeeds();
    cluster.scratch.write("crds.json", definitions.to_string());

    let count = std::env::var("UPDATES").map_or(400, |count| count.parse().unwrap());
    let (mut tried, mut refused, mut differences) = (0, 0, vec![]);
    for seed in first_seed..first_seed + count {
        let random = &mut Rng::with_seed(seed);
        let old = random.choice(&seeds).unwrap();
        let Some((new, place)) = edit(old, random) else { continue };
        cluster.scratch.write("old.json", old.to_string()).write("new.json", new.to_string());
        // What would be refused as a new resource too is `check`'s business.
        if cluster.scratch.run("render check new.json --kube-version 1.34 --crds crds.json").code != Some(0) {
            continue;
        }
        let theirs = apply(&new, "--dry-run=server");
        let ours = cluster.scratch.run("render diff --base new.json --from-file old.json --crds crds.json").stderr;
        (tried, refused) = (tried + 1, refused + usize::from(theirs.code != Some(0)));
        // Whether a rule compiles does not depend on the old side, and `check` does not type-check CEL.
        let is_about_cel = theirs.stderr.contains("compilation failed");
        if ours.contains("refused-change") != (theirs.code != Some(0)) && !is_about_cel {
            let reason: String = theirs.stderr.chars().take(300).collect();
            differences.push(format!("=== seed {seed}: {} {place}\n{ours}{reason}\n", old["kind"]));
        }
    }
    cluster.scratch.pipe(others.to_string(), "kubectl delete --wait=false -f -").succeeds();
    // Nothing here would ever remove their finalizers.
    let unblock = r#"kubectl patch --type merge --patch '{"metadata": {"finalizers": null}}' -f -"#;
    cluster.scratch.pipe(others.to_string(), unblock);
    println!("the server refuses {refused} of {tried} updates, and {} verdicts differ", differences.len());
    assert!(differences.is_empty(), "{}", differences.concat());
    assert!((tried / 10..tried * 9 / 10).contains(&refused), "both verdicts should be common");
}

/// `UPDATES=5000` runs more of them.
#[test]
fn client_side_apply_refuses_what_diff_warns_of() {
    compare("", 0);
}

#[test]
fn server_side_apply_refuses_what_diff_warns_of() {
    compare("--server-side", 1_000_000);
}
