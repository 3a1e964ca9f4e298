//! Rules that many kinds share: labels, selectors, ports, percentages and addresses.

use crate::k8s::LabelSelector;
use crate::k8s::quantity::Quantity;
use crate::k8s::syntax::{
    self, ADDRESS, LABEL_VALUE, PATH_SEGMENT, PLAIN_ADDRESS, PLAIN_RANGE, PORT_NAME, QUALIFIED_NAME, RANGE,
};
use crate::server::field::Field;
use crate::yaml::Node;

pub const PORTS: std::ops::RangeInclusive<i64> = 1..=65535;
pub const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];
/// From this minor release on, addresses and ranges must be written in their plain form.
const PLAIN_ADDRESSES: u8 = 36;

pub fn labels(map: Field<'_>) {
    for (key, value) in map.entries() {
        value.has_key(key, &QUALIFIED_NAME).is(&LABEL_VALUE);
    }
}

pub fn label_selector(selector: Field<'_>) {
    if !selector.exists() {
        return;
    }
    labels(selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").items() {
        requirement(expression, &["In", "NotIn", "Exists", "DoesNotExist"]);
        expression.get("values").all_are(&LABEL_VALUE);
    }
}

/// A key, one of `operators`, and as many values as that takes.
pub fn requirement(expression: Field<'_>, operators: &[&str]) {
    expression.get("key").required().is(&QUALIFIED_NAME);
    operands(expression, operators);
}

pub fn operands(expression: Field<'_>, operators: &[&str]) {
    let (operator, values) = (expression.get("operator").required().one_of(operators), expression.get("values"));
    values.set_exactly_if(!matches!(operator.text(), "Exists" | "DoesNotExist"), operator);
    if matches!(operator.text(), "Gt" | "Lt") {
        values.at_most_items(1);
    }
}

pub fn selects_everything(selector: Field<'_>) -> bool {
    selector.get("matchLabels").count() + selector.get("matchExpressions").count() == 0
}

/// Refuses `labels` if the selector does not take them.
pub fn must_select(selector: Field<'_>, labels: Field<'_>) {
    let label = |key: &str| labels.node().and_then(|labels| labels.get(key)).map(Node::text).into();
    let fails =
        |expression: &Field<'_>| expression.node().is_some_and(|one| !LabelSelector::of_expression(one).matches(label));
    must_have_labels(selector.get("matchLabels"), labels);
    if let Some(expression) = selector.get("matchExpressions").items().find(fails) {
        expression.refuse_for(labels, "does not match the template's labels", "change one to fit the other");
    }
}

pub fn must_have_labels(wanted: Field<'_>, labels: Field<'_>) {
    for (key, value) in wanted.entries() {
        let own = labels.key(key);
        let written = labels.node().and_then(|labels| labels.get(key));
        if written.is_none_or(|written| written.text() != value.text()) {
            let fix = format!("give the template the label {key}: {}, or change the selector", value.shown());
            own.refuse_for(value, "does not match the selector", fix);
        }
    }
}

/// A number that must be there, where leaving it out makes it zero.
pub fn port(number: Field<'_>) {
    number.required().within(PORTS);
}

pub fn port_or_name(port: Field<'_>) {
    if port.number().is_some() {
        port.within(PORTS)
    } else {
        port.even_if_empty().is(&PORT_NAME)
    };
}

/// Gives the number, with or without its percent sign.
pub fn count_or_percentage(amount: Field<'_>) -> Option<i64> {
    let digits = amount
        .text()
        .strip_suffix('%')
        .filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()));
    let is_right = amount.number().map_or(digits.is_some(), |number| number >= 0);
    amount.even_if_empty().expect(is_right, "use a number of 0 or more without quotes, or a percentage such as 25%");
    amount.number().or_else(|| digits?.parse().ok())
}

/// The same, with no percentage above 100.
pub fn share(amount: Field<'_>) -> Option<i64> {
    let number = count_or_percentage(amount);
    amount.expect(amount.number().is_some() || number.is_none_or(|percent| percent <= 100), "use 100% or less");
    number
}

pub fn address(ip: Field<'_>) {
    ip.is(&ADDRESS).since(PLAIN_ADDRESSES).is(&PLAIN_ADDRESS);
}

/// An address that other machines can reach.
pub fn routable_address(ip: Field<'_>) {
    address(ip);
    let is_special = syntax::address(ip.text()).is_some_and(syntax::is_special);
    ip.expect(!is_special, "use an address that is not loopback, link-local or all zeros");
}

pub fn range(cidr: Field<'_>) {
    cidr.is(&RANGE)
        .expect(cidr.text().trim() == cidr.text(), "remove the spaces")
        .since(PLAIN_ADDRESSES)
        .is(&PLAIN_RANGE);
}

pub fn not_negative(amount: Field<'_>) {
    amount.expect(amount.quantity().is_none_or(|amount| amount >= Quantity(0)), "use 0 or more");
}

pub fn positive(amount: Field<'_>) {
    amount.expect(amount.quantity().is_none_or(|amount| amount > Quantity(0)), "use more than 0");
}

/// A name and a kind that may stand in a URL.
pub fn typed_reference(reference: Field<'_>) {
    for key in ["kind", "name"] {
        reference.get(key).required().is(&PATH_SEGMENT);
    }
}
