//! Allocation and the slow path of a write barrier, as calls to the runtime.

use crate::abi::symbol;
use crate::ir::julia::address_space::TRACKED;
use crate::ir::{Builder, Call, Function, IntPredicate, Module, Pools, Promise, Type};
use crate::passes::cancellation::Emitter;

/// A service of the runtime. Julia and our library each have an entry point for it.
#[derive(Clone, Copy)]
enum Service {
    /// `(object)`
    QueueRoot,
    /// `(thread, pool offset, cell size, type)`
    SmallAlloc,
    /// `(thread, size with the tag, type)`
    BigAlloc,
    /// `(thread, size, type)`
    AllocTyped,
}

impl Service {
    fn symbol(self, reset_safe: bool) -> &'static str {
        let (julias, ours) = match self {
            Self::QueueRoot => ("ijl_gc_queue_root", symbol::QUEUE_ROOT),
            Self::SmallAlloc => ("ijl_gc_small_alloc", symbol::SMALL_ALLOC),
            Self::BigAlloc => ("ijl_gc_big_alloc", symbol::BIG_ALLOC),
            Self::AllocTyped => ("ijl_gc_alloc_typed", symbol::ALLOC_TYPED),
        };
        if reset_safe { ours } else { julias }
    }

    fn signature(self, module: Module<'_>) -> Type<'_> {
        let (object, thread) = (module.pointer_type(TRACKED), module.pointer_type(0));
        let (int, word) = (module.int_type(32), module.size_type());
        match self {
            Self::QueueRoot => module.void_type().function(&[object], false),
            Self::SmallAlloc => object.function(&[thread, int, int, word], false),
            Self::BigAlloc | Self::AllocTyped => object.function(&[thread, word, word], false),
        }
    }

    /// Our entry points promise nothing about their effects: they read and write the region's slot,
    /// and may not return. No store may move across them.
    fn declare(self, module: Module<'_>, reset_safe: bool) -> Function<'_> {
        use Promise::*;
        let allocator =
            |size| [NoUnwind, WillReturn, Allocates, SizeIsArgument(size), ReadsOnlyArguments];
        let (effects, result): (&[Promise], &[Promise]) = match self {
            Self::QueueRoot => (&[AccessesOnlyArguments], &[]),
            Self::SmallAlloc => (&allocator(2), &[NoAlias, NonNull]),
            Self::BigAlloc | Self::AllocTyped => (&allocator(1), &[NoAlias, NonNull]),
        };
        let effects = if reset_safe { &[] } else { effects };
        module.add_function(self.symbol(reset_safe), self.signature(module), effects, result)
    }
}

/// Emits the runtime calls of one module.
pub struct Heap<'ir> {
    module: Module<'ir>,
    /// `None` outside Julia, where every allocation leaves the choice of a pool to the runtime.
    pools: Option<Pools>,
    /// Finds the thread's slot, where that is known to be the home of its region.
    regions: Option<Emitter<'ir>>,
}

impl<'ir> Heap<'ir> {
    pub fn new(module: Module<'ir>, pools: Option<Pools>, regions: Option<Emitter<'ir>>) -> Self {
        Self { module, pools, regions }
    }

    /// FinalLowerGC declares them all, used or not.
    pub fn declare_julia_entry_points(&self) {
        use Service::*;
        for service in [QueueRoot, SmallAlloc, BigAlloc, AllocTyped] {
            self.entry_point(service, false);
        }
    }

    fn entry_point(&self, service: Service, reset_safe: bool) -> Function<'ir> {
        let declared = self.module.function(service.symbol(reset_safe));
        declared.unwrap_or_else(|| service.declare(self.module, reset_safe))
    }

    /// The call that does the work of `julia.gc_alloc_bytes(thread, size, type)`.
    pub fn allocate(&self, at: &Builder<'ir>, site: Call<'ir>, reset_safe: bool) -> Call<'ir> {
        let (thread, size, ty) = (site.operand(0), site.operand(1), site.operand(2));
        let (int, word) = (self.module.int_type(32), self.module.size_type());
        let word_bytes = u64::from(word.int_width().expect("an integer type") / 8);
        let emit = |service: Service, arguments: &[_]| {
            // A ccall may have declared the symbol already, with types of its own.
            let mut callee = self.entry_point(service, reset_safe).value();
            // Most reset sites run with no region, and then go straight to Julia's allocator.
            if let Some(regions) = self.regions.as_ref().filter(|_| reset_safe) {
                let region = regions.read(at, word, regions.slot(at), 0);
                let is_outside = at.compare(IntPredicate::EQ, region, word.zero());
                callee = at.select(is_outside, self.entry_point(service, false).value(), callee);
            }
            at.call_as(service.signature(self.module), callee, arguments)
        };
        let call = match size
            .as_uint()
            .zip(self.pools)
            .map(|(size, pools)| (size, pools.for_size(size)))
        {
            Some((_, Some(pool))) => {
                let [offset, cell] = [pool.offset, pool.cell_size].map(|n| int.const_int(n.into()));
                emit(Service::SmallAlloc, &[thread, offset, cell, ty])
            }
            Some((size, None)) => {
                let with_tag = word.const_int(size.wrapping_add(word_bytes) as i64);
                emit(Service::BigAlloc, &[thread, with_tag, ty])
            }
            None => emit(Service::AllocTyped, &[thread, at.resize_unsigned(size, word), ty]),
        };
        let aligned = Promise::Aligned(site.result_alignment().unwrap_or(1).max(word_bytes));
        match size.as_uint().unwrap_or(word_bytes) {
            0 => call.adopt_attributes(&[aligned]),
            bytes => call.adopt_attributes(&[aligned, Promise::Dereferenceable(bytes)]),
        }
        call
    }

    /// Points `julia.queue_gc_root(object)` at the runtime.
    pub fn queue_root(&self, site: Call<'ir>, reset_safe: bool) {
        let callee = self.entry_point(Service::QueueRoot, reset_safe);
        if reset_safe {
            // A new call, so that none of the site's attributes is left.
            let signature = Service::QueueRoot.signature(self.module);
            Builder::before(site.inst()).call_as(signature, callee.value(), &[site.operand(0)]);
            site.erase();
        } else {
            site.set_operand(site.operand_count() - 1, callee.value());
        }
    }
}
