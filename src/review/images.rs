//! `render images`: the container images of many builds, or those that a change brings to one.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::identity::Occurrence;
use super::revision::Sides;
use super::{Progress, check, listing};
use crate::analysis::unseen::{SpotKind, Unseen};
use crate::base::finding::Finding;
use crate::base::secrets::conceal_fields;
use crate::k8s::images;
use crate::project::Project;
use crate::project::build::Build;
use crate::project::subject::Subject;
use crate::resource::Resource;

/// One image.
#[derive(Clone, Debug, serde::Serialize)]
pub struct ListedImage {
    /// As it is written.
    pub image: String,
    /// The names of the builds that use it.
    pub builds: Vec<String>,
    /// The file that wrote it, in the first of those.
    pub file: Option<String>,
    /// The line there, from 1.
    pub line: Option<usize>,
}

/// The outcome of a search for images.
#[derive(Default)]
pub struct ImageList {
    /// Sorted, and each once.
    pub images: Vec<ListedImage>,
    /// Why the list may be incomplete.
    pub findings: Vec<Finding>,
    /// What was not looked at.
    pub unseen: Unseen,
}

conceal_fields!(ListedImage { image, builds; file, line });
conceal_fields!(ImageList { images, findings, unseen; });

/// The destination in a cluster, and the image.
type Use = (String, String);

pub fn all(project: &Project, subjects: &[Subject], progress: &Progress<'_>) -> ImageList {
    let found = check::find(project, subjects, None, progress);
    let mut list = ImageList::joined(progress.each(&found.builds, |build| ImageList::of(build, &FxHashSet::default())));
    list.unseen.add_excluded(&found.excluded);
    project.shown(list)
}

/// An image is new if its cluster, or its build outside one, did not use it. So one that goes from staging to
/// production counts.
pub fn since(sides: &Sides, progress: &Progress<'_>) -> ImageList {
    let pairs = sides.pairs();
    let lists = progress.each(&pairs, |(old, new)| {
        let before = old.and_then(|old| old.render().rendering).unwrap_or_default();
        let known = before.resources.iter().flat_map(|resource| uses(resource)).collect();
        new.map(|new| ImageList::of(new, &known)).unwrap_or_default()
    });
    let mut list = ImageList::joined(lists);
    list.findings.extend(sides.unread(&pairs, false));
    sides.now.shown(list)
}

fn uses(resource: &Resource) -> impl Iterator<Item = Use> {
    let named = images::of_resource(resource.id(), resource.body());
    named.into_iter().map(|image| (resource.destination().to_owned(), image.reference))
}

impl ImageList {
    fn of(build: &Build, known: &FxHashSet<Use>) -> Self {
        let outcome = build.render();
        let mut list = Self { unseen: listing::unseen(build, &outcome), ..Self::default() };
        let is_wanted = |name: Option<&String>| name.is_none_or(|name| build.is_in_focus(name));
        let faults = outcome.problems.iter().filter(|problem| problem.is_error() && is_wanted(problem.build.as_ref()));
        list.findings.extend(faults.map(|fault| build.finding(fault)));
        for resource in outcome.rendering.iter().flat_map(|rendering| &rendering.resources) {
            if is_wanted(resource.deployed.owner.as_ref().map(|owner| &owner.build)) {
                list.add(resource, build, known);
            }
        }
        list
    }

    fn add(&mut self, resource: &Resource, build: &Build, known: &FxHashSet<Use>) {
        let mut leave_out = |why| self.unseen.add_spot(SpotKind::Images, resource.id().in_full(), why);
        if images::may_have_more(resource.id(), resource.body()) {
            leave_out("of a kind that we do not know, only the lists of containers are read");
        }
        for image in images::of_resource(resource.id(), resource.body()) {
            if image.is_secret || !images::can_be_pulled(&image.reference) {
                leave_out("a name holds a variable, a template or a secret");
            } else if !known.contains(&(resource.destination().to_owned(), image.reference.clone())) {
                let name = resource
                    .deployed
                    .owner
                    .as_ref()
                    .map_or_else(|| listing::name_of(build), |owner| owner.build.clone());
                let place = build.project.loader().sources().locate(image.written.span);
                let (file, line) = place.map(|place| (place.file, place.line)).unzip();
                self.images.push(ListedImage { image: image.reference, builds: vec![name], file, line });
            }
        }
    }

    fn joined(lists: Vec<Self>) -> Self {
        let (mut all, mut by_name) = (Self::default(), BTreeMap::<_, ListedImage>::new());
        let (mut users, mut faults) = (FxHashSet::default(), FxHashSet::default());
        for Self { images, findings, unseen } in lists {
            for listed in images.into_iter().filter(|one| users.insert((one.image.clone(), one.builds.clone()))) {
                match by_name.get_mut(&listed.image) {
                    Some(known) => known.builds.extend(listed.builds),
                    None => _ = by_name.insert(listed.image.clone(), listed),
                }
            }
            all.findings.extend(findings.into_iter().filter(|finding| faults.insert(Occurrence::of(finding))));
            all.unseen.add(unseen);
        }
        Self { images: by_name.into_values().collect(), ..all }
    }
}
