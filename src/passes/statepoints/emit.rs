//! Wraps safepoints in statepoints, and adds their relocates and results.
//!
//! Which relocation of a root reaches a statepoint is not known until all are made. So the live
//! bundle starts out as poison, and renaming fills it in.

use rustc_hash::FxHashMap;

use super::plan::Plan;
use super::{calls, derived_name, prepare};
use crate::analysis::stretches::{Safepoint, Stretch};
use crate::ir::statepoint::{Directives, LIVE_BUNDLE, RELOCATE, RESULT, STATEPOINT, Statepoint};
use crate::ir::{
    AttributeKinds, Block, Builder, Call, Convention, Function, Inst, Module, Place, Type, Value,
};

/// The attributes of a call that are untrue of its statepoint, or that count its arguments.
const NOT_INHERITED: [&str; 8] = [
    "memory",
    "nofree",
    "nosync",
    "speculatable",
    "returned",
    "allocsize",
    "allockind",
    "allocalign",
];

/// Makes the statepoints of one module.
pub(super) struct Emitter<'ir> {
    module: Module<'ir>,
    declarations: FxHashMap<(&'static str, Type<'ir>), Function<'ir>>,
    not_inherited: AttributeKinds,
    /// The `i32` constants from zero up.
    indices: Vec<Value<'ir>>,
}

impl<'ir> Emitter<'ir> {
    pub fn new(module: Module<'ir>) -> Self {
        let directives = &[Directives::ID, Directives::PATCH_BYTES];
        let not_inherited = AttributeKinds::named(&NOT_INHERITED, directives);
        Self { module, declarations: FxHashMap::default(), not_inherited, indices: Vec::new() }
    }

    /// Replaces a call with its statepoint. Returns that, and the number of its live pointers.
    pub fn wrap(&mut self, safepoint: Safepoint<'ir>, plan: &mut Plan<'ir>) -> (Inst<'ir>, u32) {
        let Safepoint { call, before, after, unwind } = safepoint;
        let mut live = plan.relocated[after as usize].clone();
        if let Some(unwind) = unwind {
            live.extend(&plan.relocated[unwind as usize]);
            live.sort_unstable();
            live.dedup();
        }
        let placeholders = live.iter().map(|&root| plan.list(root, before)).collect();
        let mut builder = Builder::before(call.inst());
        let token = self.statepoint(&builder, call, placeholders);
        plan.stretches.record(token, call.inst());

        if let Some((normal, unwinding)) = call.invoke_targets() {
            let at_start_of = |block: Block<'ir>| {
                let start = block.first_insertion_point().expect("there are no funclets");
                Builder::before(start).located_at(token)
            };
            let (pad, unwind) = (prepare::landing_pad(unwinding), unwind.expect("an invoke"));
            self.relocate(&at_start_of(unwinding), pad, unwind, &live, plan);
            builder = at_start_of(normal);
        }
        let root = plan.root_of.get(&call.value()).copied();
        if call.is_used() || call.is_in_debug_info() || root.is_some() {
            let result = builder.call(self.declare(RESULT, call.ty()), &[token.value()]);
            result.inherit_attributes(Place::Return, (call, Place::Return), &self.not_inherited);
            result.take_name(call.value());
            call.replace_all_uses_with(result.value());
            if let Some(root) = root {
                plan.roots[root as usize].value = result.value();
            }
        }
        self.relocate(&builder, token, after, &live, plan);
        call.erase();
        (token, live.len() as u32)
    }

    fn statepoint(
        &mut self,
        builder: &Builder<'ir>,
        call: Call<'ir>,
        live: Vec<Value<'ir>>,
    ) -> Inst<'ir> {
        let directives = Directives::of(call);
        let mut arguments = vec![
            self.module.int_type(64).const_int(directives.id_or_default() as i64),
            self.module.int_type(32).const_int(directives.patch_bytes_or_default().into()),
            call.target(),
            self.index(call.argument_count() as usize),
            self.index(calls::flags(call).bits() as usize),
        ];
        arguments.extend(call.arguments().chain([self.index(0); 2]));
        let mut bundles = call.copied_bundles();
        // "deopt" goes before "gc-transition".
        bundles.sort_by_key(|bundle| bundle.0);
        bundles.extend((!live.is_empty()).then_some((LIVE_BUNDLE.as_bytes(), live)));

        let intrinsic = self.declare(STATEPOINT, call.target().ty());
        let callee = (intrinsic.signature(), intrinsic.value());
        let token = builder.call_like(call, callee, &arguments, &bundles);
        token.set_element_type(Statepoint::CALLEE, call.signature());
        token.inherit_attributes(Place::Function, (call, Place::Function), &self.not_inherited);
        for index in 0..call.argument_count() {
            let place = Place::Parameter(Statepoint::FIRST_CALL_ARGUMENT + index);
            token.inherit_attributes(place, (call, Place::Parameter(index)), &self.not_inherited);
        }
        token.inst()
    }

    /// Adds the relocates of one resumption. `live` is the roots in the statepoint's bundle.
    fn relocate(
        &mut self,
        builder: &Builder<'ir>,
        token: Inst<'ir>,
        resumption: Stretch,
        live: &[u32],
        plan: &mut Plan<'ir>,
    ) {
        for index in std::mem::take(&mut plan.relocated[resumption as usize]) {
            let root = &mut plan.roots[index as usize];
            let [base, derived] = [root.base, index].map(|wanted| {
                self.index(live.binary_search(&wanted).expect("a base is live with its pointers"))
            });
            let intrinsic = self.declare(RELOCATE, root.value.ty());
            let relocate = builder.call(intrinsic, &[token.value(), base, derived]);
            // So that no register is saved around what is not really a call.
            relocate.use_convention(Convention::Cold);
            // Naming every one would take a quarter of the time of the pass.
            if root.relocations.is_empty() {
                relocate.set_name(&derived_name(root.value, ".relocated"));
            }
            root.relocations.push((resumption, relocate.value()));
        }
    }

    fn declare(&mut self, name: &'static str, overload: Type<'ir>) -> Function<'ir> {
        let declare = || self.module.overloaded_intrinsic(name, overload);
        *self.declarations.entry((name, overload)).or_insert_with(declare)
    }

    fn index(&mut self, index: usize) -> Value<'ir> {
        for next in self.indices.len()..=index {
            self.indices.push(self.module.int_type(32).const_int(next as i64));
        }
        self.indices[index]
    }
}
