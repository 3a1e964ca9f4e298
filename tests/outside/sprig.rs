//! The functions of Go templates beside helm's, which has the same Sprig as Argo CD, on seeded arguments.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{Scratch, documents};

/// Each function with the types that it is meant for: text, a count, a truth, a list, a map, a pattern, or any.
const FUNCTIONS: &str = "add:aaa add1:a all:aa any:aa append:la atoi:t b64dec:t b64enc:t base:t cat:aaa clean:t \
    coalesce:aaa compact:l concat:ll contains:tt deepCopy:m default:aa dict:tat dig:ttam dir:t div:aa empty:a ext:t \
    first:l float64:a get:mt has:al hasKey:mt hasPrefix:tt hasSuffix:tt indent:ct initial:l int:a int64:a join:ta \
    kebabcase:t kindIs:ta kindOf:a last:l list:aa lower:t max:aa merge:mm mergeOverwrite:mm min:aa mod:aa mul:aa \
    mustAppend:la mustFirst:l mustFromJson:t mustHas:al mustLast:l mustRegexMatch:pt mustToJson:a mustToPrettyJson:a \
    mustToRawJson:a nindent:ct nospace:t omit:mt pick:mt pluck:tmm prepend:la print:a quote:aa regexFind:pt \
    regexFindAll:ptc regexMatch:pt regexReplaceAll:ptt regexReplaceAllLiteral:ptt regexSplit:ptc repeat:ct \
    replace:ttt rest:l reverse:l semverCompare:rv sha1sum:t sha256sum:t snakecase:t sortAlpha:a split:tt splitList:tt \
    splitn:tct squote:aa sub:aa substr:cct ternary:aab title:t toString:a toStrings:a toYaml:m trim:t trimAll:tt \
    trimPrefix:tt trimSuffix:tt trunc:ct tuple:a uniq:l until:c upper:t without:la";
const CALLS_OF_EACH: usize = 30;
/// One refusal stops a whole chart, so each takes a run of helm.
const REFUSALS_OF_EACH: usize = 2;

fn data() -> Value {
    json!({
        "small": 3, "large": 123_456_789_012_u64, "half": 2.5, "tiny": 0.000_01, "none": [],
        "words": ["b", "a", "", "b"], "mixed": [1, "a", null, true, [2_000_000]],
        "flat": {"a": "x", "b": "", "c": 0}, "deep": {"a": {"b": 1, "c": "y"}, "b": false, "c": ["<z>"]},
    })
}

fn argument(random: &mut fastrand::Rng, kind: char) -> &'static str {
    let choices = match kind {
        't' => {
            r#"""|"a"|"b"|"c"|"-"|"/"|"a-b-c"|" a b "|"myWeb shop_x"|"/a//b/../c.d/"|"a/b.tar.gz"|"12"|"010"|"2.0"|"-7"|"a\n\"b\""|"YWJj"|"$1"|"[1,{\"a\":2}]"|"string""#
        }
        'c' => "0|1|2|3|20|-1|-2",
        'b' => "true|false",
        'l' => r#"$d.none|$d.words|$d.mixed|(list 1 "a" 1)"#,
        // `merge` changes its first argument, which must not reach the later calls.
        'm' => r#"(deepCopy $d.flat)|(deepCopy $d.deep)|(dict)|(dict "a" (dict "b" 2 "d" 3))"#,
        'p' => r#""a"|"[a-c]+"|"(\\w)-"|"^"|"b*"|"("|"/""#,
        'r' => r#"">=1.25"|">1.25"|"<1.30.0"|"<=1.25"|">=1.20, <1.26"|"~1.25.1"|"=1.25"|">=1.25.0-0""#,
        'v' => r#""1.25"|"v1.25.3"|"1.26.0"|"2"|"1.19.9""#,
        // Helm gives `$d.absent` a type of its own. This is nil in both programs, as that is in Argo CD.
        'n' => r#"$d.small|$d.large|$d.half|$d.tiny|(index $d "absent")"#,
        _ => {
            let kind = char::from(*random.choice(b"ttcblmnn").unwrap());
            return argument(random, kind);
        }
    };
    random.choice(choices.split('|').collect::<Vec<_>>()).unwrap()
}

/// One argument in six is of any type.
fn calls(random: &mut fastrand::Rng) -> BTreeSet<String> {
    let mut calls = BTreeSet::new();
    for (name, kinds) in FUNCTIONS.split_whitespace().filter_map(|function| function.split_once(':')) {
        for _ in 0..CALLS_OF_EACH {
            let mut call = name.to_owned();
            for kind in kinds.chars() {
                let kind = if random.u8(..6) == 0 { 'a' } else { kind };
                call += &format!(" {}", argument(random, kind));
            }
            calls.insert(call);
        }
    }
    calls
}

/// Prints the result with its kind, on one line. Go has nil lists and maps, which count as empty ones here.
fn template(call: &str, data: &str) -> String {
    format!(
        "{{{{ $d := {data} }}}}{{{{ $r := {call} }}}}{{{{ if $r }}}}{{{{ print (kindOf $r | trimSuffix \"64\") \" \" (mustToJson $r) \" \" (toString $r) | quote }}}}{{{{ end }}}}"
    )
}

/// For each call that is carried out: its result, or `None` if it is refused.
fn ours(calls: &[String]) -> BTreeMap<usize, Option<String>> {
    let scratch = Scratch::new();
    let set = |(at, call): (usize, &String)| {
        let kustomize = json!({"commonAnnotations": {"result": format!("={}", template(call, ".data"))}});
        let source = json!({"repoURL": "https://git.example.org/shop", "path": "app", "kustomize": kustomize});
        let spec = json!({"project": "default", "source": source, "destination": {"name": "in-cluster", "namespace": format!("n{at}")}});
        let generators = json!([{"list": {"elements": [{"data": data()}]}}]);
        let spec = json!({"goTemplate": true, "generators": generators, "template": {"metadata": {"name": format!("{at}")}, "spec": spec}});
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": format!("{at}")}, "spec": spec})
    };
    let lay_out = |sets: Vec<Value>| {
        scratch.write("root/sets.yaml", sets.iter().map(|set| format!("---\n{set}\n")).collect::<String>());
    };
    scratch.write("render.yaml", "sources: {https://git.example.org/shop: .}");
    scratch.write("app/kustomization.yaml", "configMapGenerator: [{name: result}]");
    lay_out(calls.iter().enumerate().map(set).collect());

    let (mut results, mut built) = (BTreeMap::new(), vec![]);
    for build in &scratch.run("render builds --cluster root --format json").json().as_array().unwrap()[1..] {
        let at: usize = build["name"].as_str().unwrap().trim_start_matches("argocd/").parse().unwrap();
        match build["notBuilt"].as_str() {
            None => built.push(at),
            Some(reason) if reason.starts_with("this template fails") => drop(results.insert(at, None)),
            Some(reason) => assert!(reason.contains("which render does not have"), "{}: {reason}", calls[at]),
        }
    }
    lay_out(built.into_iter().map(|at| set((at, &calls[at]))).collect());
    for made in documents(&scratch.run("render --cluster root --no-check").succeeds()) {
        if let Some(result) = made["metadata"]["annotations"]["result"].as_str() {
            let at = made["metadata"]["namespace"].as_str().unwrap()[1..].parse().unwrap();
            results.insert(at, Some(result.to_owned()));
        }
    }
    results
}

/// The result of each call, or what helm says of the first one that it refuses.
fn helms(calls: &[&String]) -> Result<Vec<String>, String> {
    let lines: String = calls.iter().map(|call| format!("#={}\n", template(call, ".Values"))).collect();
    let scratch = Scratch::new();
    scratch.write("chart/Chart.yaml", "{apiVersion: v2, name: calls, version: 1.0.0}");
    scratch.write("chart/values.yaml", data().to_string());
    scratch.write("chart/templates/calls.yaml", lines + "{apiVersion: v1, kind: ConfigMap, metadata: {name: calls}}");
    let outcome = scratch.run("helm template chart");
    let results = outcome.stdout.lines().filter(|line| line.starts_with("#=")).map(|line| line[1..].to_owned());
    if outcome.code == Some(0) { Ok(results.collect()) } else { Err(outcome.stderr) }
}

#[test]
fn each_function_takes_and_gives_what_sprigs_does() {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let calls = Vec::from_iter(calls(&mut fastrand::Rng::with_seed(seed)));
    let (mut taken, mut refused) = (vec![], BTreeMap::<_, Vec<_>>::new());
    for (at, result) in ours(&calls) {
        match result {
            Some(result) => taken.push((&calls[at], result)),
            None => refused.entry(calls[at].split(' ').next().unwrap()).or_default().push(&calls[at]),
        }
    }
    let wanted = helms(&Vec::from_iter(taken.iter().map(|(call, _)| *call))).unwrap();
    assert_eq!(wanted.len(), taken.len());
    let mut differences = vec![];
    for ((call, result), wanted) in taken.iter().zip(&wanted).filter(|((_, result), wanted)| result != *wanted) {
        differences.push(format!("{call}: {result} and not {wanted}"));
    }
    let refused: Vec<_> = refused.values().flat_map(|calls| calls.iter().rev().take(REFUSALS_OF_EACH)).collect();
    for call in refused.iter().filter(|call| helms(&[call]).is_ok()) {
        differences.push(format!("{call}: only we refuse it"));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    println!("{} results and {} refusals agree", taken.len(), refused.len());
    assert!(taken.len() > 1500 && refused.len() > 100);
}
