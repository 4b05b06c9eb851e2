//! Decides what each safepoint of a function relocates.
//!
//! A resumption relocates the pointers that are live into it, less those that never move or are
//! recomputed, and with them their bases. That is enough for every later use of a base: going back
//! from a pointer's use, some pointer with the same base is live all the way to the base itself.

use rustc_hash::FxHashMap;

use super::bases::Bases;
use super::emit::Emitter;
use super::prepare::Survey;
use super::recompute::{Recipe, recompute};
use super::rename::Renamer;
use super::{Holders, aggregates, calls, intrinsics, is_gc_pointer, prepare};
use crate::analysis::stretches::{Liveness, Stretch, Stretches, reader};
use crate::ir::{Analyses, Function, Remark, Use, Value};
use crate::passes::Refusal;

/// The budget for the total length of a function's live ranges, which bounds the relocations and
/// the time to place them.
const FREE_STEPS: usize = 1 << 24;
const STEPS_PER_INSTRUCTION: usize = 64;

/// A pointer that is relocated somewhere.
pub(super) struct Root<'ir> {
    /// Its definition before any relocation.
    pub value: Value<'ir>,
    pub definition: Stretch,
    /// An index into [`Plan::roots`].
    pub base: u32,
    /// Its `gc.relocate` calls so far, each with its resumption.
    pub relocations: Vec<(Stretch, Value<'ir>)>,
    /// Its entries in live bundles so far: the statepoint's stretch, and the entry's number.
    pub listings: Vec<(Stretch, u32)>,
}

/// The rewrite of one function.
pub(super) struct Plan<'ir> {
    pub stretches: Stretches<'ir>,
    pub roots: Vec<Root<'ir>>,
    pub root_of: FxHashMap<Value<'ir>, u32>,
    /// For each stretch, the roots that are relocated on the way into it, in increasing order.
    pub relocated: Vec<Vec<u32>>,
    /// The entries of all the live bundles, one bundle after another.
    listed: Vec<Value<'ir>>,
}

/// A pointer, and the resumptions that it is live into.
type Crossing<'ir> = (Value<'ir>, Vec<Stretch>);

impl<'ir> Plan<'ir> {
    /// `None` for a function that has no safepoint.
    pub fn of(
        function: Function<'ir>,
        analyses: &mut Analyses<'ir>,
    ) -> Result<Option<Self>, Refusal> {
        analyses.prune_unreachable(function);
        let Survey {
            mut safepoints,
            queries,
            hidden_bases,
            masked_loads,
            has_single_entry_phis,
            has_aggregates,
        } = Survey::of(function, analyses)?;
        if safepoints.is_empty() && queries.is_empty() {
            return Ok(None);
        }
        prepare::isolate_invoke_targets(&safepoints)?;
        if has_aggregates {
            aggregates::split(function);
        }
        masked_loads.into_iter().for_each(intrinsics::separate_pass_through);
        if has_single_entry_phis {
            prepare::fold_single_entry_phis(function);
        }
        hidden_bases.into_iter().for_each(prepare::expose_base);
        let mut bases = Bases::default();
        intrinsics::expand(&queries, &mut safepoints, &mut bases)?;
        if safepoints.is_empty() {
            return Ok(None);
        }

        let mut stretches = Stretches::of(function, &safepoints);
        let crossings = find_crossings(function, &stretches)?;
        for (twin, original) in bases.find(crossings.iter().map(|crossing| crossing.0))? {
            stretches.record(twin, original);
        }
        let relocated = vec![Vec::new(); stretches.count()];
        let mut plan = Self {
            stretches,
            roots: Vec::new(),
            root_of: FxHashMap::default(),
            relocated,
            listed: Vec::new(),
        };
        let recipes = plan.choose_roots(crossings, &bases);
        plan.check_landing_pads()?;
        recompute(&recipes, &mut plan.stretches);
        Ok(Some(plan))
    }

    /// Wraps the safepoints, and makes each use of a root read its latest relocation.
    pub fn carry_out(mut self, emitter: &mut Emitter<'ir>) {
        let safepoints = self.stretches.safepoints().to_vec();
        let tokens: Vec<_> = safepoints.into_iter().map(|s| emitter.wrap(s, &mut self)).collect();
        let mut renamer = Renamer::new(&self.stretches);
        self.roots.into_iter().for_each(|root| renamer.rename(&root, &mut self.listed));
        let mut listed = self.listed.into_iter();
        for (token, count) in tokens {
            // The live bundle is the last before an invoke's two targets and the callee.
            let end = token.operand_count() - if token.is_terminator() { 3 } else { 1 };
            (end - count..end)
                .zip(&mut listed)
                .for_each(|(at, value)| token.set_operand(at, value));
        }
    }

    /// Adds a root to the live bundle that is being made in `stretch`. Returns a placeholder.
    pub fn list(&mut self, root: u32, stretch: Stretch) -> Value<'ir> {
        let root = &mut self.roots[root as usize];
        root.listings.push((stretch, self.listed.len() as u32));
        self.listed.push(root.value);
        root.value.ty().poison()
    }

    /// Fills in the roots, and returns the recipes of the pointers that need not be any.
    fn choose_roots(
        &mut self,
        crossings: Vec<Crossing<'ir>>,
        bases: &Bases<'ir>,
    ) -> Vec<Recipe<'ir>> {
        let mut recipes = Vec::new();
        for (pointer, resumptions) in crossings {
            let base = bases.of(pointer).value;
            if base.is_constant() {
                continue;
            }
            let base_root = self.root(base, None);
            let mut derived_root = None;
            if pointer != base {
                match Recipe::of(pointer, bases) {
                    Some(recipe) => recipes.push(recipe),
                    None => derived_root = Some(self.root(pointer, Some(base_root))),
                }
            }
            for stretch in resumptions {
                let roots = std::iter::once(base_root).chain(derived_root);
                self.relocated[stretch as usize].extend(roots);
            }
        }
        for roots in &mut self.relocated {
            roots.sort_unstable();
            roots.dedup();
        }
        recipes
    }

    fn root(&mut self, value: Value<'ir>, base: Option<u32>) -> u32 {
        *self.root_of.entry(value).or_insert_with(|| {
            let (index, definition) = (self.roots.len() as u32, self.stretches.definition(value));
            let base = base.unwrap_or(index);
            self.roots.push(Root {
                value,
                definition,
                base,
                relocations: Vec::new(),
                listings: Vec::new(),
            });
            index
        })
    }

    /// A relocate on an unwind path takes the landing pad as its token.
    fn check_landing_pads(&self) -> Result<(), Refusal> {
        for unwind in self.stretches.safepoints().iter().filter_map(|safepoint| safepoint.unwind) {
            let pad = prepare::landing_pad(self.stretches.block(unwind));
            if !pad.ty().is_token() && !self.relocated[unwind as usize].is_empty() {
                return Err(format!(
                    "a GC pointer is live into a landing pad of type {}, and can only be \
                     relocated at a `landingpad token`",
                    pad.ty()
                ));
            }
        }
        Ok(())
    }
}

/// The GC pointers that are live across some safepoint.
fn find_crossings<'ir>(
    function: Function<'ir>,
    stretches: &Stretches<'ir>,
) -> Result<Vec<Crossing<'ir>>, Refusal> {
    let mut liveness = Liveness::new(stretches);
    let mut holders = Holders::default();
    let mut crossings = Vec::new();
    for value in function.parameters().chain(function.insts().map(|inst| inst.value())) {
        let ty = value.ty();
        if !holders.includes(ty) {
            continue;
        }
        let needed_in = value.uses().into_iter().map(|edge| needed_in(edge, stretches));
        let resumptions = liveness.resumptions(stretches.definition(value), needed_in);
        check_budget(function, liveness.steps(), stretches)?;
        if resumptions.is_empty() {
            continue;
        }
        if !is_gc_pointer(ty) || ty.is_scalable_vector() {
            return Err(format!(
                "`{value}` is live across a safepoint, but only pointers and fixed vectors of \
                 them can be relocated. An aggregate is split into those if it has at most {} \
                 pieces and is not deopt state",
                aggregates::MOST_PIECES
            ));
        }
        crossings.push((value, resumptions));
    }
    Ok(crossings)
}

/// Code without its relocations would be wrong, so a function past the budget is refused.
fn check_budget(
    function: Function<'_>,
    steps: usize,
    stretches: &Stretches<'_>,
) -> Result<(), Refusal> {
    let budget = FREE_STEPS + STEPS_PER_INSTRUCTION * stretches.inst_count();
    if steps <= budget {
        return Ok(());
    }
    let reason =
        format!("the live ranges of the GC pointers are over the budget of {budget} steps");
    let entry = function.entry().terminator();
    entry.remark(c"rust-rewrite-statepoints", Remark::Missed, "Budget", || reason.clone());
    Err(reason)
}

/// A call's arguments are the callee's to keep. Its deopt state may be read until it returns.
fn needed_in<'ir>(edge: Use<'ir>, stretches: &Stretches<'ir>) -> Stretch {
    match calls::deopt_holder(edge).and_then(|call| stretches.as_safepoint(call.inst())) {
        Some(safepoint) => safepoint.after,
        None => stretches.position(reader(edge)).stretch,
    }
}
