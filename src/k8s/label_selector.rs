//! Kubernetes' selector syntax: `app=web,tier in (a, b),!legacy`.

use crate::yaml::{FieldPath, Node, Text};

#[derive(Clone, Debug, Default)]
pub struct Requirements(Vec<(Text, Test)>);

#[derive(Clone, Debug)]
enum Test {
    Present(bool),
    In(Vec<Text>),
    NotIn(Vec<Text>),
    Above(i64),
    Below(i64),
}

impl Requirements {
    /// `None` if `text` is not a selector.
    pub fn parse(text: &str) -> Option<Self> {
        if text.trim().is_empty() {
            return Some(Self::default());
        }
        let mut depth = 0;
        let terms = text.split(|c| {
            depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
            c == ',' && depth == 0
        });
        terms.map(|term| requirement(term.trim())).collect::<Option<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A key and the one value that it must have.
    pub fn required_pair(&self) -> Option<(&str, &str)> {
        self.0.iter().find_map(|(key, test)| match test {
            Test::In(values) if values.len() == 1 => Some((key.as_str(), values[0].as_str())),
            _ => None,
        })
    }

    /// Tests a map of labels or annotations.
    pub fn match_map(&self, map: Option<&Node>) -> bool {
        self.0.iter().all(|(key, test)| test.passes(map.and_then(|map| map.get(key)?.as_scalar())))
    }

    /// Reads each key as a field path in `body`, and an absent field as empty.
    pub fn match_fields(&self, body: &Node) -> bool {
        self.0.iter().all(|(key, test)| {
            let field = FieldPath::parse(key).and_then(|path| body.at(&path)).filter(|field| !field.is_null());
            let value = field.map(Node::text);
            test.passes(if matches!(test, Test::Present(_)) { value } else { value.or(Some("")) })
        })
    }
}

impl Test {
    fn passes(&self, value: Option<&str>) -> bool {
        let listed = |values: &[Text]| value.is_some_and(|value| values.iter().any(|known| known == value));
        let number = || value?.parse::<i64>().ok();
        match self {
            Self::Present(wanted) => value.is_some() == *wanted,
            Self::In(values) => listed(values),
            Self::NotIn(values) => !listed(values),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

fn word(text: &str) -> Option<Text> {
    let text = text.trim();
    (!text.contains(|c: char| c.is_whitespace() || "!=<>(),".contains(c))).then(|| text.into())
}

fn requirement(term: &str) -> Option<(Text, Test)> {
    let (negated, term) = term.strip_prefix('!').map_or((false, term), |rest| (true, rest.trim_start()));
    // A field path may hold `[name=https]`, whose `=` is no operator.
    let mut bracketed = false;
    let ends_key = |c: char| {
        bracketed = c == '[' || (bracketed && c != ']');
        !bracketed && (c.is_whitespace() || "!=<>()".contains(c))
    };
    let (key, rest) = term.split_at(term.find(ends_key).unwrap_or(term.len()));
    let rest = rest.trim_start();
    let set =
        |rest: &str| rest.trim().strip_prefix('(')?.strip_suffix(')')?.split(',').map(word).collect::<Option<_>>();
    let test = if rest.is_empty() {
        Test::Present(!negated)
    } else if negated {
        return None;
    } else if let Some(value) = rest.strip_prefix("!=") {
        Test::NotIn(vec![word(value)?])
    } else if let Some(value) = rest.strip_prefix("==").or(rest.strip_prefix('=')) {
        Test::In(vec![word(value)?])
    } else if let Some(values) = rest.strip_prefix("notin") {
        Test::NotIn(set(values)?)
    } else if let Some(values) = rest.strip_prefix("in") {
        Test::In(set(values)?)
    } else if let Some(bound) = rest.strip_prefix('>') {
        Test::Above(bound.trim().parse().ok()?)
    } else {
        Test::Below(rest.strip_prefix('<')?.trim().parse().ok()?)
    };
    FieldPath::parse(key).filter(|_| !key.is_empty()).map(|_| (key.into(), test))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse::embedded;

    #[test]
    fn selects_labels() {
        let labels = embedded("{app: web, tier: '3', empty: ''}").unwrap();
        let passing =
            ["", "app", "!db", "app = web", "app==web,tier in (2, 3)", "db!=x", "db notin (x)", "tier>2", "empty="];
        let failing = ["db", "!app", "app!=web", "app=web,tier<3", "db=", "app notin (web)"];
        for (selectors, expected) in [(&passing[..], true), (&failing[..], false)] {
            for selector in selectors {
                assert_eq!(Requirements::parse(selector).unwrap().match_map(Some(&labels)), expected, "{selector}");
            }
        }
    }

    #[test]
    fn refuses_what_is_not_a_selector() {
        for text in ["=web", "app=web,", "app: web", "app in web", "!app=web", "a=b=c", "tier>x", "a["] {
            assert!(Requirements::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn reads_an_absent_field_as_empty() {
        let body = embedded("spec: {ports: [{name: tcp, port: 1}]}").unwrap();
        let passes = |text| Requirements::parse(text).unwrap().match_fields(&body);
        assert!(passes("spec.type=,spec.type!=ExternalName,spec.ports[name=tcp].port=1"));
        assert!(!passes("spec.ports[name=udp].port=1"));
    }
}
