//! Finds where the values in a flow graph come from.
//!
//! A *source* makes a value, and every other node passes on one of its inputs. A node's *origin* is
//! the earliest node that lies on all the paths to it from the sources. So a node is its own origin
//! just when it is a source, or a place where two different values first meet. These are the places
//! that need a phi, and no others do, however the graph's cycles are tangled.
//!
//! With a root above the sources, an origin is a node's topmost dominator below the root. It is
//! found from semidominators, as in the Semi-NCA algorithm, in O(E log N) time and no recursion.

/// A node, numbered from 1 in the order of [`FlowGraph::add_node`].
pub type Node = u32;

const ROOT: Node = 0;
const NONE: u32 = u32::MAX;

/// An edge, as a link in the lists of both its ends.
#[derive(Clone, Copy)]
struct Edge {
    from: Node,
    to: Node,
    next_out: u32,
    next_in: u32,
}

#[derive(Clone, Copy)]
struct Links {
    first_out: u32,
    first_in: u32,
    /// The node's place in depth-first preorder.
    rank: u32,
}

const UNLINKED: Links = Links { first_out: NONE, first_in: NONE, rank: NONE };

/// What is known of the node of one rank. All fields but `node` are ranks.
#[derive(Clone, Copy)]
struct Ranked {
    node: Node,
    parent: u32,
    semidominator: u32,
    /// A shortcut up the tree, and the least semidominator that it skips.
    ancestor: u32,
    least: u32,
    origin: u32,
}

/// A flow graph. One graph can be cleared and used again, with no new allocation.
pub struct FlowGraph {
    nodes: Vec<Links>,
    edges: Vec<Edge>,
    ranked: Vec<Ranked>,
    stack: Vec<(u32, u32)>,
}

impl Default for FlowGraph {
    fn default() -> Self {
        Self { nodes: vec![UNLINKED], edges: Vec::new(), ranked: Vec::new(), stack: Vec::new() }
    }
}

impl FlowGraph {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.nodes.push(UNLINKED);
        self.edges.clear();
        self.ranked.clear();
    }

    pub fn add_node(&mut self) -> Node {
        self.nodes.push(UNLINKED);
        self.nodes.len() as Node - 1
    }

    pub fn make_source(&mut self, node: Node) {
        self.add_edge(ROOT, node);
    }

    pub fn add_edge(&mut self, from: Node, to: Node) {
        let edge = self.edges.len() as u32;
        let next_out = std::mem::replace(&mut self.nodes[from as usize].first_out, edge);
        let next_in = std::mem::replace(&mut self.nodes[to as usize].first_in, edge);
        self.edges.push(Edge { from, to, next_out, next_in });
    }

    /// The nodes that `node` flows into.
    pub fn outputs(&self, node: Node) -> impl Iterator<Item = Node> {
        let first = self.edges.get(self.nodes[node as usize].first_out as usize);
        std::iter::successors(first, |edge| self.edges.get(edge.next_out as usize))
            .map(|edge| edge.to)
    }

    /// Works out the origins, once the graph is whole. Some source must reach each node.
    pub fn solve(&mut self) {
        self.rank_depth_first();
        assert!(self.ranked.len() == self.nodes.len(), "a value comes from nowhere");
        self.find_semidominators();
        for rank in 1..self.ranked.len() {
            let Ranked { parent, semidominator, .. } = self.ranked[rank];
            let inherited = self.ranked[parent as usize].origin;
            let is_dominated =
                semidominator != 0 && self.ranked[semidominator as usize].origin == inherited;
            self.ranked[rank].origin = if is_dominated { inherited } else { rank as u32 };
        }
    }

    /// The origin of a node of a solved graph.
    pub fn origin(&self, node: Node) -> Node {
        let origin = self.ranked[self.nodes[node as usize].rank as usize].origin;
        self.ranked[origin as usize].node
    }

    fn rank_depth_first(&mut self) {
        self.stack.push((ROOT, 0));
        while let Some((node, parent)) = self.stack.pop() {
            let links = &mut self.nodes[node as usize];
            if links.rank != NONE {
                continue;
            }
            let (rank, mut next) = (self.ranked.len() as u32, links.first_out);
            links.rank = rank;
            let (semidominator, ancestor, least) = (parent, parent, parent);
            self.ranked.push(Ranked { node, parent, semidominator, ancestor, least, origin: 0 });
            while let Some(edge) = self.edges.get(next as usize) {
                self.stack.push((edge.to, rank));
                next = edge.next_out;
            }
        }
    }

    fn find_semidominators(&mut self) {
        for rank in (1..self.ranked.len()).rev() {
            let Ranked { node, mut semidominator, .. } = self.ranked[rank];
            let mut next = self.nodes[node as usize].first_in;
            while let Some(&edge) = self.edges.get(next as usize) {
                let input = self.nodes[edge.from as usize].rank;
                semidominator = semidominator.min(self.least_above(input, rank as u32));
                next = edge.next_in;
            }
            self.ranked[rank].semidominator = semidominator;
            self.ranked[rank].least = semidominator;
        }
    }

    /// The least semidominator of `rank` and its ancestors, among those ranked after `limit`.
    fn least_above(&mut self, rank: u32, limit: u32) -> u32 {
        if rank <= limit {
            return rank;
        }
        let mut top = rank;
        while self.ranked[top as usize].ancestor > limit {
            let above = self.ranked[top as usize].ancestor;
            self.stack.push((top, above));
            top = above;
        }
        while let Some((below, above)) = self.stack.pop() {
            let Ranked { ancestor, least, .. } = self.ranked[above as usize];
            let below = &mut self.ranked[below as usize];
            (below.ancestor, below.least) = (ancestor, below.least.min(least));
        }
        self.ranked[rank as usize].least
    }
}
