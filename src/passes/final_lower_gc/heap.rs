//! Allocation and the slow path of a write barrier, as calls to the runtime.

use crate::abi::symbol;
use crate::ir::julia::address_space::TRACKED;
use crate::ir::{Builder, Call, Function, Module, Place, Pools, Type};

/// LLVM's encodings of `memory(argmem: ..., inaccessiblemem: readwrite)` and `allockind("alloc")`.
const READS_ARGUMENTS: (&str, u64) = ("memory", 0b11_01);
const WRITES_ARGUMENTS: (&str, u64) = ("memory", 0b11_11);
const ALLOCATES: (&str, u64) = ("allockind", 1);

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

    /// Which argument of an allocator is a size.
    fn size_argument(self) -> Option<u64> {
        match self {
            Self::QueueRoot => None,
            Self::SmallAlloc => Some(2),
            Self::BigAlloc | Self::AllocTyped => Some(1),
        }
    }

    /// Our entry points promise nothing about their effects: they read and write the region's slot,
    /// and may not return. No store may move across them.
    fn describe(self, function: Function<'_>, reset_safe: bool) {
        let effects = |effects: &[(&str, u64)]| {
            if !reset_safe {
                function.add_integer_attributes(Place::Function, effects);
            }
        };
        let Some(size) = self.size_argument() else { return effects(&[WRITES_ARGUMENTS]) };
        // The low half of `allocsize` would name an argument that counts elements.
        let sized = ("allocsize", size << 32 | u64::from(u32::MAX));
        effects(&[("nounwind", 0), ("willreturn", 0), ALLOCATES, sized, READS_ARGUMENTS]);
        function.add_integer_attributes(Place::Return, &[("noalias", 0), ("nonnull", 0)]);
    }
}

/// Emits the runtime calls of one module.
pub struct Heap<'ir> {
    module: Module<'ir>,
    pools: Pools,
}

impl<'ir> Heap<'ir> {
    pub fn new(module: Module<'ir>, pools: Pools) -> Self {
        Self { module, pools }
    }

    /// FinalLowerGC declares them all, used or not.
    pub fn declare_julia_entry_points(&self) {
        use Service::*;
        for service in [QueueRoot, SmallAlloc, BigAlloc, AllocTyped] {
            self.entry_point(service, false);
        }
    }

    fn entry_point(&self, service: Service, reset_safe: bool) -> Function<'ir> {
        let name = service.symbol(reset_safe);
        self.module.function(name).unwrap_or_else(|| {
            let function = self.module.declare_function(name, service.signature(self.module));
            service.describe(function, reset_safe);
            function
        })
    }

    /// The call that does the work of `julia.gc_alloc_bytes(thread, size, type)`.
    pub fn allocate(&self, at: &Builder<'ir>, site: Call<'ir>, reset_safe: bool) -> Call<'ir> {
        let (thread, size, ty) = (site.operand(0), site.operand(1), site.operand(2));
        let (int, word) = (self.module.int_type(32), self.module.size_type());
        let word_bytes = u64::from(word.int_width().expect("an integer type") / 8);
        let emit = |service: Service, arguments: &[_]| {
            // A ccall may have declared the symbol already, with types of its own.
            let (callee, signature) =
                (self.entry_point(service, reset_safe), service.signature(self.module));
            let call = at.call_as(signature, callee.value(), arguments);
            if callee.signature() == signature {
                call.adopt_attributes(callee);
            }
            call
        };
        let call = match size.as_uint().map(|size| (size, self.pools.for_size(size))) {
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
        let alignment = site.result_alignment().unwrap_or(1).max(word_bytes);
        call.add_integer_attribute(Place::Return, "align", alignment);
        let readable = size.as_uint().unwrap_or(word_bytes);
        if readable > 0 {
            call.add_integer_attribute(Place::Return, "dereferenceable", readable);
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
