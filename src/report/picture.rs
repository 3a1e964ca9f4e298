//! The ways in, drawn by Mermaid: outside, gateway, host and path, Service port, workload.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::count;
use crate::analysis::exposure::{Port, Reach};

/// Mermaid draws no more than 500 arrows or 50,000 characters, and nobody can read that many.
const MOST_BYTES: usize = 30_000;
const MOST_ARROWS: usize = 300;
/// As it is written, with its entities.
const LONGEST_LABEL: usize = 170;

/// All but a few harmless characters become Mermaid's entities, so that a name can be nothing but text.
fn label(text: &str) -> String {
    let safe = |c: char| {
        if c.is_ascii_alphanumeric() || " ./-".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) }
    };
    let mut length = 0;
    let fits = |part: &String| {
        length += part.len();
        length <= LONGEST_LABEL
    };
    text.chars().map(safe).take_while(fits).collect()
}

#[derive(Default)]
struct Graph {
    text: String,
    /// By what tells each box from the others.
    boxes: FxHashMap<String, usize>,
    arrows: FxHashSet<(usize, usize)>,
}

impl Graph {
    /// `scope` keeps apart boxes that read alike.
    fn place(&mut self, scope: &str, text: &str) -> usize {
        let next = self.boxes.len();
        *self.boxes.entry(format!("{scope}\n{text}")).or_insert_with(|| {
            _ = writeln!(self.text, "  n{next}[\"{}\"]", label(text));
            next
        })
    }

    fn chain(&mut self, boxes: &[usize]) {
        for pair in boxes.windows(2).filter(|pair| self.arrows.insert((pair[0], pair[1]))) {
            _ = writeln!(self.text, "  n{} --> n{}", pair[0], pair[1]);
        }
    }

    /// Says whether all of it fitted in `most_bytes`.
    fn add(&mut self, port: &Port, most_bytes: usize) -> bool {
        let has_room = |graph: &Self| graph.text.len() < most_bytes && graph.arrows.len() < MOST_ARROWS;
        if !has_room(self) {
            return false;
        }
        let (outside, namespace) =
            (self.place("", "outside"), port.namespace.as_ref().map(|name| format!(" in {name}")).unwrap_or_default());
        let scope = format!("{}{namespace}", port.destination);
        let own = self.place(&scope, &format!("{}{namespace} {}", port.owner(), port.number()));
        if port.reach != Reach::Route {
            let way = self.place("way", &format!("{}{}", if port.internal { "internal " } else { "" }, port.reach));
            self.chain(&[outside, way, own]);
        }
        for workload in &port.pods {
            let pods = self.place(&scope, workload);
            self.chain(&[own, pods]);
        }
        port.routes.iter().all(|route| {
            let name =
                route.gateway.as_ref().map_or(format!("{} controller", route.kind), |name| format!("gateway {name}"));
            let way = [outside, self.place("gateway", &name), self.place(&name, &route.to_string()), own];
            self.chain(&way);
            has_room(self)
        })
    }
}

pub(super) fn draw<'a>(ports: impl Iterator<Item = &'a Port>, most_bytes: usize) -> String {
    let mut graph = Graph { text: "flowchart LR\n".to_owned(), ..Graph::default() };
    graph.place("", "outside");
    let left_out = ports.filter(|port| port.is_open() && !graph.add(port, most_bytes)).count();
    if left_out > 0 {
        graph.place("note", &format!("cut here - {} not drawn in full", count(left_out, "more port")));
    }
    graph.text
}

/// The open ports as a Mermaid flowchart.
pub fn mermaid(ports: &[Port]) -> String {
    draw(ports.iter(), MOST_BYTES)
}
