//! Our own map, which the crate's cannot replace: a copy of it is cheap, an entry may be unknown, its keys come in
//! a fixed order, and it notes which of them an expression reads.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use cel_runtime::ExecutionError;
use cel_runtime::common::traits::{self, Container, Indexer, Iterable, Sizer, Zeroer};
use cel_runtime::common::types::{CelMap, CelMapKey, CelNull, CelString, MAP_TYPE, NULL_TYPE, Type};
use cel_runtime::common::value::{BuiltinRef, CowVal, StaticVal, Val};

use super::{Failure, notes};
use crate::yaml::FieldPath;

/// A map with text for keys.
#[derive(Clone, Debug, Default)]
pub struct Fields(Arc<Entries>);

#[derive(Clone, Debug, Default)]
struct Entries {
    map: CelMap<'static>,
    keys: Vec<CelString<'static>>,
    /// Where it stands in its document, if reads of it are to be noted.
    place: Option<Arc<FieldPath>>,
}

/// Stands for a value that could not be had. An expression that asks for it fails in the same way.
#[derive(Clone, Debug)]
pub struct Failed(pub Failure);

/// As in Go's CEL, and unlike the crate's, it can be asked whether it has a field.
#[derive(Clone, Debug)]
pub struct Null;

impl Fields {
    /// Of two entries with one key, the later stays.
    pub fn new(entries: impl Iterator<Item = (String, Box<dyn Val>)>, place: Option<FieldPath>) -> Self {
        let (map, keys) = (CelMap::from(HashMap::with_capacity(entries.size_hint().0)), vec![]);
        let mut fields = Self(Arc::new(Entries { map, keys, place: place.map(Arc::new) }));
        fields.extend(entries);
        fields
    }

    pub fn extend(&mut self, entries: impl Iterator<Item = (String, Box<dyn Val>)>) {
        let own = Arc::make_mut(&mut self.0);
        let mut map = std::mem::take(&mut own.map).into_inner();
        for (key, value) in entries {
            if map.insert(CelMapKey::from(key.clone()), value).is_none() {
                own.keys.push(key.into());
            }
        }
        own.map = map.into();
    }
}

impl StaticVal for Fields {}

impl Val for Fields {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        &MAP_TYPE
    }

    fn as_container(&self) -> Option<&dyn Container> {
        Some(&self.0.map)
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn into_indexer<'v>(self: Box<Self>) -> Option<Box<dyn Indexer + 'v>> {
        Some(self)
    }

    fn as_iterable<'b, 'v>(&'b self) -> Option<&'b (dyn Iterable + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(&self.0.map)
    }

    fn as_zeroer(&self) -> Option<&dyn Zeroer> {
        Some(&self.0.map)
    }

    fn equals(&self, other: &dyn Val) -> bool {
        self.0.map.equals(other)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }

    /// A map that an expression writes is equal only to what answers this.
    fn as_builtin<'b, 'v>(&'b self) -> BuiltinRef<'b, 'v>
    where
        Self: 'v,
    {
        self.0.map.as_builtin()
    }
}

impl Indexer for Fields {
    fn get<'b, 'v>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        if let Some((place, key)) = self.0.place.as_ref().zip(key.downcast_ref::<CelString<'_>>()) {
            notes::read(place, key.inner());
        }
        let value = Indexer::get(&self.0.map, key)?;
        match Failed::of(value.as_ref()) {
            Some(failure) => Err(failure.raised()),
            None => Ok(value),
        }
    }

    fn steal<'v>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        Indexer::get(&*self, key).map(CowVal::into_owned)
    }
}

struct Keys<'b>(std::slice::Iter<'b, CelString<'static>>);

impl<'b, 'v> traits::Iterator<'b, 'v> for Keys<'b> {
    fn next(&mut self) -> Option<&'b (dyn Val + 'v)> {
        self.0.next().map(|key| key as &dyn Val)
    }
}

impl Iterable for Fields {
    fn iter<'b, 'v>(&'b self) -> Box<dyn traits::Iterator<'b, 'v> + 'b>
    where
        Self: 'v,
    {
        Box::new(Keys(self.0.keys.iter()))
    }
}

impl Failed {
    pub fn of(value: &dyn Val) -> Option<&Failure> {
        let is_failed = std::ptr::eq(value.get_type(), Self::cel_type());
        is_failed.then(|| Some(&notes::aside(|| value.as_any())?.downcast_ref::<Self>()?.0)).flatten()
    }
}

/// It is reached only where a whole map is compared or printed. That cannot fail, so each use is noted.
impl Val for Failed {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = Type::simple_type(cel_runtime::common::types::Kind::Opaque, "unknown");
        &TYPE
    }

    fn equals(&self, _: &dyn Val) -> bool {
        notes::used(&self.0);
        false
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        notes::used(&self.0);
        Some(self)
    }

    fn as_builtin<'b, 'v>(&'b self) -> BuiltinRef<'b, 'v>
    where
        Self: 'v,
    {
        notes::used(&self.0);
        BuiltinRef::Other
    }
}

impl Val for Null {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        &NULL_TYPE
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_zeroer(&self) -> Option<&dyn Zeroer> {
        Some(&CelNull)
    }

    fn equals(&self, other: &dyn Val) -> bool {
        CelNull.equals(other)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(Self)
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(&CelNull)
    }
}

impl Indexer for Null {
    fn get<'b, 'v>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        Err(ExecutionError::no_such_key(key.downcast_ref::<CelString<'_>>().map_or("", CelString::inner)))
    }

    fn steal<'v>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        Indexer::get(&*self, key).map(CowVal::into_owned)
    }
}
