//! `render edit` and `render create` beside kustomize's. What kustomize builds of the two results is compared.

use crate::shared;
use crate::support::{SERVICE, Scratch, run};
use rayon::prelude::*;

const DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      \
    containers:\n      - {name: web, image: 'web:1'}\n      - {name: side, image: 'host:5000/side@sha256:ab'}\n";

const KUSTOMIZATIONS: [&str; 4] = [
    "# The shop.\nresources: # why\n- deployment.yaml # how\n",
    "bases: [base]\nresources: []\nimageTags:\n  - {name: web, newTag: '2', newName: side} # old\nCommonLabels: {tier: a}\r\n",
    "{\"resources\": [\"deployment.yaml\"], \"replicas\": [{\"name\": \"web\", \"count\": 2}], \"sortOptions\": {\"order\": \"fifo\"}, \"bases\": [\"base\"]}",
    "resources:\n  - deployment.yaml\n  - service.yaml\ncommonAnnotations: &pairs\n  tier: a # shared\nlabels:\n  - pairs: *pairs\n\
     configMapGenerator:\n  - name: app\n    literals: [A=1, 'B=2']\n    env: more.env\n    options: {labels: {own: x}}\n\
     images:\n  - name: web\n    newName: other\n    digest: sha256:cd\npatches:\n  - path: patch.yaml\n# The end.",
];

/// `a|b` is a choice, and `_` is no word.
const COMMANDS: [&str; 27] = [
    "set namespace --|_ shop|''|Bad_Name",
    "set nameprefix -- a-|''|1",
    "set namesuffix -- -z|true",
    "set image web:3|web=side|web=*:4|web=new:*|web@sha256:ef|web=*@*|web|side=web:5|host:5000/side=x:1@sha256:ab _|side:1.10|a=web",
    "set replicas web=3|web=0|web|web=x|absent=1",
    "set label tier:b|yes:no|flag|:x|'q:\"quoted\"' _|other:1",
    "set annotation 'note:a: b #c'|tier:z|bad/key/x:1|_",
    "set buildmetadata managedByLabel|originAnnotations,managedByLabel|wrong",
    "set configmap|secret app|absent --from-literal=A=9|--from-literal=Z=1|--new-namespace=other|_ _|--namespace=default|--namespace=other",
    "add resource service.yaml|./service.yaml|s*.yaml|base|absent.yaml|kustomization.yaml|b*/*t.yaml _|--no-verify",
    "add base base|base,absent|service.yaml",
    "add component component|c*|absent",
    "add transformer transformer.yaml|absent.yaml|t*",
    "add generator generator.yaml|g*",
    "add patch --path=patch.yaml|_ _|--kind=Deployment|--name=web|--label-selector=tier=a",
    "add patch --kind Deployment --patch '-\u{A0}op:\u{A0}add\n\u{A0}\u{A0}path:\u{A0}/spec/paused\n\u{A0}\u{A0}value:\u{A0}true\n' _|--path=patch.yaml",
    "add label tier:c|app:web|a:1,b:2 _|--force|-f _|--without-selector _|--include-templates",
    "add annotation tier:d|url:http://a _|--force",
    "add configmap app|new --from-literal=C=3|--from-literal=A=x|--from-file=more.env|--from-file=k=m*.env|--from-env-file=more.env|--from-file=absent|--from-literal=C _|--disableNameSuffixHash|--namespace=other|--behavior=merge|--behavior=bad",
    "add secret app|new --from-literal=A=1|--from-file=more.env,service.yaml _|--type=kubernetes.io/basic-auth|--from-env-file=more.env",
    "add|remove buildmetadata managedByLabel|originAnnotations|a",
    "remove resource service.yaml|*.yaml|base|absent|_",
    "remove transformer transformer.yaml|*",
    "remove patch --path=patch.yaml|_ _|--kind=Deployment",
    "remove label|annotation tier|tier,app|absent|, _|-i",
    "remove configmap|secret app|app,absent|absent _|--namespace=other",
    "fix",
];

fn command(random: &mut fastrand::Rng) -> String {
    let pattern = random.choice(COMMANDS).unwrap().replace("a: b #c", "a:\u{A0}b\u{A0}#c");
    let words = pattern.split(' ').map(|choices| random.choice(choices.split('|').collect::<Vec<_>>()).unwrap());
    words.filter(|word| *word != "_").collect::<Vec<_>>().join(" ").replace('\u{A0}', " ")
}

fn tree(kustomization: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("kustomization.yaml", kustomization)
        .write("deployment.yaml", DEPLOYMENT)
        .write("service.yaml", SERVICE);
    scratch
        .write("base/kustomization.yaml", "resources: [account.yaml]\n")
        .write("more.env", "D=4\n")
        .write(".hidden.yaml", "a: b");
    scratch.write("base/account.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}");
    scratch.write("component/kustomization.yaml", "kind: Component\ncommonAnnotations: {from: component}\n");
    scratch.write(
        "patch.yaml",
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {minReadySeconds: 5}}",
    );
    scratch.write("generator.yaml", "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: made}\n");
    let suffix = "apiVersion: builtin\nkind: SuffixTransformer\nmetadata: {name: a}\nsuffix: -t\nfieldSpecs: [{path: metadata/name}]\n";
    scratch.write("transformer.yaml", suffix);
    scratch
}

fn comments(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| Some(line[line.find("# ")?..].trim_end())).collect()
}

/// Runs each command with both programs, in `directory` of each side. Gives what differs afterwards, if anything.
fn difference([ours, theirs]: [&Scratch; 2], directory: &str, commands: &[String]) -> Option<String> {
    let inside =
        |scratch: &Scratch, line: &str| run(scratch.command(line).current_dir(scratch.path.join(directory)), b"");
    let text = |scratch: &Scratch| {
        std::fs::read_to_string(scratch.path.join(directory).join("kustomization.yaml")).unwrap_or_default()
    };
    let original = text(ours);
    let shown = |what: &str| {
        Some(format!("=== {what}: {commands:?}\n{original}\n--- ours\n{}\n--- theirs\n{}", text(ours), text(theirs)))
    };
    for command in commands {
        let before = text(ours);
        let (own, other) =
            (inside(ours, &format!("render {command}")), inside(theirs, &format!("kustomize {command}")));
        // kustomize will not fix a label that stands in both fields, and we can.
        if other.stderr.contains("exists in both commonLabels and labels") {
            return None;
        } else if own.code != other.code || (own.code != Some(0) && text(ours) != before) {
            return shown(&format!("{command}: {}{}", own.stderr, other.stderr));
        }
    }
    let [own, other] =
        [ours, theirs].map(|side| inside(side, "kustomize build --load-restrictor LoadRestrictionsNone"));
    let edited = text(ours);
    if (own.code, &own.stdout) != (other.code, &other.stdout) {
        return shown(&format!("the build: {}{}", own.stderr, other.stderr));
    }
    comments(&original).iter().find(|comment| !edited.contains(**comment)).and_then(|lost| shown(lost))
}

fn assert_none(differences: Vec<String>) {
    assert!(
        differences.is_empty(),
        "{} differ\n{}",
        differences.len(),
        differences[..differences.len().min(6)].concat()
    );
}

/// `EDITS=5000` runs more of them.
#[test]
fn random_commands_agree() {
    let of_seed = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let kustomization = random.choice(KUSTOMIZATIONS).unwrap();
        let mut commands: Vec<_> = (0..random.usize(1..7)).map(|_| format!("edit {}", command(&mut random))).collect();
        // Ours keeps a field where moving it would change the build, and later commands would then see other files.
        commands.truncate(commands.iter().position(|command| command == "edit fix").map_or(usize::MAX, |at| at + 1));
        difference([&tree(kustomization), &tree(kustomization)], ".", &commands)
    };
    let count = std::env::var("EDITS").map_or(120, |count| count.parse().unwrap());
    assert_none((0..count).into_par_iter().filter_map(of_seed).collect());
}

#[test]
fn argo_cds_calls_agree() {
    let calls = [
        "edit set nameprefix -- prod-",
        "edit set namesuffix -- -eu",
        "edit set image web=registry.example.org/web:2.0 host:5000/side:7",
        "edit set replicas web=5",
        "edit add label --force --without-selector --include-templates team:shop tier:front",
        "edit add annotation --force tier:b 'owner:The shop'",
        "edit set namespace -- shop",
        "edit add component component",
    ];
    for kustomization in [KUSTOMIZATIONS[0], KUSTOMIZATIONS[2], KUSTOMIZATIONS[3]] {
        let (ours, theirs) = (tree(kustomization), tree(kustomization));
        assert_none(difference([&ours, &theirs], ".", &calls.map(String::from)).into_iter().collect());
        let build = |scratch: &Scratch, program| {
            scratch.run(&format!("{program} build '{}'", scratch.path.display())).succeeds()
        };
        assert_eq!(build(&ours, "render"), build(&theirs, "kustomize"));
    }
    // It reads the first number.
    let first_word = |program| {
        Scratch::new().run(&format!("{program} version --short")).succeeds().split(' ').next().map(String::from)
    };
    assert_eq!(first_word("render"), first_word("kustomize"));
}

#[test]
fn create_agrees() {
    for flags in [
        "",
        "--resources service.yaml,base --namespace shop --nameprefix a- --namesuffix=-z --labels a:1,b --annotations 'c:\"d\"'",
        "--resources 'de*.yaml' --autodetect",
        "--autodetect --recursive",
        "--resources absent.yaml",
    ] {
        let sides = [tree(""), tree("")];
        for side in &sides {
            side.run("rm -r kustomization.yaml patch.yaml component").succeeds();
            side.write(
                "plain/deep/role.json",
                r#"{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}"#,
            );
        }
        assert_none(
            difference([&sides[0], &sides[1]], ".", &[format!("create {flags}"), "create".into()])
                .into_iter()
                .collect(),
        );
    }
}

#[test]
fn edits_agree_on_the_real_kustomizations_in_the_shared_corpus() {
    let sides = [Scratch::new(), Scratch::new()];
    sides.iter().for_each(|side| _ = side.run(&format!("cp -r '{}' real", shared("corpus/real"))).succeeds());
    let files = sides[0].run("find real -name kustomization.yaml -type f").succeeds();
    let mut directories: Vec<_> = files.lines().map(|file| file.trim_end_matches("/kustomization.yaml")).collect();
    directories.sort_unstable();
    let of_directory = |(seed, directory): (usize, &&str)| {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let mut commands = vec![];
        while commands.len() < 3 {
            let command = command(&mut random);
            let needs_no_file =
                command.starts_with("set") || command.contains("label") || command.contains("annotation");
            commands.extend((needs_no_file && !command.contains("patch")).then(|| format!("edit {command}")));
        }
        let file = format!("{directory}/kustomization.yaml");
        let original = std::fs::read(sides[0].path.join(&file)).unwrap();
        let found = difference([&sides[0], &sides[1]], directory, &commands);
        sides.iter().for_each(|side| _ = side.write(&file, &original));
        found.map(|found| format!("{directory}\n{found}"))
    };
    // Only these are known to name nothing that would be fetched.
    let cases = std::fs::read_to_string(shared("corpus/cases.tsv")).unwrap();
    directories.retain(|directory| cases.contains(&format!("\t{directory}\t")));
    let step = std::env::var("CORPUS_STEP").map_or(12, |step| step.parse().unwrap());
    println!("{} kustomizations", directories.len().div_ceil(step));
    assert!(directories.len() > 100);
    assert_none(directories.iter().enumerate().step_by(step).filter_map(of_directory).collect());
}
