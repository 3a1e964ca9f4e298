//! A dex that keeps its data in Kubernetes, under an account that may not.

use std::cell::LazyCell;

use super::{Context, Findings, Rule, Trait};
use crate::analysis::accounts::{Account, Accounts};
use crate::analysis::check::container::Mounted;
use crate::analysis::check::dex::Dex;
use crate::base::diagnostic::Severity;
use crate::base::groups::first_few;
use crate::k8s::rbac::Request;

pub const RULE: Rule = Rule {
    name: "dex-rights",
    severity: Severity::Warning,
    description: "dex keeps its data in Kubernetes, and its account has no token or lacks [a right that this needs](components.md#rights). Roles that are merely absent are no finding.",
    traits: &[Trait::AcrossBuilds, Trait::JudgedInOverlay],
    run,
};

const GROUP: &str = "dex.coreos.com";
/// What dex does with its kinds in order to start, to log someone in, and to clean up.
const NEEDS: [(&str, &[&str]); 6] = [
    ("authcodes", &["get", "list", "create", "delete"]),
    ("authrequests", &["get", "list", "create", "update", "delete"]),
    ("connectors", &["list"]),
    ("offlinesessionses", &["get", "create", "update"]),
    ("refreshtokens", &["get", "create", "update", "delete"]),
    ("signingkeies", &["get", "create", "update"]),
];
const DEFINE_KINDS: Request<'_> =
    Request { verb: "create", group: "apiextensions.k8s.io", resource: "customresourcedefinitions" };
const TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";

fn run(context: &Context<'_>, findings: &mut Findings) {
    let accounts = LazyCell::new(|| Accounts::new(context.cluster));
    for dex in context.read_dex_instances() {
        let storage = dex.settings().get("storage");
        let is_in_cluster = storage.get("type").text() == "kubernetes" && storage.get("config.inCluster").is_true();
        if is_in_cluster && let Some(account) = accounts.of(dex.container.workload) {
            let faults = lacks_token(dex, &account).or_else(|| lacks_rights(dex, &account, &accounts, context));
            let workload = dex.container.workload;
            if let Some((problem, fix)) = faults {
                findings.add(workload.resource, &workload.pod.spec_path.key("serviceAccountName"), problem, fix);
            }
        }
    }
}

fn lacks_token(dex: &Dex<'_>, account: &Account<'_>) -> Option<(String, &'static str)> {
    (!account.has_token && matches!(dex.container.mounted(TOKEN), Mounted::Nothing)).then(|| {
        let problem = "dex keeps its data in Kubernetes, and its Pod gets no token".to_owned();
        (problem, "set automountServiceAccountToken: true")
    })
}

fn lacks_rights(
    dex: &Dex<'_>,
    account: &Account<'_>,
    accounts: &Accounts<'_>,
    context: &Context<'_>,
) -> Option<(String, &'static str)> {
    let needs =
        || NEEDS.iter().flat_map(|(resource, verbs)| verbs.iter().map(|verb| Request { verb, group: GROUP, resource }));
    // Nothing shows that dex's roles are kept in these files.
    let has_evidence = account.is_bound || accounts.has_role_for(GROUP) || context.cluster.is_complete();
    if !has_evidence || account.has_unknown_role || context.cluster.namespaces_with_gaps().contains(account.namespace) {
        return None;
    }
    let is_moved =
        dex.environment.variables.get("KUBERNETES_POD_NAMESPACE").is_some_and(|own| own != account.namespace);
    let missing: Vec<_> = needs().filter(|request| !is_moved && !account.may_in_its_namespace(request)).collect();
    if !missing.is_empty() {
        let what = if missing.len() == needs().count() {
            format!("use the kinds of {GROUP}")
        } else {
            first_few(missing.iter().map(|request| format!("{} {}", request.verb, request.resource)), 4)
        };
        let fix =
            "bind it to a role with every verb on that group; mind the namespace of the binding and of its subject";
        return Some((format!("dex keeps its data in Kubernetes, and its account may not {what}"), fix));
    }
    let are_kinds_given = dex.settings().get("storage.config.crdHandling").text_or("ensure") != "ensure"
        || context.cluster.find_built_in("CustomResourceDefinition", "", &format!("authcodes.{GROUP}")).is_some();
    (!are_kinds_given && !context.cluster.may_lack_resources() && !account.may_everywhere(&DEFINE_KINDS)).then(|| {
        let problem = "dex defines its kinds when it starts, and its account may not create CustomResourceDefinitions";
        (
            problem.to_owned(),
            "that takes a ClusterRoleBinding; if the definitions are installed apart, set crdHandling: check",
        )
    })
}
