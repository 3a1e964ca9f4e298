//! A route that its gateway does not take.

use super::{Context, Findings};
use crate::analysis::exposure::{Cause, Field, Refusal};
use crate::base::groups::first_few;

const MOST_NAMED: usize = 6;

pub fn check(context: &Context<'_>, findings: &mut Findings) {
    for Refusal { written, gateway, cause } in &context.entrances().routing().refusals {
        let (route, id) = (written.resource(), gateway.id());
        // One that names no namespace may be applied to the other's.
        let is_unplaced = route.id().namespace.is_empty() != id.namespace.is_empty();
        if is_unplaced || !context.cluster.is_only_copy(gateway) {
            continue;
        }
        let listed = |keys: &[&str]| {
            let values = Field::spec(gateway).reach(keys);
            first_few(values.iter().filter_map(Field::shown_text).map(str::to_owned), MOST_NAMED)
        };
        let is_of_istio = id.group == "networking.istio.io";
        let (part, hosts) =
            if is_of_istio { ("server", ["servers", "hosts"]) } else { ("listener", ["listeners", "hostname"]) };
        let its_hosts = || format!("its hosts are: {}", listed(&hosts));
        let (problem, hint) = match cause {
            Cause::NoSuchListener => (
                format!("{id} has no listener with this name and port"),
                format!("its listeners are: {}", listed(&["listeners", "name"])),
            ),
            Cause::Kind => (
                format!("no chosen listener of {id} takes a route of this kind"),
                "a listener takes the kinds of its protocol, or those under allowedRoutes.kinds".to_owned(),
            ),
            Cause::Namespace => (
                format!("no {part} of {id} takes this route from the namespace {}", route.id().stored_namespace()),
                if is_of_istio { its_hosts() } else { "allow it under the listener's allowedRoutes.namespaces".to_owned() },
            ),
            Cause::Hosts => (format!("no {part} of {id} has any of its hosts"), its_hosts()),
            Cause::OneHost => (
                format!("no {part} of its gateways has the host {}", written.shown_text().unwrap_or_default()),
                its_hosts(),
            ),
            Cause::Protocol => (
                format!("no server of {id} with its hosts has the protocol and port of any of its rules"),
                "`http` needs a server that reads HTTP, `tls` one that passes TLS through, and TLS with no mode does that"
                    .to_owned(),
            ),
            Cause::NotExported => (
                format!("exportTo hides it from the pods of {id}"),
                "add the namespace of those pods to exportTo".to_owned(),
            ),
            Cause::ListenerSet => (
                format!("{id} takes no listeners from the namespace {}", route.id().stored_namespace()),
                "allow it under the Gateway's allowedListeners".to_owned(),
            ),
        };
        findings.add_with(route, &written.path(), problem, |finding| {
            finding.related(gateway.span(), "the gateway is here").hint(hint)
        });
    }
}
