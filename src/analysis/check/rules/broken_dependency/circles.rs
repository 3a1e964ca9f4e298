//! Resources of Flux that wait for each other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Findings;
use crate::analysis::check::flux::{Purpose, Reference, Targets, is_of_flux, references};
use crate::build::declared::DeclaredBuild;
use crate::k8s::ObjectKey;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};

/// Each report names its whole circle, and one wrong entry can close very many.
const MOST_CIRCLES: usize = 50;

/// How far a resource must have come. A Kustomization that waits for its resources has applied them before that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stage {
    Applied,
    Ready,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    DependsOn,
    Wait,
    HealthCheck,
    Source,
    /// An ArtifactGenerator is not there until the build that holds it is applied. Once it is there, it stays.
    FirstApply,
}

/// What one resource waits for.
struct Wait<'a> {
    /// The field of the waiting resource that says so.
    path: FieldPath,
    cause: Cause,
    awaited: &'a Resource,
    stage: Stage,
}

struct Search<'t, 'a> {
    targets: &'t Targets<'a>,
    builds: FxHashMap<ObjectKey, &'a DeclaredBuild>,
    /// Whether it is about a new cluster.
    follows_first_apply: bool,
    finished: FxHashSet<(ObjectKey, Stage)>,
    circles: usize,
}

/// One resource on the way down. The last of its `waits` is the one that is being followed.
struct Visit<'a> {
    resource: &'a Resource,
    stage: Stage,
    waits: Vec<Wait<'a>>,
}

pub fn check(targets: &Targets<'_>, findings: &mut Findings) {
    let cluster = targets.cluster;
    let declared = cluster.declared.iter().filter_map(|own| Some((cluster.key(own.declaration.as_ref()?), &**own)));
    let mut search = Search {
        targets,
        builds: declared.collect(),
        follows_first_apply: false,
        finished: FxHashSet::default(),
        circles: 0,
    };
    let all = || cluster.resources.iter().filter(|resource| is_of_flux(&resource.id().group));
    for resource in all() {
        search.walk(resource, findings);
    }
    (search.follows_first_apply, search.finished) = (true, FxHashSet::default());
    for generator in all().filter(|resource| resource.id().kind == "ArtifactGenerator") {
        search.walk(generator, findings);
    }
}

impl<'a> Search<'_, 'a> {
    /// Goes down from `top`, and reports each wait that leads back to something on the way.
    fn walk(&mut self, top: &'a Resource, findings: &mut Findings) {
        let key = |resource, stage| (self.targets.cluster.key(resource), stage);
        if self.finished.contains(&key(top, Stage::Ready)) {
            return;
        }
        let mut way = vec![self.visit(top, Stage::Ready)];
        let mut positions = FxHashMap::from_iter([(key(top, Stage::Ready), 0)]);
        while let Some(visit) = way.last() {
            let Some(&Wait { awaited, stage, .. }) = visit.waits.last() else {
                positions.remove(&key(visit.resource, visit.stage));
                self.finished.insert(key(visit.resource, visit.stage));
                way.pop();
                continue;
            };
            let next = key(awaited, stage);
            if let Some(&start) = positions.get(&next) {
                self.circles += 1;
                if self.circles <= MOST_CIRCLES {
                    self.report(&way[start..], findings);
                }
            } else if !self.finished.contains(&next) {
                positions.insert(next, way.len());
                way.push(self.visit(awaited, stage));
                continue;
            }
            way.last_mut().and_then(|visit| visit.waits.pop());
        }
    }

    fn visit(&self, resource: &'a Resource, stage: Stage) -> Visit<'a> {
        let cluster = self.targets.cluster;
        let mut waits: Vec<_> =
            references(resource, cluster).into_iter().filter_map(|own| self.wait(own, stage)).collect();
        let spec = resource.body().get("spec").unwrap_or(resource.body());
        if stage == Stage::Ready && spec.is_true_at(&["wait"]) {
            let own = cluster.key(resource);
            let build = self.builds.get(&own).filter(|build| build.home == build.destination);
            for made in build.iter().flat_map(|build| &build.resources) {
                if is_of_flux(&made.id().group) && cluster.key(made) != own && !has_own_test(spec, &made.id().kind) {
                    let path = FieldPath::of(&["spec", "wait"]);
                    waits.push(Wait { path, cause: Cause::Wait, awaited: made, stage: Stage::Ready });
                }
            }
        }
        if self.follows_first_apply && (resource.id().kind == "ArtifactGenerator" || stage == Stage::Applied) {
            let holder = resource.deployed.owner.as_ref().and_then(|owner| owner.declaration.as_deref());
            // A build that holds itself was first applied by hand.
            if let Some(awaited) = holder.filter(|holder| cluster.key(holder) != cluster.key(resource)) {
                let path = FieldPath::of(&["metadata", "name"]);
                waits.push(Wait { path, cause: Cause::FirstApply, awaited, stage: Stage::Applied });
            }
        }
        waits.reverse();
        Visit { resource, stage, waits }
    }

    fn wait(&self, reference: Reference<'a>, stage: Stage) -> Option<Wait<'a>> {
        let Reference { holder, path, written, target, purpose } = reference;
        let awaited = self.targets.find(&target)?;
        let needs_only_presence = holder.id().kind == "ResourceSet" && !written.is_true_at(&["ready"]);
        let is_itself = self.targets.cluster.key(holder) == target;
        let spec = holder.body().get("spec")?;
        let cause = match purpose {
            Purpose::Dependency if written.get("readyExpr").is_none() && !needs_only_presence => Cause::DependsOn,
            Purpose::HealthCheck if stage == Stage::Ready && !is_itself && !has_own_test(spec, &target.kind) => {
                Cause::HealthCheck
            }
            Purpose::Source => Cause::Source,
            _ => return None,
        };
        // What a FluxInstance or a release makes is ready long before its maker is.
        let stands_for_target = awaited.id().kind == target.kind || awaited.id().kind == "ArtifactGenerator";
        stands_for_target.then_some(Wait { path, cause, awaited, stage: Stage::Ready })
    }

    fn report(&self, circle: &[Visit<'_>], findings: &mut Findings) {
        let waits = || circle.iter().filter_map(|visit| Some((visit.resource, visit.waits.last()?)));
        let has = |cause| waits().any(|(_, wait)| wait.cause == cause);
        if has(Cause::FirstApply) != self.follows_first_apply {
            return;
        }
        let last_of = |cause| waits().rfind(|(_, wait)| wait.cause == cause);
        let Some((holder, wait)) = last_of(Cause::DependsOn).or(last_of(Cause::Source)).or(waits().next_back()) else {
            return;
        };
        let names: Vec<_> = circle.iter().chain(&circle[..1]).map(|visit| visit.resource.id().name.as_str()).collect();
        let names = names.join(" -> ");
        let problem = match waits().all(|(_, wait)| wait.cause == Cause::DependsOn) {
            true => format!("`dependsOn` forms a circle: {names}"),
            false if has(Cause::FirstApply) => format!("in a new cluster these wait for each other: {names}"),
            false => format!("these wait for each other: {names}"),
        };
        findings.add_with(holder, &wait.path, problem, |mut finding| {
            for (other, wait) in waits().filter(|(_, wait)| wait.cause != Cause::DependsOn) {
                finding = finding.related(other.span_of(&wait.path), role(other, wait));
            }
            let finding = finding.hint("remove one of these dependencies");
            if has(Cause::FirstApply) { finding.into_warning() } else { finding }
        });
    }
}

/// With `healthCheckExprs`, a Kustomization has its own idea of when a kind is ready.
fn has_own_test(spec: &Node, kind: &str) -> bool {
    spec.items_at(&["healthCheckExprs"]).iter().any(|test| [kind, ""].contains(&test.text_at(&["kind"])))
}

fn role(waiting: &Resource, wait: &Wait<'_>) -> String {
    let verb = match wait.cause {
        Cause::FirstApply => "is applied by",
        Cause::Source => "is made from",
        Cause::DependsOn | Cause::Wait | Cause::HealthCheck => "waits for",
    };
    format!("{} {verb} {}", waiting.id(), wait.awaited.id())
}
