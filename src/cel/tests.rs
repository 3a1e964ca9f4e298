//! Expressions with their answers. `tests/outside/expressions.rs` asks a real server about the true ones.

use super::{Budget, Evaluator, Failure, Program, Value};

fn run(text: &str) -> Result<Value, Failure> {
    let evaluator = Evaluator::default();
    let items =
        [("other", 0), ("size", 2)].map(|(key, number)| Value::map(vec![(key.to_owned(), Value::integer(number))]));
    let bindings = [("items", &Value::list(items.into())), ("name", &Value::string("web"))];
    evaluator.run(&evaluator.program(text).unwrap(), &bindings, &mut Budget::default())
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
    assert_eq!(run("items.exists(item, item.size == 3)").err(), Some(Failure::MissingField));
    assert_eq!(run("name.noSuchFunction()").err(), Some(Failure::Unknown));
}

#[test]
fn a_result_of_any_type_can_be_bound_for_the_next_expression() {
    let (evaluator, first) =
        (Evaluator::default(), run("{name: [items.size(), duration('1m'), optional.of('a')]}").unwrap());
    let next = evaluator.program("first.web == [2, duration('60s'), optional.of('a')]").unwrap();
    assert_eq!(evaluator.run(&next, &[("first", &first)], &mut Budget::default()).unwrap().as_boolean(), Some(true));
}

#[test]
fn names_in_text_comments_and_loops_are_no_variables() {
    let text = "'variables.a' == variables.b // oldSelf\n && list.all(at, variables, variables.c == at)";
    let program = Program::parse(text).unwrap();
    assert_eq!(program.variables(), ["list", "variables"]);
    assert_eq!(program.fields_of("variables"), ["b"]);
}
