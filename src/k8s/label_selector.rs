//! Selectors over labels, written as text (`app=web,tier in (a, b),!legacy`) or as an object with `matchLabels`
//! and `matchExpressions`. Both become one list of tests.

use crate::yaml::{FieldPath, Node, Step, Text};

/// Keys, each with a test that its value must pass. One with no keys selects everything.
#[derive(Clone, Debug, Default)]
pub struct LabelSelector(Vec<(Text, Test)>);

/// What is known of one label of the thing that is tested.
#[derive(Clone, Copy)]
pub enum Label<'a> {
    Set(&'a str),
    Absent,
    /// Git does not say, so any test may pass.
    Unknown,
}

impl<'a> From<Option<&'a str>> for Label<'a> {
    fn from(value: Option<&'a str>) -> Self {
        value.map_or(Self::Absent, Self::Set)
    }
}

#[derive(Clone, Debug)]
enum Test {
    Present(bool),
    In(Vec<Text>),
    NotIn(Vec<Text>),
    Above(i64),
    Below(i64),
}

impl LabelSelector {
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

    /// Reads an object with `matchLabels` and `matchExpressions`.
    pub fn of(selector: &Node) -> Self {
        let pairs = selector.entries_at(&["matchLabels"]).iter();
        let pairs = pairs.map(|(key, value)| (key.clone(), Test::In(vec![value.text().into()])));
        let expressions = selector.items_at(&["matchExpressions"]).iter().flat_map(|one| Self::of_expression(one).0);
        Self(pairs.chain(expressions).collect())
    }

    /// Reads one item of `matchExpressions`. An unknown operator is a fault of its own, and tests nothing here.
    pub fn of_expression(expression: &Node) -> Self {
        let values = || expression.items_at(&["values"]).iter().map(|value| value.text().into()).collect();
        let test = match expression.text_at(&["operator"]) {
            "In" => Test::In(values()),
            "NotIn" => Test::NotIn(values()),
            "Exists" => Test::Present(true),
            "DoesNotExist" => Test::Present(false),
            _ => return Self::default(),
        };
        Self(vec![(expression.text_at(&["key"]).into(), test)])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each key that must have one certain value, with that.
    pub fn required_pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(key, test)| match test {
            Test::In(values) if values.len() == 1 => Some((key.as_str(), values[0].as_str())),
            _ => None,
        })
    }

    /// Whether it selects, or may select, the thing whose labels `label` gives.
    pub fn matches<'a>(&self, label: impl Fn(&str) -> Label<'a>) -> bool {
        self.0.iter().all(|(key, test)| match label(key) {
            Label::Set(value) => test.passes(Some(value)),
            Label::Absent => test.passes(None),
            Label::Unknown => true,
        })
    }

    /// Tests a map of labels or annotations.
    pub fn match_map(&self, map: Option<&Node>) -> bool {
        self.matches(|key| map.and_then(|map| map.get(key)?.as_scalar()).into())
    }

    /// Reads each key as a field path in `body`, and an absent field as empty. Where a path leads
    /// through a list, `=` needs one item that has the value, and `!=` that none has it.
    pub fn match_fields(&self, body: &Node) -> bool {
        self.0.iter().all(|(key, test)| {
            let mut fields = vec![];
            collect_fields(Some(body), &FieldPath::parse(key).unwrap_or_default(), &mut fields);
            let mut values: Vec<_> = match test {
                Test::Present(_) => fields.iter().map(|field| field.map(Node::text)).collect(),
                _ => fields.iter().flat_map(|field| field.map_or(vec![""], texts_of)).map(Some).collect(),
            };
            if values.is_empty() {
                values.push(Some(""));
            }
            let passes = |value: &Option<&str>| test.passes(*value);
            let is_negative = matches!(test, Test::Present(false) | Test::NotIn(_));
            if is_negative { values.iter().all(passes) } else { values.iter().any(passes) }
        })
    }
}

/// What `path` leads to by each way, with `None` for a way that ends early.
fn collect_fields<'a>(node: Option<&'a Node>, path: &[Step], found: &mut Vec<Option<&'a Node>>) {
    let node = node.filter(|node| !node.is_null());
    let Some((node, (step, rest))) = node.zip(path.split_first()) else { return found.push(node) };
    let Some(items) = node.as_list() else { return collect_fields(node.child(step), rest, found) };
    let (chosen, rest): (Vec<_>, _) = match step {
        Step::Index(index) => (items.get(*index).into_iter().collect(), rest),
        Step::Where(_) => (items.iter().filter(|item| step.selects(item)).collect(), rest),
        Step::Key(key) => match key.parse::<usize>() {
            Ok(index) => (items.get(index).into_iter().collect(), rest),
            Err(_) => (items.iter().collect(), if key == "*" { rest } else { path }),
        },
    };
    if chosen.is_empty() {
        found.push(None);
    }
    for item in chosen {
        collect_fields(Some(item), rest, found);
    }
}

fn texts_of(field: &Node) -> Vec<&str> {
    field.as_list().unwrap_or(std::slice::from_ref(field)).iter().map(Node::text).collect()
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
    let is_a_path = !key.is_empty() && FieldPath::parse(key).is_some();
    is_a_path.then(|| (key.into(), test))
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
                assert_eq!(LabelSelector::parse(selector).unwrap().match_map(Some(&labels)), expected, "{selector}");
            }
        }
    }

    #[test]
    fn an_object_selects_as_its_text_does() {
        let object = "{matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [a, b]}, \
            {key: zone, operator: NotIn, values: [c]}, {key: team, operator: Exists}, {key: old, operator: DoesNotExist}]}";
        let selectors = [
            LabelSelector::of(&embedded(object).unwrap()),
            LabelSelector::parse("app=web,tier in (a,b),zone!=c,team,!old").unwrap(),
        ];
        for (labels, expected) in [
            ("{app: web, tier: b, team: x}", true),
            ("{app: db, tier: b, team: x}", false),
            ("{app: web, tier: c, team: x}", false),
            ("{app: web, tier: b, team: x, zone: c}", false),
            ("{app: web, tier: b}", false),
            ("{app: web, tier: b, team: x, old: x}", false),
        ] {
            let verdicts = selectors.each_ref().map(|selector| selector.match_map(embedded(labels).as_ref()));
            assert_eq!(verdicts, [expected; 2], "{labels}");
        }
        assert!(selectors[0].matches(|_| Label::Unknown));
    }

    #[test]
    fn refuses_what_is_not_a_selector() {
        for text in ["=web", "app=web,", "app: web", "app in web", "!app=web", "a=b=c", "tier>x", "a["] {
            assert!(LabelSelector::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn over_a_list_one_item_must_match_and_none_may_be_excluded() {
        let body = embedded("{ports: [{port: 80}, {port: 81, pin: 1}], ips: [a, b], none: []}").unwrap();
        let passes = |text: &&str| LabelSelector::parse(text).unwrap().match_fields(&body);
        let passing =
            ["ports.*.port=81", "ports.port=80", "ports.1.port=81", "ports[*].port!=82", "ips=b", "ports.pin", "none="];
        let failing = ["ports.*.port!=80", "ports.port!=81", "ports.0.port=81", "ips!=a", "!ports.*.pin", "none.*.a"];
        assert_eq!(passing.into_iter().find(|text| !passes(text)), None);
        assert_eq!(failing.into_iter().find(passes), None);
    }

    #[test]
    fn reads_an_absent_field_as_empty() {
        let body = embedded("spec: {ports: [{name: tcp, port: 1}]}").unwrap();
        let passes = |text| LabelSelector::parse(text).unwrap().match_fields(&body);
        assert!(passes("spec.type=,spec.type!=ExternalName,spec.ports[name=tcp].port=1"));
        assert!(!passes("spec.ports[name=udp].port=1"));
    }
}
