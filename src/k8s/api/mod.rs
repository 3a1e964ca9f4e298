//! The built-in kinds and the types of their fields, in each release of Kubernetes that we know.
//!
//! `scripts/generate_api_types.py` writes the two tables. They are sorted text, and a line of
//! `objects.txt` is read only when a resource has that type, so a run pays for the kinds that it meets.
//!
//! - `kinds.txt`: kind, apiVersion, type, and the first and last minor release that have it.
//! - `objects.txt`: a type, then `name=type` for each field, with `@first-last` unless the field is as
//!   old as the type and still there. `[` before a type makes a list of it, and `{` a map.
//!
//! `scripts/generate_api_encoding.py` writes `encoding.txt`: a type, then `*name` for each field that is
//! [`Encoding::KeptIfSet`] and `!name` for each that is [`Encoding::Always`].

mod releases;

pub use releases::{KubeVersion, Releases};

use std::sync::{LazyLock, OnceLock};

use super::sorted_table::{rows, split_at};
use super::{Id, Scope};
use crate::base::memo::Once;
use crate::yaml::{Node, Step};

/// One version of a built-in kind.
pub struct Kind {
    pub name: &'static str,
    pub api_version: &'static str,
    group: &'static str,
    version: &'static str,
    pub body: Type,
    pub releases: Releases,
}

/// A type as the tables write it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(&'static str);

/// What a value of a type looks like.
#[derive(Clone, Copy)]
pub enum Form {
    Any,
    Boolean,
    /// Text in base64.
    Bytes,
    Int32,
    Int64,
    IntOrString,
    List(Type),
    Map(Type),
    MicroTime,
    Number,
    /// Its fields, sorted by name.
    Object(&'static [TypeField]),
    Quantity,
    String,
    Time,
}

/// One field of a built-in type, and the releases that have it.
pub struct TypeField {
    pub name: &'static str,
    pub value: Type,
    pub releases: Releases,
    /// The name of the type that has it.
    holder: &'static str,
    form: OnceLock<Form>,
    encoding: OnceLock<Encoding>,
}

/// When the server's own JSON has a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// `false`, `0`, empty text and an empty list or map all mean "not set".
    OmittedIfZero,
    /// Whatever is written stays. That is also assumed of the types that the table lacks.
    KeptIfSet,
    /// It is there even if it was not written.
    Always,
}

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let kind = |line: &'static str| {
        let mut words = line.split_ascii_whitespace();
        let (name, api_version, body) = (words.next()?, words.next()?, Type(words.next()?));
        let (group, version) = split_at(api_version, b'/').unwrap_or(("", api_version));
        Some(Kind { name, api_version, group, version, body, releases: Releases::from_table(words.next()?)? })
    };
    include_str!("kinds.txt").lines().filter_map(kind).collect()
});

const OBJECTS: &str = include_str!("objects.txt");
const ENCODING: &str = include_str!("encoding.txt");

fn fields_of(holder: &'static str) -> Option<&'static [TypeField]> {
    static DECODED: LazyLock<Once<&str, Option<&[TypeField]>>> = LazyLock::new(Once::default);
    let field = |word: &'static str| {
        let (name, rest) = split_at(word, b'=')?;
        let (value, releases) = split_at(rest, b'@').unwrap_or((rest, ""));
        let releases = Releases::from_table(releases).unwrap_or(Releases::ALL);
        Some(TypeField { name, value: Type(value), releases, holder, form: OnceLock::new(), encoding: OnceLock::new() })
    };
    DECODED.get_or_make(holder, || {
        let (_, fields) = rows(OBJECTS, holder).next()?;
        Some(&*fields.split_ascii_whitespace().filter_map(field).collect::<Vec<_>>().leak())
    })
}

impl TypeField {
    /// Whether the server reads `value` in it as it would read nothing.
    pub fn is_unset_by(&self, value: &Node) -> bool {
        let is_zero = || match self.form() {
            Form::Boolean | Form::Int32 | Form::Int64 | Form::IntOrString => {
                value.as_boolean() == Some(false) || value.as_integer() == Some(0)
            }
            Form::List(_) | Form::Map(_) => value.is_empty_collection() && self.encoding() == Encoding::OmittedIfZero,
            _ => value.as_scalar() == Some(""),
        };
        value.is_null() || (self.encoding() != Encoding::KeptIfSet && is_zero())
    }

    pub fn encoding(&self) -> Encoding {
        *self.encoding.get_or_init(|| {
            let Some((_, marks)) = rows(ENCODING, self.holder).next() else { return Encoding::KeptIfSet };
            match marks.split(' ').find_map(|mark| mark.strip_suffix(self.name).filter(|sign| sign.len() == 1)) {
                Some("!") => Encoding::Always,
                Some(_) => Encoding::KeptIfSet,
                None => Encoding::OmittedIfZero,
            }
        })
    }

    /// The form of its value.
    pub fn form(&self) -> Form {
        *self.form.get_or_init(|| self.value.form())
    }
}

pub fn kinds() -> &'static [Kind] {
    &KINDS
}

/// Every version of the kinds with this name.
pub fn kinds_named(name: &str) -> &'static [Kind] {
    let later = &KINDS[KINDS.partition_point(|kind| kind.name < name)..];
    &later[..later.partition_point(|kind| kind.name == name)]
}

impl Kind {
    pub fn of(id: &Id) -> Option<&'static Self> {
        kinds_named(&id.kind).iter().find(|kind| kind.group() == id.group && kind.version() == id.version)
    }

    pub fn group(&self) -> &'static str {
        self.group
    }

    pub fn version(&self) -> &'static str {
        self.version
    }

    pub fn is_namespaced(&self) -> bool {
        Scope::of_built_in(self.group(), self.name) == Some(Scope::Namespaced)
    }
}

/// Whether Kubernetes itself serves this group, or once did. A custom group must have a dot.
pub fn is_built_in_group(group: &str) -> bool {
    !group.contains('.') || (group.ends_with(".k8s.io") && KINDS.iter().any(|kind| kind.group() == group))
}

impl Type {
    pub const METADATA: Self = Self("meta.v1.ObjectMeta");

    /// Without its group and version, as in `Container`.
    pub fn name(self) -> &'static str {
        self.0.rsplit('.').next().unwrap_or(self.0)
    }

    pub fn form(self) -> Form {
        match self.0 {
            "string" => Form::String,
            "boolean" => Form::Boolean,
            "int32" => Form::Int32,
            "int64" => Form::Int64,
            "number" => Form::Number,
            "bytes" => Form::Bytes,
            "quantity" => Form::Quantity,
            "int-or-string" => Form::IntOrString,
            "time" => Form::Time,
            "micro-time" => Form::MicroTime,
            name if name.starts_with('[') => Form::List(Self(&name[1..])),
            name if name.starts_with('{') => Form::Map(Self(&name[1..])),
            name => fields_of(name).map_or(Form::Any, Form::Object),
        }
    }

    /// As the newest release that has it.
    pub fn field(self, key: &str) -> Option<&'static TypeField> {
        if let Form::Object(known_fields) = self.form() { newest_named(known_fields, key) } else { None }
    }

    /// The type of what `step` leads to, in the newest release that has it.
    pub fn child(self, step: &Step) -> Option<Self> {
        match (self.form(), step) {
            (Form::Object(known_fields), Step::Key(key)) => newest_named(known_fields, key).map(|field| field.value),
            (Form::Map(inner), Step::Key(_)) | (Form::List(inner), Step::Index(_) | Step::Where(_)) => Some(inner),
            _ => None,
        }
    }

    pub fn at(self, path: &[Step]) -> Option<Self> {
        path.iter().try_fold(self, Self::child)
    }
}

pub fn newest_named(known_fields: &'static [TypeField], name: &str) -> Option<&'static TypeField> {
    fields_named(known_fields, name).iter().max_by_key(|field| field.releases.newest)
}

/// Several, if the field's type has changed between releases.
pub fn fields_named(known_fields: &'static [TypeField], name: &str) -> &'static [TypeField] {
    let later = &known_fields[known_fields.partition_point(|field| field.name < name)..];
    &later[..later.iter().take_while(|field| field.name == name).count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_are_sorted_and_complete() {
        assert_eq!(KINDS.len(), include_str!("kinds.txt").lines().count());
        assert!(KINDS.is_sorted_by_key(|kind| kind.name));
        assert_eq!(KINDS.iter().map(|kind| kind.releases.newest).max(), Some(Releases::ALL.newest));
        for name in OBJECTS.lines().filter_map(|line| line.split(' ').next()) {
            let known_fields = fields_of(name).unwrap();
            assert!(known_fields.is_sorted_by_key(|field| field.name), "{name}");
            for field in known_fields {
                let inner = Type(field.value.0.trim_start_matches(['[', '{']));
                assert_eq!(matches!(inner.form(), Form::Any), inner.0 == "any", "{}", inner.0);
            }
        }
    }
}
