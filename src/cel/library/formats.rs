//! Named forms of text, as in `format.dns1123Label().validate(self)`.

use cel_runtime::common::types::{CelOptional, CelString};
use cel_runtime::common::value::CowVal;
use cel_runtime::{Env, add_member_overload, add_overload};

use super::{Declared, list_of, opaque};
use crate::k8s::api::Releases;
use crate::k8s::formats;
use crate::k8s::syntax::{DNS_LABEL, LABEL_VALUE, QUALIFIED_NAME, SERVICE_NAME, SUBDOMAIN};

/// One of [`NAMES`].
#[derive(Clone, Debug, PartialEq)]
struct Format(&'static str);

opaque!(Format, "kubernetes.NamedFormat");

const NAMES: [&str; 13] = [
    "byte",
    "date",
    "datetime",
    "dns1035Label",
    "dns1035LabelPrefix",
    "dns1123Label",
    "dns1123LabelPrefix",
    "dns1123Subdomain",
    "dns1123SubdomainPrefix",
    "labelValue",
    "qualifiedName",
    "uri",
    "uuid",
];

pub fn declare(environment: &mut Env) -> Declared {
    for name in NAMES {
        let function = format!("format.{name}");
        environment.add_overload_with(&function, &function, vec![], move |_| Ok(CowVal::owned(Format(name))))?;
    }
    add_overload!(environment, fn named: (CelString) -> CelOptional, name = "format.named")?;
    add_member_overload!(environment, fn validate: (Format, CelString) -> CelOptional)
}

fn named(wanted: &CelString<'_>) -> CelOptional<'static> {
    let found = NAMES.into_iter().find(|name| *name == wanted.inner());
    found.map_or(CelOptional::none(), |name| CelOptional::of(Box::new(Format(name))))
}

/// Nothing if the text has the form, and else a list of complaints.
fn validate(format: &Format, text: &CelString<'_>) -> CelOptional<'static> {
    if accepts(format.0, text.inner()) {
        return CelOptional::none();
    }
    CelOptional::of(Box::new(list_of([format!("it does not have the format {}", format.0).as_str()])))
}

fn accepts(name: &str, text: &str) -> bool {
    let syntax = match name.strip_suffix("Prefix").unwrap_or(name) {
        "dns1035Label" => SERVICE_NAME,
        "dns1123Label" => DNS_LABEL,
        "dns1123Subdomain" => SUBDOMAIN,
        "labelValue" => LABEL_VALUE,
        "qualifiedName" => QUALIFIED_NAME,
        of_schemas => return formats::accepts(of_schemas, text, Releases::ALL),
    };
    if name.ends_with("Prefix") { syntax.accepts_as_prefix(text) } else { (syntax.accepts)(text) }
}
