//! Emits the caches.

use rustc_hash::FxHashSet;

use super::plan::{Plan, Release};
use super::{MAX_CACHED_BYTES, Site};
use crate::ir::{
    AtomicOrdering, Attribute, Builder, Inst, IntPredicate, Place, Value, Variable, Variables,
};
use crate::passes::loop_barriers::remember_if_old;

/// A site's variables. The size and the type of the cached object are kept if they can vary.
struct Cache<'ir> {
    object: Variable,
    null: Value<'ir>,
    bytes: Option<Variable>,
    tag: Option<Variable>,
}

pub(super) fn install(plans: &[Plan<'_>]) {
    let mut guarded = FxHashSet::default();
    for late in plans.iter().flat_map(|plan| &plan.late_writes) {
        if guarded.insert(late.write) {
            remember_if_old(late.parent, late.write);
        }
    }
    let mut variables = Variables::default();
    let caches: Vec<Cache> = plans.iter().map(|plan| declare(plan.site, &mut variables)).collect();
    for (plan, cache) in plans.iter().zip(&caches) {
        plan.releases.iter().for_each(|release| empty(cache, release, &variables));
    }
    for (plan, cache) in plans.iter().zip(&caches) {
        // A cached `Vector` keeps its `Memory` alive, so the limit on that holds for it too.
        let kept = plans.iter().zip(&caches).filter(|(other, _)| {
            other.site.call == plan.site.call || other.holders.contains(&plan.site.call)
        });
        let sizes: Vec<Variable> = kept.filter_map(|(_, cache)| cache.bytes).collect();
        let object = take_or_allocate(plan.site, cache, &variables);
        keep(object, cache, &sizes, &variables);
    }
    variables.promote();
}

fn declare<'ir>(site: Site<'ir>, variables: &mut Variables<'ir>) -> Cache<'ir> {
    let (function, null) = (site.call.function(), site.call.ty().zero());
    let object = variables.declare(function, null);
    let [bytes, tag] = [site.bytes(), site.tag()].map(|operand| {
        (!operand.is_constant()).then(|| variables.declare(function, operand.ty().zero()))
    });
    Cache { object, null, bytes, tag }
}

fn empty<'ir>(cache: &Cache<'ir>, release: &Release<'ir>, variables: &Variables<'ir>) {
    let at = release.inst();
    let module = at.function().module();
    let bit = |value: bool| module.int_type(1).const_int(value.into());
    let builder = match release {
        Release::Catching(_) => Builder::after(at),
        _ if at.as_phi().is_some() => {
            Builder::before(at.block().first_insertion_point().expect("Julia has no funclets"))
        }
        _ => Builder::before(at),
    };
    let is_zero = |value: Value<'ir>| builder.compare(IntPredicate::EQ, value, value.ty().zero());
    let is_kept = match (release, at.as_phi()) {
        (Release::Unless(flag, _), _) => {
            let address = module.pointer_to_address(flag.as_ptr().addr());
            let flag =
                builder.volatile_load(module.int_type(8), address, AtomicOrdering::Monotonic);
            is_zero(is_zero(flag.value()))
        }
        (Release::Catching(enter), _) => is_zero(builder.struct_field(enter.value(), 0)),
        (&Release::Choosing(_, index), Some(phi)) => {
            let taken = phi.incoming_block(index);
            let edges: Vec<_> =
                phi.incoming().map(|(_, from)| (bit(from != taken), from)).collect();
            Builder::before(at).phi(module.int_type(1), &edges).value()
        }
        (&Release::Choosing(select, index), None) if !select.operand(0).ty().is_vector() => {
            // The select may have been harmless with a poison condition, but a branch is not.
            let condition = builder.frozen(select.operand(0)).value();
            if index == 1 { is_zero(condition) } else { condition }
        }
        _ => return variables.write(&builder, cache.object, cache.null),
    };
    let cached = variables.read(&builder, cache.object);
    variables.write(&builder, cache.object, builder.select(is_kept, cached, cache.null));
}

/// Puts the allocation on a side branch, and returns the phi that takes its place.
fn take_or_allocate<'ir>(
    site: Site<'ir>,
    cache: &Cache<'ir>,
    variables: &Variables<'ir>,
) -> Inst<'ir> {
    let call = site.call;
    let head = call.block();
    let miss = call.split_block_before("allocate");
    let join = call.next().expect("a call is no terminator").split_block_before("allocated");
    let hit = call.function().append_block("reuse");
    let shape = [(cache.bytes, site.bytes()), (cache.tag, site.tag())];
    let shape = shape.iter().filter_map(|&(variable, operand)| Some((variable?, operand)));

    head.terminator().erase();
    let builder = Builder::at_end(head).located_at(call.inst());
    let cached = variables.read(&builder, cache.object);
    let mut fits = builder.compare(IntPredicate::NE, cached, cache.null);
    for (variable, operand) in shape.clone() {
        let before = variables.read(&builder, variable);
        fits = builder.and(fits, builder.compare(IntPredicate::EQ, before, operand));
    }
    builder.branch(fits, hit, miss);

    let leave_hit = Builder::at_end(hit).located_at(call.inst()).jump(join);
    remember_if_old(cached, leave_hit);

    let first = join.insts().next().expect("a block is never empty");
    let object = Builder::before(first).phi(call.ty(), &[(cached, leave_hit.block())]);
    call.replace_all_uses_with(object.value());
    object.add_incoming(call.value(), miss);

    call.add_attribute(Place::Function, Attribute::Builtin("cold"));
    let builder = Builder::after(call.inst());
    shape.for_each(|(variable, operand)| variables.write(&builder, variable, operand));
    if site.length.is_none() {
        // LLVM may have dropped the stores to fields that are never read, but the cache is a root.
        builder.zero_memory(call.value(), site.bytes(), 8);
    }
    object.inst()
}

/// Caches `object`, unless one of `sizes` is over the limit.
fn keep<'ir>(
    object: Inst<'ir>,
    cache: &Cache<'ir>,
    sizes: &[Variable],
    variables: &Variables<'ir>,
) {
    let builder = Builder::after(object);
    // The previous object's last reads stay before this one's first writes, whatever their tags.
    builder.signal_fence();
    let kept = sizes.iter().fold(object.value(), |kept, &size| {
        let size = variables.read(&builder, size);
        let limit = size.ty().const_int(MAX_CACHED_BYTES as i64);
        builder.select(builder.compare(IntPredicate::ULE, size, limit), kept, cache.null)
    });
    variables.write(&builder, cache.object, kept);
}
