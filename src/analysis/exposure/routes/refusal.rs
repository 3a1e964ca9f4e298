//! A gateway of the rendering that does not take a route which names it.

use super::Field;
use crate::resource::Resource;

/// One route, or set of listeners, and one gateway.
pub struct Refusal<'a> {
    /// The reference to the gateway, or the value that it does not take.
    pub written: Field<'a>,
    pub gateway: &'a Resource,
    pub cause: Cause,
}

/// Why none of a gateway's listeners or servers takes a route.
#[derive(Clone, Copy)]
pub enum Cause {
    /// None has the name or the port that the route asks for.
    NoSuchListener,
    Kind,
    Namespace,
    /// None has any of the route's hosts.
    Hosts,
    /// The route serves other hosts, and not this one.
    OneHost,
    /// Those with its hosts have another protocol or port than its rules are for.
    Protocol,
    /// `exportTo` hides it from the gateway's pods.
    NotExported,
    /// It is a set of listeners that the Gateway does not allow.
    ListenerSet,
}
