//! Pod Security: the level that a namespace's labels ask for, and what a Pod must change to meet it.
//!
//! `baseline` and `restricted` hold the controls. Without a known release, a Pod is judged by the oldest and the newest.

mod baseline;
mod restricted;

use rustc_hash::FxHashSet;

use super::namespaces::{Namespace, Written};
use super::request::{Field, Request};
use super::{Guards, Objection, Verdicts};
use crate::base::groups::grouped;
use crate::base::source::Span;
use crate::base::suggest;
use crate::resource::Resource;
use crate::yaml::FieldPath;

const PREFIX: &str = "pod-security.kubernetes.io/";
const LEVELS: [&str; 3] = ["privileged", "baseline", "restricted"];

/// A Pod under one version of the standards, and what it has broken so far.
struct Review<'a> {
    pod: &'a Request<'a>,
    /// The minor number of the release whose controls hold.
    version: u8,
    is_restricted: bool,
    violations: Vec<Violation>,
}

struct Violation {
    path: FieldPath,
    fault: Fault,
}

#[derive(Clone, Copy)]
enum Fault {
    /// What is wrong with the field, and the fix.
    Forbidden(&'static str, &'static str),
    /// The line that a container's `securityContext` needs.
    Missing(&'static str),
}

impl<'a> Review<'a> {
    fn forbid(&mut self, field: &Field<'_>, fault: &'static str, fix: &'static str) {
        self.violations.push(Violation { path: field.path(), fault: Fault::Forbidden(fault, fix) });
    }

    fn require(&mut self, field: &Field<'_>, line: &'static str) {
        self.violations.push(Violation { path: field.path(), fault: Fault::Missing(line) });
    }

    fn contexts_of_containers(&self) -> Vec<Field<'a>> {
        self.pod.containers().map(|container| container.get("securityContext")).collect()
    }

    /// A field of the Pod's `securityContext`, and then of each container's.
    fn in_every_context(&self, keys: &str) -> Vec<Field<'a>> {
        let contexts = [self.pod.get("spec.securityContext")].into_iter().chain(self.contexts_of_containers());
        contexts.map(|context| context.get(keys)).filter(Field::exists).collect()
    }

    /// From 1.35 on, the root of a user namespace is no longer taken for the node's.
    fn has_own_users(&self) -> bool {
        self.version >= 35 && self.pod.get("spec.hostUsers").is_false()
    }
}

fn violations(pod: &Request<'_>, is_restricted: bool, version: u8) -> Vec<Violation> {
    let mut review = Review { pod, version, is_restricted, violations: vec![] };
    // Where both have something against a field, the first is reported.
    if is_restricted {
        restricted::check(&mut review);
    }
    baseline::check(&mut review);
    review.violations.retain(|one| !pod.resource.is_unknown_at(&pod.written_path(&one.path)));
    review.violations
}

fn label<'n>(namespace: &Namespace<'n>, name: &str) -> Option<Written<'n>> {
    namespace.labels.get(format!("{PREFIX}{name}").as_str()).copied()
}

/// Whether the namespace refuses any Pod, or warns of one.
pub fn guards(namespace: &Namespace<'_>) -> bool {
    ["enforce", "warn"].iter().any(|mode| label(namespace, mode).is_some_and(|level| level.value.text() != LEVELS[0]))
}

/// `None` for a text that is no version. One that is later than the server's means the latest.
fn minor_of(version: &str) -> Option<u8> {
    let digits = if version == "latest" { "255" } else { version.strip_prefix("v1.")? };
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    (is_number && (digits == "0" || !digits.starts_with('0'))).then(|| digits.parse().unwrap_or(u8::MAX))
}

pub fn check<'a>(pod: &Request<'a>, guards: &Guards<'_>, verdicts: &mut Verdicts<'a>) {
    let Some(namespace) = guards.namespaces.find(&pod.namespace).filter(|_| pod.is_pod()) else { return };
    let mut reported = FxHashSet::default();
    for mode in ["enforce", "warn"] {
        let Some(level) = label(namespace, mode).map(|level| level.value) else { continue };
        let version = label(namespace, &format!("{mode}-version")).map_or("latest", |version| version.value.text());
        let Some(version) = minor_of(version).filter(|_| LEVELS[1..].contains(&level.text())) else { continue };
        let under = |release: u8| violations(pod, level.text() == "restricted", version.min(release));
        let (oldest, newest) = (under(guards.releases.oldest), under(guards.releases.newest));
        let [in_oldest, in_newest] =
            [&oldest, &newest].map(|all| all.iter().map(|one| &one.path).collect::<FxHashSet<_>>());
        let is_certain = |one: &Violation| in_oldest.contains(&one.path) && in_newest.contains(&one.path);
        let only_oldest = oldest.iter().filter(|one| !is_certain(one));
        let fresh: Vec<_> = newest.iter().chain(only_oldest).filter(|one| reported.insert(one.path.clone())).collect();
        for together in grouped(fresh, |one| (place_of(one), is_certain(one))) {
            let (path, (reason, fix)) = (place_of(together[0]), explained(&together, pod));
            let guard = format!("Pod Security ({})", level.text());
            let make = if mode == "warn" { Objection::warning } else { Objection::new };
            let role = format!("the namespace {} asks for it here", pod.namespace);
            let mut objection = make(pod, guard, &path, &reason).note(level.span, role).fix(fix);
            if !is_certain(together[0]) {
                objection = objection.doubt(Span::NONE, "that depends on the cluster's release: see --kube-version");
            } else if namespace
                .disputed
                .iter()
                .any(|key| key.strip_prefix(PREFIX).is_some_and(|key| key.starts_with(mode)))
            {
                objection = objection.doubt(Span::NONE, "another definition of the namespace asks for something else");
            }
            verdicts.add(objection);
        }
    }
}

/// All that one container lacks is one finding, at its `securityContext`.
fn place_of(violation: &Violation) -> FieldPath {
    const OF_CONTEXT: usize = 4;
    match violation.fault {
        Fault::Forbidden(..) => violation.path.clone(),
        Fault::Missing(_) => FieldPath::from(&violation.path[..OF_CONTEXT]),
    }
}

/// The reason and the fix, for violations that have one place.
fn explained(together: &[&Violation], pod: &Request<'_>) -> (String, String) {
    let (field, mut keys, mut lines) = (pod.name_of(&place_of(together[0])), vec![], String::new());
    for violation in together {
        match violation.fault {
            Fault::Forbidden(fault, fix) => return (format!("{field} {fault}"), fix.to_owned()),
            Fault::Missing(line) => {
                keys.extend(line.split(':').next());
                lines += &format!("\n  {line}");
            }
        }
    }
    (
        format!("{field} lacks {}", keys.join(", ")),
        format!("add these lines to the container:\nsecurityContext:{lines}"),
    )
}

pub fn has_labels(resource: &Resource) -> bool {
    resource.id().is_core("Namespace")
        && resource.body().entries_at(&["metadata", "labels"]).iter().any(|(key, _)| key.starts_with(PREFIX))
}

/// The server refuses a Namespace whose labels it could not act on.
pub fn check_labels<'a>(namespace: &'a Resource, verdicts: &mut Verdicts<'a>) {
    if !has_labels(namespace) {
        return;
    }
    for (key, value) in namespace.body().entries_at(&["metadata", "labels"]) {
        let fix = match key.strip_prefix(PREFIX).map(|name| name.split_once('-').unwrap_or((name, ""))) {
            Some(("enforce" | "warn" | "audit", "")) if !LEVELS.contains(&value.text()) => {
                suggest::one_of(value.text(), &LEVELS)
            }
            Some(("enforce" | "warn" | "audit", "version")) if minor_of(value.text()).is_none() => {
                "write latest, or a version like v1.34".to_owned()
            }
            _ => continue,
        };
        let path = FieldPath::of(&["metadata", "labels", key]);
        let problem = format!("Pod Security refuses it: {key} cannot be {}", namespace.show(&path, value));
        verdicts.add_if_known(Objection::about(namespace, path, problem).fix(fix));
    }
}
