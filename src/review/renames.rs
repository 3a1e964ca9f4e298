//! Tells which of the builds that are gone have only got another name, by the resources that they make.

use std::cmp::Reverse;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::project::build::{Build, Outcome};
use crate::yaml::Node;

/// What each resource is, with its body. A build that fails is known by its errors.
type Contents = FxHashMap<String, Option<Node>>;

fn contents(build: &Build) -> Contents {
    let Outcome { rendering, problems } = build.render();
    let resources = rendering.iter().flat_map(|rendering| &rendering.resources);
    let resources = resources.map(|resource| (resource.id().in_full(), Some(resource.body().clone())));
    resources.chain(problems.iter().map(|problem| (problem.message.clone(), None))).collect()
}

/// How alike two builds are. Overlays of one base make the same resources, so their bodies and names decide.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_same_last_name: bool,
    equal: usize,
    shared: usize,
}

/// Each pair of one of the `gone` builds and one of the `come` ones that have at least half of the smaller's
/// resources in common. No build is in two.
pub fn among<'a>(gone: &[&'a Build], come: &[&'a Build]) -> Vec<(&'a Build, &'a Build)> {
    if gone.is_empty() || come.is_empty() {
        return vec![];
    }
    let [before, after] = [gone, come].map(|builds| builds.iter().map(|build| contents(build)).collect::<Vec<_>>());
    let mut holders = FxHashMap::<_, Vec<_>>::default();
    for (new, contents) in after.iter().enumerate() {
        for (name, body) in contents {
            holders.entry(name).or_default().push((new, body));
        }
    }
    let mut candidates = vec![];
    for (old, contents) in before.iter().enumerate() {
        let mut likenesses = FxHashMap::<_, Likeness>::default();
        for (name, body) in contents {
            for &(new, other) in holders.get(name).into_iter().flatten() {
                let likeness = likenesses.entry(new).or_default();
                likeness.shared += 1;
                likeness.equal += usize::from(body == other);
            }
        }
        for (new, likeness) in likenesses {
            let is_of_same_sort = gone[old].cluster().is_some() == come[new].cluster().is_some();
            if is_of_same_sort && likeness.shared * 2 >= contents.len().min(after[new].len()) {
                let has_same_last_name =
                    Path::new(&gone[old].name()).file_name() == Path::new(&come[new].name()).file_name();
                candidates.push((Reverse(Likeness { has_same_last_name, ..likeness }), old, new));
            }
        }
    }
    candidates.sort_unstable();
    let (mut taken_old, mut taken_new, mut pairs) = (FxHashSet::default(), FxHashSet::default(), vec![]);
    for (_, old, new) in candidates {
        if !taken_old.contains(&old) && taken_new.insert(new) {
            taken_old.insert(old);
            pairs.push((gone[old], come[new]));
        }
    }
    pairs
}
