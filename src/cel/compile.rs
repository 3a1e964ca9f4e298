//! What the server's compiler refuses in a new policy: a name that it lacks, and the type errors that are plain
//! without its full type checker. Where a type is not evident, nothing is refused.

use cel_runtime::IdedExpr;
use cel_runtime::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, SelectExpr};

use super::Program;
use super::library::optionals::{IS_NONE, UNWRAPPED};
use super::program::{literal_text, pattern_of};
use crate::base::go::regex;

/// What is known of an expression's type before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Boolean,
    Integer,
    Double,
    Text,
    List,
    Map,
    /// A part of an object, whose type the server learns only when it runs.
    Dynamic,
    /// As from `object.?spec`.
    OptionalDynamic,
    /// The server knows, and we do not.
    Unsure,
}

/// Why the server would not compile an expression.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    UnknownVariable(String),
    /// A field of `variables`.
    UndeclaredVariable(String),
    /// With the first minor release in which a new policy may call it, if there is one.
    UnknownFunction(String, Option<u8>),
    MixedItems,
    MixedComparison,
    BadPattern,
}

/// What an expression may name.
pub struct Scope<'a> {
    pub names: &'a [(&'a str, Type)],
    /// The fields of `variables`.
    pub variables: &'a [(&'a str, Type)],
    /// The minor release of the server.
    pub release: u8,
}

/// The first release, the type of the result, and the names. A library is open to new policies one release after
/// it comes, so that a rollback can still run them.
const FUNCTIONS: [(u8, Type, &str); 13] = [
    (0, Type::Boolean, "bool contains endsWith startsWith matches hasValue isSorted isURL isQuantity isInteger"),
    (0, Type::Boolean, "isGreaterThan isLessThan sets.contains sets.equivalent sets.intersects allowed errored"),
    (0, Type::Integer, "int size indexOf lastIndexOf compareTo sign asInteger"),
    (0, Type::Text, "string charAt lowerAscii upperAscii trim replace substring join format strings.quote find"),
    (0, Type::Text, "getScheme getHost getHostname getPort getEscapedPath reason error jsonpatch.escapeKey"),
    (0, Type::Dynamic, "dyn"),
    (
        0,
        Type::Unsure,
        "uint double bytes type duration timestamp split findAll sum min max url getQuery quantity add sub \
         asApproximateFloat optional.of optional.none optional.ofNonZeroValue optional.unwrap unwrapOpt value or \
         orValue first last getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear getHours getMinutes \
         getSeconds getMilliseconds path group serviceAccount resource subresource namespace name check",
    ),
    (
        31,
        Type::Unsure,
        "ip isIP ip.isCanonical family isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast \
         isGlobalUnicast cidr isCIDR containsIP containsCIDR prefixLength masked",
    ),
    (
        32,
        Type::Unsure,
        "validate format.named format.byte format.date format.datetime format.dns1035Label format.dns1035LabelPrefix \
         format.dns1123Label format.dns1123LabelPrefix format.dns1123Subdomain format.dns1123SubdomainPrefix \
         format.labelValue format.qualifiedName format.uri format.uuid fieldSelector labelSelector",
    ),
    (TWO_VARIABLES, Type::Unsure, "cel.@mapInsert"),
    (34, Type::Unsure, "semver isSemver major minor patch"),
    (35, Type::Unsure, "flatten slice distinct reverse sort @sortByAssociatedKeys lists.range"),
    (37, Type::Unsure, "includes"),
];
const TWO_VARIABLES: u8 = 33;

/// Types are values too. The last three start the names of some.
const TYPE_NAMES: &str =
    "bool bytes double dyn int list map null_type optional_type string type uint google kubernetes net";

impl Type {
    fn is_evident(self) -> bool {
        !matches!(self, Self::Unsure | Self::OptionalDynamic)
    }

    /// For messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Boolean => "true or false",
            Self::Integer | Self::Double => "a number",
            Self::Text => "a string",
            Self::List => "a list",
            Self::Map => "a map",
            Self::Dynamic | Self::OptionalDynamic | Self::Unsure => "a value of any type",
        }
    }
}

impl Program {
    /// The type of its result, and its faults in the order in which they are written.
    pub fn compile(&self, scope: &Scope<'_>) -> (Type, Vec<Fault>) {
        let mut compiler = Compiler { scope, locals: vec![], faults: vec![], is_in_format: false };
        (compiler.type_of(&self.expression), compiler.faults)
    }
}

/// The names that an expression may call.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().flat_map(|(.., names)| names.split(' '))
}

fn function(name: &str) -> Option<(u8, Type)> {
    let row = FUNCTIONS.iter().find(|(.., names)| names.split(' ').any(|known| known == name));
    row.map(|&(since, result, _)| (since, result))
}

struct Compiler<'a> {
    scope: &'a Scope<'a>,
    locals: Vec<(&'a str, Type)>,
    faults: Vec<Fault>,
    /// The list that `format` takes may mix types.
    is_in_format: bool,
}

impl<'a> Compiler<'a> {
    fn type_of(&mut self, expression: &'a IdedExpr) -> Type {
        match &expression.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Type::Boolean,
            Expr::Literal(LiteralValue::Int(_)) => Type::Integer,
            Expr::Literal(LiteralValue::Double(_)) => Type::Double,
            Expr::Literal(LiteralValue::String(_)) => Type::Text,
            Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Type::Unsure,
            Expr::Ident(name) => self.named(name).unwrap_or_else(|| {
                if !TYPE_NAMES.split(' ').any(|known| known == name) {
                    self.faults.push(Fault::UnknownVariable(name.clone()));
                }
                Type::Unsure
            }),
            Expr::Select(select) => self.select(select),
            Expr::List(list) => {
                self.alike(list.elements.iter());
                Type::List
            }
            Expr::Map(map) => {
                let pairs = map.entries.iter().filter_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(pair) => Some(pair),
                    EntryExpr::StructField(_) => None,
                });
                self.alike(pairs.clone().map(|pair| &pair.key));
                self.alike(pairs.map(|pair| &pair.value));
                Type::Map
            }
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(each) => self.comprehension(each),
        }
    }

    fn named(&self, name: &str) -> Option<Type> {
        let name = name.trim_start_matches('.');
        self.scope.names.iter().chain(&self.locals).rfind(|(known, _)| *known == name).map(|(_, of)| *of)
    }

    fn select(&mut self, select: &'a SelectExpr) -> Type {
        let is_of_variables = matches!(&select.operand.expr, Expr::Ident(name) if name == "variables")
            && self.locals.iter().all(|(name, _)| *name != "variables");
        let field = match self.type_of(&select.operand) {
            _ if is_of_variables => {
                let declared = self.scope.variables.iter().rfind(|(name, _)| *name == select.field);
                if declared.is_none() {
                    self.faults.push(Fault::UndeclaredVariable(select.field.clone()));
                }
                declared.map(|(_, of)| *of).filter(|of| of.is_evident()).unwrap_or(Type::Unsure)
            }
            holder @ (Type::Dynamic | Type::OptionalDynamic) => holder,
            _ => Type::Unsure,
        };
        if select.test { Type::Boolean } else { field }
    }

    /// The items of a list or a map that an expression writes must have one type.
    fn alike(&mut self, items: impl Iterator<Item = &'a IdedExpr>) {
        let mut types: Vec<_> = items.map(|item| self.type_of(item)).filter(|of| of.is_evident()).collect();
        types.dedup();
        if types.len() > 1 && !self.is_in_format {
            self.faults.push(Fault::MixedItems);
        }
    }

    fn call(&mut self, call: &'a CallExpr) -> Type {
        let in_library = match call.target.as_deref().map(|target| &target.expr) {
            Some(Expr::Ident(library)) => Some(format!("{library}.{}", call.func_name))
                .filter(|name| function(name).is_some() || self.named(library).is_none() && is_library(library)),
            _ => None,
        };
        let was_in_format = self.is_in_format;
        self.is_in_format |= call.func_name == "format";
        let target = call.target.as_deref().filter(|_| in_library.is_none());
        let arguments: Vec<_> = target.into_iter().chain(&call.args).map(|part| self.type_of(part)).collect();
        self.is_in_format = was_in_format;
        let name = in_library.as_deref().unwrap_or(&call.func_name);
        if pattern_of(call).filter(|_| target.is_some()).and_then(literal_text).is_some_and(regex::is_malformed) {
            self.faults.push(Fault::BadPattern);
        }
        self.of_operator(name, &arguments).unwrap_or_else(|| match function(name) {
            Some((since, result)) if since <= self.scope.release => result,
            known => {
                self.faults.push(Fault::UnknownFunction(name.to_owned(), known.map(|(since, _)| since)));
                Type::Unsure
            }
        })
    }

    /// `None` for a function that the table has to answer for.
    fn of_operator(&mut self, name: &str, arguments: &[Type]) -> Option<Type> {
        use Type::{Boolean, Double, Dynamic, Integer, OptionalDynamic, Text, Unsure};
        Some(match (name, arguments) {
            ("_==_" | "_!=_", [left, right]) => {
                let is_simple = |of: &Type| matches!(of, Boolean | Integer | Double | Text);
                if is_simple(left) && is_simple(right) && left != right {
                    self.faults.push(Fault::MixedComparison);
                }
                Boolean
            }
            ("_<_" | "_<=_" | "_>_" | "_>=_" | "_&&_" | "_||_" | "!_" | "@in" | "@not_strictly_false", _) => Boolean,
            ("_+_", [Text, _] | [_, Text]) => Text,
            ("_+_", [left, right]) | ("_?_:_", [_, left, right]) if left == right => *left,
            ("_?_:_", [_, Dynamic, _] | [_, _, Dynamic]) | ("_[_]", [Dynamic, _]) => Dynamic,
            ("_?._" | "_[?_]", [Dynamic | OptionalDynamic, _]) => OptionalDynamic,
            ("value" | UNWRAPPED, [OptionalDynamic]) => Dynamic,
            (IS_NONE | UNWRAPPED, _) => Unsure,
            _ if name.starts_with(['_', '-']) => Unsure,
            _ => return None,
        })
    }

    fn comprehension(&mut self, each: &'a ComprehensionExpr) -> Type {
        let (range, start) = (self.type_of(&each.iter_range), self.type_of(&each.accu_init));
        if each.iter_var2.is_some() && self.scope.release < TWO_VARIABLES {
            self.faults.push(Fault::UnknownFunction("a loop with two variables".to_owned(), Some(TWO_VARIABLES)));
        }
        let (outer, item) = (self.locals.len(), if range == Type::Dynamic { range } else { Type::Unsure });
        self.locals.push((&each.accu_var, start));
        self.locals.extend(each.iter_var2.iter().chain([&each.iter_var]).map(|name| (name.as_str(), item)));
        self.type_of(&each.loop_step);
        self.locals.truncate(outer + 1);
        let result = self.type_of(&each.result);
        self.locals.pop();
        result
    }
}

/// Of CEL's, whether or not Kubernetes has it.
fn is_library(name: &str) -> bool {
    ["base64", "cel", "format", "ip", "lists", "math", "optional", "regex", "sets", "strings"].contains(&name)
}
