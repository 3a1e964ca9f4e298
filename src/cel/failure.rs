//! Why a program gave no value, and whether the server would fail on it too.

use std::fmt;

use cel_runtime::ExecutionError;

use super::notes;

/// Why a program gave no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It reads a field or key of this name that is not there. The server fails on that too.
    MissingField(String),
    /// The server fails for this cause too, which may quote a value.
    Error(String),
    /// The server may get an answer. The words say why we did not, as in "it is too costly".
    Unknown(&'static str),
}

pub const TOO_COSTLY: Failure = Failure::Unknown("it is too large or too costly");
pub const UNSUPPORTED: Failure = Failure::Unknown("it uses a part of CEL that render lacks");

/// For these, the crate or our libraries take fewer kinds of argument than the server does.
const PARTLY_KNOWN: [&str; 8] = ["_._", "_?._", "duration", "find", "findAll", "format", "matches", "timestamp"];
const BASIC_TYPES: [&str; 9] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "uint"];

impl Failure {
    /// As an error inside an expression that has asked for the value.
    pub(super) fn raised(&self) -> ExecutionError {
        if let Self::Unknown(_) = self {
            notes::asked_for(self);
        }
        ExecutionError::function_error("", self)
    }
}

impl From<ExecutionError> for Failure {
    fn from(error: ExecutionError) -> Self {
        match error {
            ExecutionError::NoSuchKey(key) => Self::MissingField(key.to_string()),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
                Self::Error("a division by zero".to_owned())
            }
            ExecutionError::IndexOutOfBounds(_) => Self::Error("an index past the end of a list".to_owned()),
            ExecutionError::Overflow(..) => Self::Error("a number that overflows".to_owned()),
            ExecutionError::UnsupportedBinaryOperator(..) | ExecutionError::ValuesNotComparable(..) => {
                Self::Error("an operator on values of the wrong types".to_owned())
            }
            ExecutionError::UnexpectedType { .. } => Self::Error("a value of the wrong type".to_owned()),
            ExecutionError::FunctionError { function, message } if function.is_empty() => Self::Error(message),
            ExecutionError::FunctionError { function, .. } if !PARTLY_KNOWN.contains(&function.as_str()) => {
                Self::Error(format!("a value that `{function}` does not take"))
            }
            ExecutionError::NoSuchOverload(call)
                if !PARTLY_KNOWN.contains(&call.function())
                    && call.argument_types().iter().all(|name| BASIC_TYPES.contains(&name.as_str())) =>
            {
                let function = call.function().trim_matches(['_', '@']);
                Self::Error(format!("`{function}` on {}", call.argument_types().join(" and ")))
            }
            _ => UNSUPPORTED,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingField(key) => write!(f, "the missing field `{key}`"),
            Self::Error(cause) => f.write_str(cause),
            Self::Unknown(why) => f.write_str(why),
        }
    }
}
