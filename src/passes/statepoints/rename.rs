//! Restores SSA form: makes each use of a root read whichever of its definitions ran last.
//!
//! A root's definitions are its original one and its relocations. It has one value in any stretch,
//! since relocations come at the start of one. The stretches between the definitions and the uses
//! make a flow graph, whose origins are the definitions and the fewest phis that will do.

use super::plan::Root;
use crate::analysis::origins::{FlowGraph, Node};
use crate::analysis::stretches::{Stretch, Stretches, reader};
use crate::ir::Value;

/// What is known of a stretch for the root being renamed.
#[derive(Clone, Copy, Default)]
struct Slot<'ir> {
    /// Zero until the stretch is in the graph.
    node: Node,
    /// The definition or the phi that the stretch holds.
    value: Option<Value<'ir>>,
}

/// Renames the roots of one function, one at a time.
pub(super) struct Renamer<'a, 'ir> {
    stretches: &'a Stretches<'ir>,
    slots: Vec<Slot<'ir>>,
    graph: FlowGraph,
    /// The stretch of node `n` is `visited[n - 1]`.
    visited: Vec<Stretch>,
}

impl<'a, 'ir> Renamer<'a, 'ir> {
    pub fn new(stretches: &'a Stretches<'ir>) -> Self {
        let slots = vec![Slot::default(); stretches.count()];
        Self { stretches, slots, graph: FlowGraph::default(), visited: Vec::new() }
    }

    /// `listed` has the entries of the live bundles, and gets those of this root.
    pub fn rename(&mut self, root: &Root<'ir>, listed: &mut [Value<'ir>]) {
        let definitions = root.relocations.iter().copied().chain([(root.definition, root.value)]);
        for (stretch, value) in definitions {
            let node = self.node(stretch);
            self.graph.make_source(node);
            self.slots[stretch as usize].value = Some(value);
        }
        let definition_count = self.visited.len();
        let uses: Vec<_> = (root.value.uses().into_iter())
            .map(|edge| (edge, self.stretches.position(reader(edge)).stretch))
            .collect();
        uses.iter().for_each(|&(_, stretch)| _ = self.node(stretch));
        root.listings.iter().for_each(|&(stretch, _)| _ = self.node(stretch));
        self.trace_back(definition_count);
        self.graph.solve();
        self.add_phis(definition_count, root.value);
        for (edge, stretch) in uses.into_iter().filter(|&(_, stretch)| stretch != root.definition) {
            let user = edge.user.as_inst().expect("a local use");
            user.set_operand(edge.index, self.value_in(stretch));
        }
        for &(stretch, entry) in &root.listings {
            listed[entry as usize] = self.value_in(stretch);
        }
        self.visited.drain(..).for_each(|stretch| self.slots[stretch as usize] = Slot::default());
        self.graph.clear();
    }

    fn node(&mut self, stretch: Stretch) -> Node {
        let slot = &mut self.slots[stretch as usize];
        if slot.node == 0 {
            slot.node = self.graph.add_node();
            self.visited.push(stretch);
        }
        slot.node
    }

    /// Adds the stretches that lead to those from `visited[next]` on, as far as the definitions.
    fn trace_back(&mut self, mut next: usize) {
        while let Some(&stretch) = self.visited.get(next) {
            next += 1;
            assert!(!self.stretches.is_resumption(stretch), "a pointer would be used unrelocated");
            for &predecessor in self.stretches.predecessors(stretch) {
                let from = self.node(predecessor);
                self.graph.add_edge(from, next as Node);
            }
        }
    }

    fn add_phis(&mut self, definition_count: usize, original: Value<'ir>) {
        let mut phis = Vec::new();
        for (node, &stretch) in (1..).zip(&self.visited).skip(definition_count) {
            if self.graph.origin(node) == node {
                let edges = self.stretches.predecessors(stretch).len();
                let phi = self.stretches.block(stretch).prepend_phi(original.ty(), edges);
                self.slots[stretch as usize].value = Some(phi.value());
                phis.push((phi, stretch));
            }
        }
        for (phi, stretch) in phis {
            for &from in self.stretches.predecessors(stretch) {
                phi.add_incoming(self.value_in(from), self.stretches.block(from));
            }
        }
    }

    fn value_in(&self, stretch: Stretch) -> Value<'ir> {
        let origin = self.graph.origin(self.slots[stretch as usize].node);
        let holder = self.visited[origin as usize - 1];
        self.slots[holder as usize].value.expect("an origin has a definition or a phi")
    }
}
