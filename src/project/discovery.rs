//! Tells which of the builds that a search found are the starts of clusters, and which are deployed by those.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::build::{Build, Outcome, Recipe};
use super::clusters::{FollowOptions, FollowedCluster};
use super::composition::Composition;
use crate::base::diagnostic::Diagnostic;
use crate::base::path_map::PathMap;
use crate::base::{parallel, paths};
use crate::gitops::{self, Member, Neighbour, Role};
use crate::vfs::inputs::Input;
use crate::vfs::loader::{Directory, KUSTOMIZATION_NAMES, Loader};

/// With fewer files than this, threads cost more than they save.
const PARALLEL_FILES: usize = 50;
/// Trying these first saves following parts of a cluster before the whole. The result is the same.
const LIKELY_NAMES: [&str; 5] = ["cluster", "flux", "bootstrap", "root", "argo"];

/// For each file, whether it may hold something that deploys other builds.
pub type MayDeploy = PathMap<bool>;

pub fn skim_for_deployers(loader: &Loader, files: Vec<PathBuf>, may_deploy: &mut MayDeploy) {
    let unread: Vec<_> = files.into_iter().filter(|file| !may_deploy.contains_key(file)).collect();
    let found =
        parallel::map(&unread, unread.len() >= PARALLEL_FILES, |file| may_spell_in(loader, file, gitops::may_deploy));
    may_deploy.extend(unread.into_iter().zip(found));
}

fn directory_of(build: &Build) -> Option<&Path> {
    match &build.recipe {
        Recipe::Kustomization { directory, .. } | Recipe::Directory { directory, .. } => Some(directory),
        _ => None,
    }
}

/// A cluster that has been followed.
struct Followed {
    /// The position of the build that it was found by.
    found_by: usize,
    build: FollowedCluster,
    used: FxHashSet<PathBuf>,
}

struct Discovery<'a> {
    builds: &'a [Build],
    deployers: FxHashSet<&'a Path>,
    /// The files of the clusters that sites name.
    used_by_sites: FxHashSet<PathBuf>,
    followed: Vec<Followed>,
}

/// Puts each cluster in the place of its start, and leaves out what the clusters deploy.
pub fn with_clusters(builds: Vec<Build>, may_deploy: &MayDeploy, following: FollowOptions<'_>) -> Vec<Build> {
    let deployers = may_deploy.iter().filter(|(_, may_deploy)| **may_deploy).map(|(file, _)| file.as_path()).collect();
    let used_by_sites =
        builds.iter().filter_map(Build::cluster).flat_map(|site| site.cluster.inputs().used()).collect();
    let mut discovery = Discovery { builds: &builds, deployers, used_by_sites, followed: vec![] };
    discovery.follow_all(following);
    let Discovery { used_by_sites: mut used, followed, .. } = discovery;
    let mut clusters = FxHashMap::default();
    for Followed { found_by, mut build, used: own } in followed {
        build.cluster.start = build.cluster.bootstrap_path().unwrap_or(&build.cluster.start).to_owned();
        used.extend(own);
        clusters.insert(found_by, build);
    }
    let all_clusters = || clusters.values().chain(builds.iter().filter_map(Build::cluster));
    let members: Vec<_> = all_clusters().flat_map(|build| &build.cluster.members).cloned().collect();
    // By the top of the repository. Flux loads more freely than Argo CD, so it goes first.
    let mut neighbours = FxHashMap::<_, Neighbour>::default();
    for build in all_clusters() {
        let own = Neighbour { repositories: build.repositories.clone(), is_flux: is_of_flux(build) };
        neighbours.entry(build.cluster.top.clone()).or_insert(own.clone()).is_flux |= own.is_flux;
    }
    let rooted = all_clusters().filter(|build| build.cluster.is_rooted).map(|build| build.cluster.top.clone());
    let rooted: FxHashSet<_> = rooted.collect();
    let patched_anywhere = gitops::patched_fields(members.iter());
    let unfollowed: Vec<_> =
        members.iter().filter(|member| member.not_built.is_some() || member.is_from_elsewhere).collect();
    let mut kept = vec![];
    for (at, mut build) in builds.into_iter().enumerate() {
        if let Some(cluster) = clusters.remove(&at) {
            let above =
                unfollowed.iter().copied().filter(|member| may_deploy_directory(member, &cluster.cluster.start));
            let patched_fields = gitops::patched_fields(above);
            // Beside a whole Flux cluster, a part of one is parked like any directory, and lacks its parent's variables.
            let is_parked = rooted.contains(&cluster.cluster.top) && !cluster.cluster.is_rooted && is_of_flux(&cluster);
            let neighbour = neighbours.get(&cluster.cluster.top).filter(|_| is_parked).cloned();
            let mut own = Build::new(&build.project, Recipe::Cluster(Box::new(cluster))).under_patches(patched_fields);
            own.set_neighbour(neighbour);
            kept.push(own);
        }
        build.retain_files(|file| !used.contains(file));
        let neighbour = directory_of(&build).and_then(|own| own.ancestors().find_map(|above| neighbours.get(above)));
        build.set_neighbour(neighbour.cloned());
        if !is_deployed(&build, &used, |_| true) {
            let patched_fields = patched_anywhere.clone().filter(|_| build.may_be_for_flux());
            kept.push(build.under_patches(patched_fields));
        }
    }
    kept
}

/// A start that does not build is Flux's if one of its files speaks of Flux.
fn is_of_flux(build: &FollowedCluster) -> bool {
    let (cluster, composer) = (&build.cluster, build.repositories.composer().recording_into(&Arc::default()));
    let speaks_of_flux = |start: &Member| {
        let loader = composer.loader();
        composer.trace(Directory::local(cluster.start.clone()));
        let mut files = loader.inputs().found().into_iter().chain(start.inputs.found());
        files.any(|file| !loader.is_stream(&file) && may_spell_in(loader, &file, gitops::may_deploy_by_flux))
    };
    cluster.is_rooted
        || cluster
            .members
            .iter()
            .any(|member| member.task.role.is_of_flux() || (member.is_failed_start() && speaks_of_flux(member)))
}

fn may_spell_in(loader: &Loader, file: &Path, test: fn(&str) -> bool) -> bool {
    loader.may_spell_any(file, &gitops::DEPLOYER_WORDS)
        && loader.skim(file).is_ok_and(|bytes| test(&encoding_rs::UTF_8.decode(&bytes).0))
}

/// A source that we do not have, such as an OCI artifact, is often made from a folder of this repository.
fn may_deploy_directory(member: &Member, directory: &Path) -> bool {
    let path = member.task.declaration.as_ref().map_or("", |own| own.body().text_at(&["spec", "path"]));
    let path = paths::clean(&Path::new("/").join(path));
    path.strip_prefix("/").is_ok_and(|inside| directory.ends_with(inside))
}

/// Whether the kustomization, or each plain file that `counts`, is among the `used` files.
fn is_deployed(build: &Build, used: &FxHashSet<PathBuf>, counts: impl Fn(&Path) -> bool) -> bool {
    match &build.recipe {
        Recipe::Kustomization { directory, .. } => {
            KUSTOMIZATION_NAMES.iter().any(|name| used.contains(&directory.join(name)))
        }
        Recipe::Directory { files, .. } => files.iter().filter(|file| counts(file)).all(|file| used.contains(file)),
        _ => false,
    }
}

impl Discovery<'_> {
    fn follow_all(&mut self, following: FollowOptions<'_>) {
        if self.deployers.is_empty() {
            return;
        }
        let mut candidates: Vec<_> =
            self.builds.iter().enumerate().filter_map(|(at, build)| Some((at, build, directory_of(build)?))).collect();
        candidates.sort_by_cached_key(|(_, build, directory)| {
            let name = build.name();
            (!LIKELY_NAMES.iter().any(|likely| name.contains(likely)), directory.components().count())
        });
        // Those that a later one turns out to deploy are taken out again.
        let mut followed = Vec::<Option<Followed>>::new();
        let (mut users, mut starters) =
            (FxHashMap::<PathBuf, Vec<usize>>::default(), FxHashMap::<PathBuf, usize>::default());
        for (found_by, build, directory) in candidates {
            let keys = self.key_files(build);
            let others =
                keys.iter().filter_map(|file| users.get(file)).flatten().filter_map(|&at| followed[at].as_ref());
            let is_claimed =
                others.map(|other| &other.used).chain([&self.used_by_sites]).any(|used| self.is_claimed(build, used));
            if is_claimed || !self.may_start_cluster(build) {
                continue;
            }
            let Ok(build) = build.project.cluster_at(directory, &Composition::default(), following) else { continue };
            let used = build.cluster.inputs().used();
            for file in &used {
                if let Some(&at) = starters.get(file) {
                    followed[at].take_if(|other| self.is_claimed(&self.builds[other.found_by], &used));
                }
                users.entry(file.clone()).or_default().push(followed.len());
            }
            starters.extend(keys.into_iter().map(|file| (file, followed.len())));
            followed.push(Some(Followed { found_by, build, used }));
        }
        self.followed = followed.into_iter().flatten().collect();
        self.drop_unreached();
    }

    /// A cluster that claims the build uses one of these.
    fn key_files(&self, build: &Build) -> Vec<PathBuf> {
        match &build.recipe {
            Recipe::Kustomization { directory, .. } => KUSTOMIZATION_NAMES.map(|name| directory.join(name)).into(),
            Recipe::Directory { files, .. } => {
                files.iter().filter(|file| self.deployers.contains(file.as_path())).cloned().collect()
            }
            _ => vec![],
        }
    }

    fn is_claimed(&self, build: &Build, used: &FxHashSet<PathBuf>) -> bool {
        is_deployed(build, used, |file| self.deployers.contains(file))
    }

    /// Whether it holds something that deploys other builds, or might if it could be read.
    fn may_start_cluster(&self, build: &Build) -> bool {
        let may_deploy = |input: &Input| matches!(input, Input::File(file) if self.deployers.contains(&**file));
        build.trace().any(may_deploy) && {
            let Outcome { rendering, problems } = build.render();
            problems.iter().any(Diagnostic::is_error)
                || rendering.is_some_and(|built| built.resources.iter().any(|resource| Role::of(resource).is_some()))
        }
    }

    /// What lies in a directory that Flux deploys, and is not reached from there, has been switched off. It is
    /// no cluster of its own, and would lack the settings that its parent adds.
    fn drop_unreached(&mut self) {
        let clusters = self.followed.iter().map(|one| &one.build).chain(self.builds.iter().filter_map(Build::cluster));
        let mut deployed = FxHashMap::<PathBuf, Vec<PathBuf>>::default();
        for FollowedCluster { cluster, .. } in clusters {
            for member in
                cluster.members.iter().filter(|member| member.task.role == Role::Flux && member.rendering.is_some())
            {
                for path in member.path.iter() {
                    deployed.entry(path.clone()).or_default().push(cluster.start.clone());
                }
            }
        }
        self.followed.retain(|Followed { build: FollowedCluster { cluster, .. }, .. }| {
            let mut deployers = cluster.start.ancestors().filter_map(|above| deployed.get(above)).flatten();
            cluster.bootstrap_path().is_some() || deployers.all(|start| *start == cluster.start)
        });
    }
}
