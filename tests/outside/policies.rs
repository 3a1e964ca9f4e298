//! Admission policies beside a real server's compiler, and under the review of a change.

use serde_json::json;

use crate::cluster::Cluster;
use crate::git::commit_all;
use crate::support::{SERVICE, Scratch, column};

/// The field that holds an expression, and the expression. About half of them compile.
const EXPRESSIONS: &str = r"
expression object.spec.hostPID
expression object.spec.?hostPID.orValue(false)
expression object.spec.?hostPID.orValue(false) == false
expression true ? true : object.x
expression !object.x
expression request.dryRun
expression request.user == ''
expression variables.untyped
expression variables.truth
expression variables.absent == 1
expression params.x == 1
expression nothing.all(a, a)
expression object.x.all(a, a.b)
expression object.x.all(key, value, key != value)
expression object.x.map(a, true)
expression object.x.size() == '1'
expression object.x.startswith('a')
expression cel.bind(a, 1, a == 1)
expression math.abs(1) == 1
expression [[1]].flatten() == [1]
expression [1].first().hasValue() && optional.unwrap([optional.of(1)]) == [1]
expression ['a', object.x].size() == 2
expression {'a': 1, 'b': 'x'}.size() == 2
expression '%s%s'.format([1, 'a']) == '' && [object.x, object.y] != [dyn(1), dyn('a')]
expression object.x.matches('(?=a)')
expression object.x.matches(r'^\pL[[:digit:]]{1,3}$')
expression type(object.x) == google.protobuf.Timestamp || type(object.x) == list
expression authorizer.requestResource.check('a').allowed()
expression ip.isCanonical(object.x) && ip(object.x).family() == 4 && isSemver(object.x)
expression !format.dns1123Label().validate(object.x).hasValue() && sets.contains(object.x, [1])
messageExpression object.x
messageExpression object.x + object.y
messageExpression 'a' + object.x
messageExpression request.name
messageExpression authorizer.path('a').check('a').reason()
matchCondition variables.truth
matchCondition namespaceObject == null
";

#[test]
fn expressions_compile_where_the_server_compiles_them() {
    let (cluster, mut refused) = (Cluster::take(), 0);
    let lines: Vec<_> = EXPRESSIONS.lines().filter_map(|line| line.split_once(' ')).collect();
    for &(field, expression) in &lines {
        let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
        let mut spec = json!({
            "matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "true"}],
            "variables": [{"name": "untyped", "expression": "object.x"}, {"name": "truth", "expression": "1 == 1"}],
        });
        match field {
            "matchCondition" => spec["matchConditions"] = json!([{"name": "a", "expression": expression}]),
            _ => spec["validations"][0][field] = expression.into(),
        }
        let policy = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "a"}, "spec": spec});
        cluster.scratch.write("policy.json", policy.to_string());
        let theirs = cluster.kubectl("create --dry-run=server -f policy.json");
        let ours = cluster.scratch.run("render check policy.json --kube-version 1.34");
        assert_eq!(ours.code, theirs.code, "{expression}: {ours:?} {theirs:?}");
        refused += usize::from(theirs.code != Some(0));
    }
    assert!(refused > 10 && refused + 10 < lines.len(), "{refused}");
}

fn policy(expression: &str) -> String {
    format!(
        "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {{name: house}}\nspec:\n  \
         matchConstraints: {{resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [services]}}]}}\n  \
         validations: [{{expression: \"{expression}\"}}]\n"
    )
}

/// The policy is named in the settings, or else by the flag that comes with the repository.
fn with_own_policy(expression: &str) -> [(Scratch, &'static str); 2] {
    [("policies: [house]", ""), ("exclude: [house]", "--policies house")].map(|(settings, flag)| {
        let scratch = Scratch::new();
        commit_all(
            scratch
                .write("render.yaml", settings)
                .write("house/p.yaml", policy(expression))
                .write("web/s.yaml", SERVICE),
        );
        (scratch, flag)
    })
}

#[test]
fn a_stricter_own_policy_finds_the_builds_that_did_not_change() {
    for (scratch, flag) in with_own_policy("true") {
        scratch.write("house/p.yaml", policy("object.spec.type == 'NodePort'")).run("git add --all").succeeds();
        for line in ["check --staged", "check . --rev main"] {
            let found = scratch.run(&format!("render {line} {flag} --format json")).json();
            assert_eq!(column(&found, "rule"), ["loosened-gate", "refused-by-admission"], "{line} {flag}");
        }
    }
}

#[test]
fn what_loosens_an_own_policy_is_reported_with_what_it_hides() {
    let only_warns = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, \
        metadata: {name: house}, spec: {policyName: house, validationActions: [Warn]}}";
    for (file, text) in [("house/p.yaml", &*policy("true")), ("house/binding.yaml", only_warns), ("render.yaml", "{}")]
    {
        for (scratch, flag) in with_own_policy("object.spec.type == 'ClusterIP'") {
            if file == "render.yaml" && !flag.is_empty() {
                continue;
            }
            scratch
                .write(file, text)
                .write("web/s.yaml", format!("{SERVICE}  type: NodePort"))
                .run("git add --all")
                .succeeds();
            for line in ["check --staged", "check . --rev main", "diff . --rev main"] {
                let said = scratch.run(&format!("render {line} {flag}")).stdout;
                assert!(
                    said.contains("loosened-gate") && said.contains("it hides: Service/web"),
                    "{file} {line} {flag}: {said}"
                );
            }
        }
    }
}

#[test]
fn policies_that_git_does_not_hold_are_the_same_on_both_sides() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    commit_all(scratch.write("web/s.yaml", SERVICE).write(".gitignore", "ignored"));
    scratch
        .write("ignored/p.yaml", policy("false"))
        .write("web/s.yaml", format!("{SERVICE}  type: NodePort"))
        .run("git add --all")
        .succeeds();
    let outside = elsewhere.write("p.yaml", policy("false")).path.display().to_string();
    for (line, path) in
        [("check --staged", &*outside), ("check . --rev main", &outside), ("check . --rev main", "ignored")]
    {
        let outcome = scratch.run(&format!("render {line} --policies {path}"));
        assert!(outcome.code == Some(0) && outcome.stderr.contains("1 old error"), "{line} {path}: {outcome:?}");
    }
}

#[test]
fn diff_says_when_the_policies_cannot_be_read() {
    let scratch = Scratch::new();
    commit_all(scratch.write("render.yaml", "policies: [absent]").write("web/s.yaml", SERVICE));
    let said = scratch.write("web/s.yaml", format!("{SERVICE}  type: NodePort")).run("render diff . --rev main").stderr;
    assert!(said.contains("render.yaml:1:") && said.contains("not held to the project's CRDs and policies"), "{said}");
}
