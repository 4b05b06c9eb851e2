//! Cancellation sources, and the graph that carries a request from a parent to its descendants.
//!
//! A source is named by a *handle*: a generation in the high half and a slot's index in the low
//! half. Zero names nothing. A slot's generation goes up when its source is released, so a stale
//! handle matches no slot and every operation on it does nothing.
//!
//! A slot's state is one atomic word in memory that is never moved or freed, so a signal handler
//! may read it. Everything else is in the [`Graph`], under one lock. Edges are handles, never
//! pointers, so a parent cannot reach a dead child. A live source's [`Cause`] is written once.
//!
//! No thread reaches a safepoint while it holds the lock, so Julia's threads, its finalizers and
//! foreign threads may all wait for it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

/// Why a source is cancelled. julia/tokens/sources.jl mirrors the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Cause {
    Request = 1,
    Timeout = 2,
    Interrupt = 3,
    /// One of its parents is cancelled.
    Parent = 4,
}

/// Whether the source is cancelled. Lock-free and async-signal-safe; false for a stale handle.
pub fn is_cancelled(handle: u64) -> bool {
    cause_code(handle) != 0
}

/// The source's [`Cause`] as a number, or zero if it is not cancelled or the handle is stale.
pub fn cause_code(handle: u64) -> u8 {
    live_state(handle).map_or(0, |state| state as u8)
}

/// Makes a source that is cancelled as soon as one of `parents` is, which may be at once.
pub fn create(parents: &[u64]) -> u64 {
    let mut graph = GRAPH.lock();
    let handle = graph.allocate();
    if parents.iter().copied().any(is_cancelled) {
        mark(handle, Cause::Parent);
        graph.nodes[index(handle)].cancelled_at = Some(Instant::now());
        return handle;
    }
    for &parent in parents {
        if let Some(node) = graph.node(parent) {
            node.children.insert(handle);
        }
    }
    graph.nodes[index(handle)].parents = parents.into();
    handle
}

/// Frees the source's slot and its edges.
pub fn release(handle: u64) {
    let mut graph = GRAPH.lock();
    let Some(node) = graph.node(handle).map(std::mem::take) else { return };
    for parent in node.parents {
        if let Some(Node { children, .. }) = graph.node(parent) {
            children.remove(&handle);
            if children.len() < children.capacity() / 8 {
                children.shrink_to(2 * children.len());
            }
        }
    }
    graph.live -= 1;
    // A slot whose generations are used up is retired: it keeps generation zero.
    let next = handle.checked_add(GENERATION);
    set_state(handle, next.map_or(0, |next| next & !INDEX));
    graph.free.extend(next);
}

/// Cancels the source and its descendants, and has running code told. Any thread may call this,
/// but no signal handler. Returns whether this call was the one that cancelled the source.
pub fn cancel(handle: u64, cause: Cause) -> bool {
    let mut graph = GRAPH.lock();
    if !mark(handle, cause) {
        return false;
    }
    let had_fired = graph.fired.len();
    graph.spread_from(handle);
    let has_fired = graph.fired.len() > had_fired;
    drop(graph);
    super::threads::notify_cancelled();
    super::unwinder::note_request();
    if has_fired {
        wake();
    }
    true
}

/// How long ago the source was cancelled.
pub fn time_cancelled(handle: u64) -> Option<Duration> {
    Some(GRAPH.lock().node(handle)?.cancelled_at?.elapsed())
}

/// Sets whether the source's cancellation is reported by [`next_fired`] and the waker.
pub fn set_watched(handle: u64, watched: bool) {
    if let Some(node) = GRAPH.lock().node(handle) {
        node.watched = watched;
    }
}

/// Takes a watched source that has been cancelled.
pub fn next_fired() -> Option<u64> {
    GRAPH.lock().fired.pop()
}

pub type Waker = Box<dyn Fn() + Send>;

/// Sets what is called when [`next_fired`] has news. The old waker is not running on return.
pub fn set_waker(waker: Option<Waker>) {
    *WAKER.lock() = waker;
}

/// Calls the waker.
pub fn wake() {
    if let Some(waker) = &*WAKER.lock() {
        waker();
    }
}

/// How many sources there are, and how many edges between them.
pub fn census() -> [usize; 2] {
    let graph = GRAPH.lock();
    [graph.live, graph.nodes.iter().map(|node| node.children.len()).sum()]
}

static GRAPH: Mutex<Graph> =
    Mutex::new(Graph { nodes: Vec::new(), free: Vec::new(), fired: Vec::new(), live: 0 });
static WAKER: Mutex<Option<Waker>> = Mutex::new(None);

struct Graph {
    /// By slot index.
    nodes: Vec<Node>,
    /// The next handle of each free slot.
    free: Vec<u64>,
    fired: Vec<u64>,
    live: usize,
}

#[derive(Default)]
struct Node {
    parents: Box<[u64]>,
    children: FxHashSet<u64>,
    watched: bool,
    cancelled_at: Option<Instant>,
}

impl Graph {
    fn node(&mut self, handle: u64) -> Option<&mut Node> {
        live_state(handle).and_then(|_| self.nodes.get_mut(index(handle)))
    }

    fn allocate(&mut self) -> u64 {
        let handle = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            GENERATION | (self.nodes.len() as u64 - 1)
        });
        set_state(handle, handle & !INDEX | LIVE);
        self.live += 1;
        handle
    }

    /// Marks the descendants of a source that was just marked, each after one of its parents.
    fn spread_from(&mut self, handle: u64) {
        let mut pending = Vec::new();
        let (mut next, now) = (Some(handle), Instant::now());
        while let Some(handle) = next {
            let node = &mut self.nodes[index(handle)];
            node.cancelled_at = Some(now);
            if std::mem::take(&mut node.watched) {
                self.fired.push(handle);
            }
            let children = std::mem::take(&mut node.children);
            pending.extend(children.into_iter().filter(|&child| mark(child, Cause::Parent)));
            next = pending.pop();
        }
    }
}

// A state word has the handle's generation, `LIVE`, and the cause in its low byte.
const GENERATION: u64 = 1 << 32;
const INDEX: u64 = GENERATION - 1;
const LIVE: u64 = 1 << 8;

/// Segment `n` has `FIRST_SEGMENT << n` slots. Together they cover every 32-bit index.
static SEGMENTS: [OnceLock<Box<[AtomicU64]>>; 25] = [const { OnceLock::new() }; 25];
const FIRST_SEGMENT: usize = 256;

fn index(handle: u64) -> usize {
    (handle & INDEX) as usize
}

/// The segment of a handle's slot, and its place in it.
fn locate(handle: u64) -> (usize, usize) {
    let position = index(handle) + FIRST_SEGMENT;
    let segment = (position / FIRST_SEGMENT).ilog2() as usize;
    (segment, position - (FIRST_SEGMENT << segment))
}

fn live_state(handle: u64) -> Option<u64> {
    let (segment, offset) = locate(handle);
    let state = SEGMENTS[segment].get()?[offset].load(SeqCst);
    (state & !0xff == handle & !INDEX | LIVE).then_some(state)
}

/// The caller holds the graph's lock.
fn set_state(handle: u64, state: u64) {
    let (segment, offset) = locate(handle);
    let slots = || (0..FIRST_SEGMENT << segment).map(|_| AtomicU64::new(0)).collect();
    SEGMENTS[segment].get_or_init(slots)[offset].store(state, SeqCst);
}

/// Gives a live, uncancelled source its cause. The caller holds the graph's lock.
fn mark(handle: u64, cause: Cause) -> bool {
    let uncancelled = live_state(handle).filter(|&state| state as u8 == 0);
    uncancelled.inspect(|state| set_state(handle, state | cause as u64)).is_some()
}
