//! Expressions with their answers. `tests/outside/expressions.rs` asks a real server about the true ones.

use super::failure::{TOO_COSTLY, UNSUPPORTED};
use super::{Budget, Evaluator, Failure, Program, Unparsed, Value};
use crate::yaml::FieldPath;

const WITHHELD: Failure = Failure::Unknown("it is withheld");

fn run(text: &str) -> Result<Value, Failure> {
    let evaluator = Evaluator::default();
    let items =
        [("other", 0), ("size", 2)].map(|(key, number)| Value::map(vec![(key.to_owned(), Value::integer(number))]));
    let partly = Value::map(vec![("b".to_owned(), Value::failed(WITHHELD)), ("a".to_owned(), Value::integer(1))]);
    let bindings = [
        ("items", &Value::list(items.into())),
        ("name", &Value::string("web")),
        ("nothing", &Value::null()),
        ("partly", &partly),
        ("withheld", &Value::failed(WITHHELD)),
    ];
    evaluator.run(&Program::of(text).unwrap(), &bindings, &mut Budget::for_policies()).result
}

#[test]
fn the_libraries_give_what_the_server_does() {
    for line in include_str!("true_expressions.txt").lines() {
        assert_eq!(run(line).map(|value| value.as_boolean()), Ok(Some(true)), "{line}");
    }
}

/// Not among those above, as the server cannot bound their cost in a CRD.
#[test]
fn lists_of_strings_are_joined_and_compared() {
    assert_eq!(run("['a', 'b'].join('-') == 'a-b' && ['a', 'c', 'b'].max() == 'c'").unwrap().as_boolean(), Some(true));
}

#[test]
fn a_missing_field_fails_unless_something_else_settles_the_answer() {
    assert_eq!(run("items.exists(item, item.size == 2)").unwrap().as_boolean(), Some(true));
    assert_eq!(run("items[0].?size.orValue(1) == 1").unwrap().as_boolean(), Some(true));
    assert_eq!(run("items.exists(item, item.size == 3)").err(), Some(Failure::MissingField("size".to_owned())));
    assert_eq!(run("name.noSuchFunction()").err(), Some(UNSUPPORTED));
}

#[test]
fn a_result_of_any_type_can_be_bound_for_the_next_expression() {
    let (evaluator, first) =
        (Evaluator::default(), run("{name: [items.size(), duration('1m'), optional.of('a')]}").unwrap());
    let next = Program::of("first.web == [2, duration('60s'), optional.of('a')]").unwrap();
    assert_eq!(
        evaluator.run(&next, &[("first", &first)], &mut Budget::for_policies()).result.unwrap().as_boolean(),
        Some(true)
    );
}

#[test]
fn names_in_text_comments_and_loops_are_no_variables() {
    let text = "'variables.a' == variables.b // oldSelf\n && list.all(at, variables, variables.c == at)";
    let program = Program::of(text).unwrap();
    assert_eq!(["list", "variables", "oldSelf", "at"].map(|name| program.reads(name)), [true, true, false, false]);
    assert_eq!(program.fields_of("variables"), ["b"]);
}

fn truth(text: &str) -> Result<bool, Failure> {
    run(text).map(|value| value.as_boolean().unwrap())
}

#[test]
fn an_unknown_value_decides_nothing() {
    for text in ["partly.b == 1 || partly.a == 1", "!(withheld.x() && partly.a == 2)", "'b' in partly"] {
        assert_eq!(truth(text), Ok(true), "{text}");
    }
    for text in [
        "partly.b != 1",
        "has(partly.b)",
        "partly.?b.orValue(1) == 1",
        "partly.all(key, value, value == 1)",
        "withheld.x() || partly.absent",
        "partly != {'a': 1, 'b': 2}",
        "{'a': 1, 'b': 'text'} != partly",
        "[partly] != [{'a': 1, 'b': 2}]",
    ] {
        assert_eq!(truth(text), Err(WITHHELD), "{text}");
    }
}

#[test]
fn our_maps_and_nulls_act_as_those_of_the_server() {
    for text in [
        "items[0] == {'other': 0} && {'other': 0} == items[0] && items[0] != items[1] && type(items[0]) == map",
        "items[0].size() == 1 && items[0].transformMap(key, value, value + 1) == {'other': 1}",
        "partly.map(key, key) == ['b', 'a'] && '%s'.format([items[0]]).contains('other')",
        "items[0].orValue(1).other == 0",
        "nothing == null && null == nothing && !has(nothing.a) && nothing.?a.b.orValue(true)",
    ] {
        assert_eq!(truth(text), Ok(true), "{text}");
    }
    assert_eq!(truth("nothing.a == 1"), Err(Failure::MissingField("a".to_owned())));
}

#[test]
fn an_error_that_the_server_has_too_is_told_from_a_gap_of_ours() {
    for text in ["1 / 0 == 1", "[1][2] == 1", "int(name) > 0", "quantity(name) == 1", "size(nothing) > 0", "name < 1"] {
        assert!(matches!(truth(text), Err(Failure::Error(_))), "{text}");
    }
    assert_eq!(truth("timestamp('2026-01-01T00:00:00Z').getHours('CET') == 1"), Err(UNSUPPORTED));
}

#[test]
fn the_last_read_is_in_the_item_that_ends_the_loop() {
    let item =
        |place: &str, size| Value::map_at(FieldPath::parse(place), vec![("size".to_owned(), Value::integer(size))]);
    let items = Value::list(vec![item("[0]", 1), item("[1]", 5), item("[2]", 1)]);
    let program = Program::of("items.all(item, item.size < 2)").unwrap();
    let outcome = Evaluator::default().run(&program, &[("items", &items)], &mut Budget::for_policies());
    assert_eq!(outcome.last_reads().next_back(), FieldPath::parse("[1].size"));
}

#[test]
fn a_loop_is_charged_for_the_field_that_it_runs_over() {
    let numbers = |count| Value::list((0..count).map(Value::integer).collect());
    let object = Value::map(vec![("few".to_owned(), numbers(3)), ("many".to_owned(), numbers(1000))]);
    let failure = |range: &str| {
        let program = Program::of(&format!("{range}.all(a, {range}.all(b, {range}.all(c, true)))")).unwrap();
        Evaluator::default().run(&program, &[("object", &object)], &mut Budget::for_policies()).result.err()
    };
    assert_eq!(failure("object.few"), None);
    for range in ["object.many", "object['ma' + 'ny']", "{'few': object.many}.few", "object.?none.orValue(object.many)"]
    {
        assert_eq!(failure(range), Some(TOO_COSTLY), "{range}");
    }
}

#[test]
fn a_long_chain_is_too_large_and_not_malformed() {
    for link in ["1 + ", "a ? b : ", "a."] {
        assert_eq!(Program::of(&(link.repeat(120) + "a")).err(), Some(Unparsed::TooLarge), "{link}");
    }
    assert_eq!(Program::of("1 +").err(), Some(Unparsed::Malformed));
}

#[test]
fn the_results_of_a_chain_of_expressions_cannot_grow_without_end() {
    for (text, expected) in [("[last]", UNSUPPORTED), ("[last, last]", TOO_COSTLY)] {
        let (evaluator, program, mut budget) =
            (Evaluator::default(), Program::of(text).unwrap(), Budget::for_policies());
        let next = |last: Value, _| evaluator.run(&program, &[("last", &last)], &mut budget).result;
        assert_eq!((0..1000).try_fold(Value::string(&"a".repeat(1 << 16)), next).err(), Some(expected), "{text}");
    }
}
