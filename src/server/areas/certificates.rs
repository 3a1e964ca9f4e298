//! Requests for certificates, and bundles of them. What their PEM blocks hold is not judged.

use crate::k8s::syntax::{self, DNS_LABEL, Syntax};
use crate::server::field::Field;

const USAGES: [&str; 23] = [
    "signing",
    "digital signature",
    "content commitment",
    "key encipherment",
    "key agreement",
    "data encipherment",
    "cert sign",
    "crl sign",
    "encipher only",
    "decipher only",
    "any",
    "server auth",
    "client auth",
    "code signing",
    "email protection",
    "s/mime",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "timestamping",
    "ocsp signing",
    "microsoft sgc",
    "netscape sgc",
];

const SIGNER: Syntax = Syntax {
    accepts: |text| {
        let is_right = |(domain, name): (&str, &str)| {
            domain.contains('.')
                && domain.split('.').all(DNS_LABEL.accepts)
                && name.split('.').all(syntax::is_subdomain)
        };
        text.split_once('/').is_some_and(is_right) && text != "kubernetes.io/legacy-unknown"
    },
    description: "a domain and a name, such as example.com/signer",
};

pub fn request(spec: Field<'_>) {
    let request = spec.get("request").required();
    let pem = String::from_utf8(syntax::base64(request.text()).unwrap_or_default()).unwrap_or_default();
    if !pem.contains("-----BEGIN CERTIFICATE REQUEST-----") {
        request.refuse(
            "holds no certificate request",
            "give the base64 of a PEM file that starts with BEGIN CERTIFICATE REQUEST",
        );
    }
    spec.get("signerName").required().is(&SIGNER);
    spec.get("expirationSeconds").at_least(600);
    spec.get("usages").required().unique_by("").each(|usage| _ = usage.one_of(&USAGES));
}

pub fn bundle(spec: Field<'_>) {
    spec.get("signerName").is(&SIGNER);
    let bundle = spec.get("trustBundle").required();
    if !bundle.text().contains("-----BEGIN CERTIFICATE-----") {
        bundle.refuse("holds no certificate", "give one or more PEM blocks that start with BEGIN CERTIFICATE");
    }
}
