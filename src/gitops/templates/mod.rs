//! Go templates with Sprig's functions, for ApplicationSets and ResourceSets.
//!
//! An `Engine` serves one set, within one `Budget`. A template that needs what we lack is not built, and is no
//! error. Nothing here knows what the filled-in text is for.

mod budget;
mod functions;
mod values;

pub use functions::misfit;
pub use functions::text::{normalized, slug};
pub use values::{as_data, printed, string};

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, Parser};
use gotmpl::{MissingKey, Template, TemplateError, Value};

use super::work::Stop;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::memo::Memo;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use budget::Budget;

const NAME: &str = "template";
/// Ends each pipeline that prints. No template can spell it.
const PRINT: &str = "<print>";
/// Put after a text while it is parsed. The crate takes an `end` too few or too many, and this is then not at the top.
const END: char = '\u{E001}';

/// A function that only one controller has. It gets the template's data, and its own arguments.
pub type OwnFunction = (&'static str, fn(&Value, &[Value]) -> gotmpl::Result<Value>);

/// How one controller's templates differ from the other's.
pub struct Dialect {
    pub delimiters: [&'static str; 2],
    pub functions: &'static [OwnFunction],
}

/// Why a template gives no text.
#[derive(Clone)]
pub enum Failure {
    /// It asks for a key that the data lacks, where that is an error.
    MissingKey(Diagnostic),
    Fault(Diagnostic),
    NotBuilt(String),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::MissingKey(fault) | Failure::Fault(fault) => Self::Fault(fault),
            Failure::NotBuilt(reason) => Self::NotBuilt(reason),
        }
    }
}

/// Fills in the templates of one set.
pub struct Engine {
    dialect: &'static Dialect,
    budget: Arc<Budget>,
    /// It has the functions, and no text.
    library: Template,
    /// The data of the template that is running.
    data: Arc<Mutex<Value>>,
    parsed: Memo<(String, Span, bool), Result<Arc<Template>, Failure>>,
}

impl Engine {
    pub fn new(dialect: &'static Dialect) -> Self {
        let (budget, data) = (Arc::new(Budget::new()), Arc::new(Mutex::new(Value::Nil)));
        let mut library = functions::add_to(Template::new(NAME), &budget).func(PRINT, values::for_printing);
        for (name, function) in dialect.functions {
            let (budget, data) = (budget.clone(), data.clone());
            library = library.func(name, move |arguments| {
                budget.spend(1 + arguments.iter().filter_map(Value::as_str).map(str::len).sum::<usize>())?;
                function(&data.lock().unwrap_or_else(PoisonError::into_inner), arguments)
            });
        }
        let library = library.max_range_iters(limits::TEMPLATE_ITERATIONS);
        Self { dialect, budget, library, data, parsed: Memo::default() }
    }

    /// `text` stands at `span`. With `needs_every_key`, a key that `data` lacks is an error.
    pub fn fill(&self, text: &str, span: Span, data: &Value, needs_every_key: bool) -> Result<String, Failure> {
        if !text.contains(self.dialect.delimiters[0]) {
            return Ok(text.to_owned());
        }
        self.budget.spend(text.len()).map_err(|error| failure(error, span))?;
        let parse = || Ok::<_, Infallible>(self.parse(text, span, needs_every_key).map(Arc::new));
        let Ok(template) = self.parsed.get_or_make((text.to_owned(), span, needs_every_key), parse);
        *self.data.lock().unwrap_or_else(PoisonError::into_inner) = data.clone();
        functions::execute(&*template?, data).map_err(|error| failure(error, span))
    }

    fn parse(&self, text: &str, span: Span, needs_every_key: bool) -> Result<Template, Failure> {
        let [open, close] = self.dialect.delimiters;
        // Each `else if` is one more level to the parser, which does not count those.
        let is_else = |action: &&str| action.trim_start_matches('-').trim_start().starts_with("else");
        if text.split(open).filter(is_else).count() > limits::NESTING {
            let message = format!("this template has more than the limit of {} `else`", limits::NESTING);
            return Err(Failure::Fault(limits::exceeded(span, message)));
        }
        let text = format!("{text}{END}");
        let parsed = Parser::with_name(Some(NAME), &text, open, close).and_then(Parser::parse);
        let (mut tree, definitions) = parsed.map_err(|error| failure(error, span))?;
        // Templates that call each other can take for ever while they print nothing.
        if !definitions.is_empty() {
            return Err(Failure::NotBuilt("its template defines other templates".to_owned()));
        }
        match tree.nodes.last_mut() {
            Some(Node::Text(last)) if let Some(own) = last.text.strip_suffix(END) => last.text = own.into(),
            _ => {
                let message = "this template fails: each `if`, `range` and `with` needs exactly one `end`";
                return Err(Failure::Fault(Diagnostic::error(RuleName::Template, span, message)));
            }
        }
        prepare(&mut tree)?;
        let missing_key = if needs_every_key { MissingKey::Error } else { MissingKey::Invalid };
        Ok(self.library.clone().missing_key(missing_key).add_parse_tree(NAME, tree))
    }
}

/// Sends all that is printed through [`PRINT`], since the crate does not write floats as Go does.
fn prepare(list: &mut ListNode) -> Result<(), Failure> {
    for node in &mut list.nodes {
        match node {
            Node::Action(action) if action.pipe.decl.is_empty() => {
                let args = vec![Expr::Identifier(action.pos, PRINT.into())];
                action.pipe.commands.push(CommandNode { pos: action.pos, args });
            }
            Node::Action(action) if action.pipe.decl == ["$_"] && action.pipe.commands.iter().any(merges) => {
                return Err(Failure::NotBuilt("its template changes a map in place".to_owned()));
            }
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                prepare(&mut branch.body)?;
                branch.else_body.iter_mut().try_for_each(prepare)?;
            }
            Node::List(inner) => prepare(inner)?,
            _ => {}
        }
    }
    Ok(())
}

fn merges(command: &CommandNode) -> bool {
    matches!(command.args.first(), Some(Expr::Identifier(_, name)) if name.to_lowercase().contains("merge"))
}

fn failure(error: TemplateError, span: Span) -> Failure {
    let fault = || Diagnostic::error(RuleName::Template, span, format!("this template fails: {error}"));
    match &error {
        TemplateError::UndefinedFunction(name) => {
            Failure::NotBuilt(format!("its template calls `{name}`, which render does not have"))
        }
        TemplateError::RangeIterLimit | TemplateError::RecursionLimit | TemplateError::Write => {
            Failure::Fault(too_large(span))
        }
        TemplateError::MissingKey { .. } => Failure::MissingKey(fault()),
        _ => Failure::Fault(fault()),
    }
}

pub fn too_large(span: Span) -> Diagnostic {
    let (size, turns) = (limits::TEMPLATE_BYTES >> 20, limits::TEMPLATE_ITERATIONS);
    let message = format!("this template is past the limit of {size} MiB or {turns} turns, or on the work of one set");
    limits::exceeded(span, message)
}
