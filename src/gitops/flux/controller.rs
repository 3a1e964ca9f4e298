//! How the cluster's own kustomize-controller is set up, where git pins that.

use crate::gitops::index::FLUX_INSTALLATION;
use crate::gitops::work::Work;
use crate::k8s::flux::Installation;

const GATE: &str = "StrictPostBuildSubstitutions=";
/// The releases in which the gate came to be on by default.
const STRICT_CONTROLLER: (u64, u64) = (1, 9);
const STRICT_FLUX: (u64, u64) = (2, 9);

/// Whether it puts in empty text for a variable that nothing defines. Unless git says so, it is taken to refuse that.
pub fn is_lenient(work: &mut Work<'_>) -> bool {
    let found = work.find_all(FLUX_INSTALLATION, "");
    let verdict = |installation: Installation<'_>| {
        let sets = |value| installation.settings.any(&|node| node.text().contains(&format!("{GATE}{value}")));
        let strict_from = if installation.is_of_controller { STRICT_CONTROLLER } else { STRICT_FLUX };
        sets("false") || (!sets("true") && newest_release(installation.version).is_some_and(|own| own < strict_from))
    };
    found.iter().filter_map(|resource| Installation::of(resource.id(), resource.body())).any(verdict)
}

/// The major and minor number of a version, or of the newest one in a range such as `2.8.x`. `None` if that is open.
fn newest_release(version: &str) -> Option<(u64, u64)> {
    let mut numbers = version.trim_start_matches(['v', '~', '=', ' ']).split(['.', '-', '@']);
    let (major, minor) = (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
    (!version.contains("||")).then_some((major, minor))
}

#[cfg(test)]
mod tests {
    use super::newest_release;

    #[test]
    fn only_a_closed_range_pins_a_release() {
        for version in ["v2.8.5", "2.8.x", "~2.8", "2.8.0-rc.1", "v2.8.1@sha256:0"] {
            assert_eq!(newest_release(version), Some((2, 8)), "{version}");
        }
        for version in ["2.x", ">=2.8.0", "^2.8", "latest", "", "2.8.x || 2.9.x", "${VERSION}"] {
            assert_eq!(newest_release(version), None, "{version}");
        }
    }
}
