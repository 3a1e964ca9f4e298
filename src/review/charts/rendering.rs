//! Follows both sides of each cluster again, until every release that the change can matter to is rendered.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::affected;
use crate::gitops::{Member, MemberCache, WantedCharts};
use crate::project::build::Build;
use crate::project::search::Found;
use crate::review::revision::pairing_key;

/// `is_same_on_old_side` says which of the new side's members the old one may take over.
pub fn render_affected(
    [old, new]: [&mut Found; 2],
    has_same_settings: bool,
    is_same_on_old_side: &dyn Fn(&Member) -> bool,
) {
    let mut pairs = FxHashMap::<_, [Option<&mut Build>; 2]>::default();
    for (side, found) in [old, new].into_iter().enumerate() {
        for build in found.builds.iter_mut().filter(|build| build.cluster().is_some()) {
            let key = pairing_key(build);
            pairs.entry(key).or_default()[side] = Some(build);
        }
    }
    for mut sides in pairs.into_values() {
        let mut wanted = WantedCharts::default();
        while add_affected(&mut wanted, &sides, has_same_settings) {
            let [old, new] = &mut sides;
            if let Some(new) = new {
                render(new, &wanted, &[]);
            }
            let made = new.iter().filter_map(|new| new.cluster()).flat_map(|own| &own.cluster.members);
            let shared: Vec<_> =
                made.filter(|member| has_same_settings && is_same_on_old_side(member)).cloned().collect();
            if let Some(old) = old {
                render(old, &wanted, &shared);
            }
        }
    }
}

/// True if there were more.
fn add_affected(wanted: &mut WantedCharts, sides: &[Option<&mut Build>; 2], has_same_settings: bool) -> bool {
    let clusters = sides.each_ref().map(|side| side.as_ref().and_then(|build| build.cluster()).map(|own| &own.cluster));
    let put_off = || clusters.into_iter().flatten().flat_map(affected::put_off);
    let known = wanted.len();
    match clusters {
        _ if put_off().next().is_none() => {}
        [Some(old), Some(new)] if has_same_settings => wanted.extend(affected::between(old, new)),
        _ => wanted.extend(put_off().map(|chart| chart.name.clone())),
    }
    wanted.len() > known
}

/// Only members with one of the `wanted` are made anew. `others` go before the cluster's own.
pub fn render(build: &mut Build, wanted: &WantedCharts, others: &[Arc<Member>]) {
    let Some(own) = build.cluster() else { return };
    let mut reusable = MemberCache::default();
    for member in others.iter().chain(&own.cluster.members).filter(|member| !member.has_put_off(wanted)) {
        reusable.remember(own.composition.site_name().unwrap_or_default(), member);
    }
    build.follow_again(wanted, &reusable);
}
