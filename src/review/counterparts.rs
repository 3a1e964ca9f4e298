//! Builds that only one side's search has found, though their files are on both sides.
//!
//! A directory that a cluster deploys is no build of its own. So it seems new when the cluster lets go of it or its
//! root breaks, and seems deleted when a cluster takes it over. Neither is a change to the directory.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::revision::{PairingKey, pairing_key};
use crate::project::Project;
use crate::project::build::Build;
use crate::project::clusters::FollowOptions;
use crate::project::search::Found;

/// Gives the `old` side a counterpart of each build that its clusters deployed, and that now stands alone.
/// It returns those builds.
pub fn add_released(
    old: &mut Found,
    new: &Found,
    then: &Project,
    following: FollowOptions<'_>,
) -> FxHashSet<PairingKey> {
    let positions: FxHashMap<_, _> = old.builds.iter().enumerate().map(|(at, own)| (pairing_key(own), at)).collect();
    let (deployed, mut additions) = (Deployed::in_builds(&old.builds), vec![]);
    for build in &new.builds {
        let known = positions.get(&pairing_key(build)).copied();
        if known.is_some_and(|at| !has_other_files(&old.builds[at], build)) {
            continue;
        }
        let released: Vec<_> = build.roots().into_iter().filter(|file| deployed.holds(file)).collect();
        if !released.is_empty() {
            additions.push((known, build, released));
        }
    }
    let keys = additions.iter().map(|(_, build, _)| pairing_key(build)).collect();
    for (known, build, released) in additions {
        match known {
            Some(at) => old.builds[at].add_files(released),
            None => {
                let mut counterpart = build.counterpart_in(then, &old.builds, following);
                if let Some(counterpart) = &mut counterpart {
                    counterpart.retain_files(|file| released.iter().any(|own| own == file));
                }
                old.builds.extend(counterpart);
            }
        }
    }
    keys
}

/// The builds of the `old` side that a cluster of the `new` one deploys, whole or in part. From one that is still
/// there, those plain files are taken out.
pub fn taken_over(old: &mut Found, new: &Found) -> FxHashSet<PairingKey> {
    let by_key: FxHashMap<_, _> = new.builds.iter().map(|build| (pairing_key(build), build)).collect();
    let (deployed, mut taken) = (Deployed::in_builds(&new.builds), FxHashSet::default());
    for build in old.builds.iter_mut().filter(|build| !build.is_found_site()) {
        let (key, is_deployed) = (pairing_key(build), |file: &PathBuf| deployed.holds(file));
        match by_key.get(&key) {
            Some(now) if !has_other_files(build, now) => continue,
            _ if !build.roots().iter().any(is_deployed) => continue,
            Some(_) => build.retain_files(|file| !deployed.holds(file)),
            None if build.plain_files().iter().all(is_deployed) => {}
            // Its other files are really gone.
            None => {
                build.retain_files(|file| !deployed.holds(file));
                continue;
            }
        }
        taken.insert(key);
    }
    taken
}

fn has_other_files(before: &Build, after: &Build) -> bool {
    before.plain_files() != after.plain_files()
}

/// The files that the clusters of one side use. Few changes raise the question, so they are gathered only then.
struct Deployed<'a> {
    builds: &'a [Build],
    files: OnceCell<FxHashSet<PathBuf>>,
}

impl<'a> Deployed<'a> {
    fn in_builds(builds: &'a [Build]) -> Self {
        Self { builds, files: OnceCell::new() }
    }

    fn holds(&self, file: &Path) -> bool {
        let clusters = self.builds.iter().filter_map(Build::cluster);
        self.files.get_or_init(|| clusters.flat_map(|own| own.cluster.inputs().used()).collect()).contains(file)
    }
}
