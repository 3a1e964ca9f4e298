//! What each type of connector refuses when dex opens it, beyond single keys.

use super::needs::{Report, one_of};
use crate::analysis::check::dex::Setting;

const NOT_OPENED: &str = "dex cannot open this connector, and does not start if it has no other";
/// dex takes each alone, or at the end of its URN.
const NAME_FORMATS: [&str; 9] = [
    "emailAddress",
    "encrypted",
    "entity",
    "kerberos",
    "persistent",
    "transient",
    "unspecified",
    "WindowsDomainQualifiedName",
    "X509SubjectName",
];

pub fn check(connector: &Setting<'_>, report: &mut Report<'_>) {
    let config = connector.get("config");
    let has = |key| config.get(key).is_set();
    let literal = |key| config.get(key).literal();
    let faults = match connector.get("type").text() {
        "github" => {
            one_of(&config, ["orgs", "org"], false, report);
            vec![
                ("hostName", literal("hostName").is_some_and(|host| host.contains('/')), "takes a host, and no URL"),
                ("rootCA", has("rootCA") && !has("hostName"), "needs a hostName"),
                (
                    "preferredEmailDomain",
                    literal("preferredEmailDomain").is_some_and(|domain| domain.ends_with('*')),
                    "cannot end with *",
                ),
            ]
        }
        "google" => {
            let has_admin = has("adminEmail") || config.get("domainToAdminEmail").count() > 0;
            vec![("serviceAccountFilePath", has("serviceAccountFilePath") && !has_admin, "needs domainToAdminEmail")]
        }
        "oidc" => vec![
            ("hostedDomains", has("hostedDomains"), "are only for the connector `google`"),
            ("issuer", literal("issuer").is_some_and(|url| !url.contains("://")), "is not a URL"),
        ],
        "saml" => {
            one_of(&config, ["ca", "caData"], !config.get("insecureSkipSignatureValidation").is_true(), report);
            let format = literal("nameIDPolicyFormat").and_then(|urn| urn.rsplit(':').next());
            vec![(
                "nameIDPolicyFormat",
                format.is_some_and(|name| !NAME_FORMATS.contains(&name)),
                "is no format of SAML",
            )]
        }
        _ => vec![],
    };
    for (key, _, problem) in faults.into_iter().filter(|(_, is_there, _)| *is_there) {
        report(&config.get(key), problem, NOT_OPENED);
    }
}
