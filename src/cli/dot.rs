//! A lowstate's requisites in Graphviz's language. Arrows point from what runs first to what waits for it.

use crate::inspect::Workspace;
use crate::salt::Lowstate;
use crate::salt::highstate::RequisiteKind;
use crate::source::printable;

pub fn graph(workspace: &Workspace, minion: &str, lowstate: &Lowstate) -> String {
    let mut dot = format!("digraph {} {{\n  rankdir=LR;\n  node [shape=box];\n", quoted(minion));
    for chunk in lowstate.chunks() {
        let name = (chunk.name() != chunk.id()).then(|| format!("\n{}", workspace.label(chunk.name())));
        let label =
            format!("{}\n{}{}", workspace.label(chunk.id()), workspace.function_of(chunk), name.unwrap_or_default());
        dot += &format!("  s{} [label={}];\n", chunk.key.index(), quoted(&label));
    }
    for edge in lowstate.edges() {
        let (first, then) = if edge.kind == RequisiteKind::Prereq {
            (edge.dependent, edge.target)
        } else {
            (edge.target, edge.dependent)
        };
        dot += &format!("  s{} -> s{} [label={}];\n", first.index(), then.index(), quoted(edge.kind.keyword()));
    }
    dot + "}\n"
}

/// Graphviz reads backslash escapes and HTML entities inside a quoted string.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
    )
}
