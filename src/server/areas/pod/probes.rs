//! A container's probes and lifecycle hooks.

use super::common;
use crate::k8s::syntax::Syntax;
use crate::server::field::Field;

const HEADER_NAME: Syntax = Syntax {
    accepts: |text| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'),
    description: "letters, digits and dashes",
};
const DEFAULT_GRACE_SECONDS: i64 = 30;

pub fn check(container: Field<'_>, pod: Field<'_>) {
    for key in ["livenessProbe", "readinessProbe", "startupProbe"] {
        container.get(key).then(|field| probe(field, key == "readinessProbe"));
    }
    for key in ["lifecycle.postStart", "lifecycle.preStop"] {
        container.get(key).then(|hook| {
            action(hook.exactly_one_of(&["exec", "httpGet", "tcpSocket", "sleep"]));
            hook.get("sleep").then(|action| sleep(action, pod));
        });
    }
}

fn probe(probe: Field<'_>, is_readiness: bool) {
    action(probe.exactly_one_of(&["exec", "httpGet", "tcpSocket", "grpc"]));
    probe.get("grpc").then(|grpc| common::port(grpc.get("port")));
    probe.not_negative(&[
        "initialDelaySeconds",
        "timeoutSeconds",
        "periodSeconds",
        "successThreshold",
        "failureThreshold",
    ]);
    let (grace, threshold) =
        (probe.get("terminationGracePeriodSeconds").at_least(1), probe.get("successThreshold").unless_zero());
    if is_readiness {
        grace.forbidden("in a readiness probe");
    } else {
        threshold.expect(threshold.number() == Some(1), "use 1; only a readiness probe may need more");
    }
}

fn action(handler: Field<'_>) {
    handler.get("exec").then(|exec| _ = exec.requires(&["command"]));
    handler.get("tcpSocket").then(|socket| common::port_or_name(socket.get("port").required()));
    handler.get("httpGet").then(|request| {
        common::port_or_name(request.get("port").required());
        request.get("scheme").one_of(&["HTTP", "HTTPS"]);
        request.get("httpHeaders").each(|header| _ = header.get("name").required().is(&HEADER_NAME));
    });
}

fn sleep(action: Field<'_>, pod: Field<'_>) {
    let (seconds, may_be_zero) = (action.get("seconds"), !pod.releases().are_all_before(33));
    if !may_be_zero {
        seconds.required();
    }
    let grace = pod.get("terminationGracePeriodSeconds").number().unwrap_or(DEFAULT_GRACE_SECONDS);
    seconds.within(i64::from(!may_be_zero)..=grace);
}
