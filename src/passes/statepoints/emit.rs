//! Wraps safepoints in statepoints, and adds their relocates and results.
//!
//! A statepoint is made with the original definitions of its roots as operands, like any other use
//! of them. Renaming then gives it the right relocation of each.

use rustc_hash::FxHashMap;

use super::plan::Plan;
use super::{calls, derived_name, prepare};
use crate::analysis::stretches::{Safepoint, Stretch};
use crate::ir::statepoint::{Directives, LIVE_BUNDLE, RELOCATE, RESULT, STATEPOINT, Statepoint};
use crate::ir::{
    AttributeKinds, Builder, Call, Convention, Function, Inst, Module, Place, Type, Value,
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

    pub fn wrap_safepoints(&mut self, plan: &mut Plan<'ir>) {
        let safepoints = plan.stretches.safepoints().to_vec();
        let results: Vec<_> = safepoints.iter().map(|&found| self.wrap(found, plan)).collect();
        // One safepoint's result may be a root of another, so no call goes until all are wrapped.
        for (Safepoint { call, .. }, result) in safepoints.into_iter().zip(results) {
            let name = call.name();
            let Some(result) = result else {
                call.erase();
                continue;
            };
            call.replace_with(result);
            result.set_name(&name);
            if let Some(&root) = plan.root_of.get(&call.value()) {
                plan.roots[root as usize].value = result;
            }
        }
    }

    /// Returns the `gc.result`, if the call needs one.
    fn wrap(&mut self, safepoint: Safepoint<'ir>, plan: &mut Plan<'ir>) -> Option<Value<'ir>> {
        let Safepoint { call, after, unwind, .. } = safepoint;
        let mut live = plan.relocated[after as usize].clone();
        if let Some(unwind) = unwind {
            live.extend(&plan.relocated[unwind as usize]);
            live.sort_unstable();
            live.dedup();
        }
        let mut builder = Builder::before(call.inst());
        let values = live.iter().map(|&root| plan.roots[root as usize].value).collect();
        let token = self.statepoint(&builder, call, values);
        plan.stretches.record(token, call.inst());

        let at_start_of = |stretch: Stretch, plan: &Plan<'ir>| {
            let start = plan.stretches.block(stretch).first_insertion_point();
            Builder::before(start.expect("there are no funclets")).located_at(call.inst())
        };
        if let Some(unwind) = unwind {
            let pad = prepare::landing_pad(plan.stretches.block(unwind));
            self.relocate(&at_start_of(unwind, plan), pad, unwind, &live, plan);
            builder = at_start_of(after, plan);
        }
        let is_needed = call.is_used() || plan.root_of.contains_key(&call.value());
        let result = is_needed.then(|| {
            let result = builder.call(self.declare(RESULT, call.ty()), &[token.value()]);
            result.inherit_attributes(Place::Return, (call, Place::Return), &self.not_inherited);
            result.value()
        });
        self.relocate(&builder, token, after, &live, plan);
        result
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
            relocate.set_name(&derived_name(root.value, ".relocated"));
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
