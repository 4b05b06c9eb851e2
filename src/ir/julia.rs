//! Julia's dialect of LLVM IR: its address spaces and its pseudo-intrinsics.

use super::{Attribute, Builder, Call, Function, Inst, Opcode, Place, Type, Value};

/// The address spaces in which Julia keeps pointers that the collector must know about.
pub mod address_space {
    /// A reference to an object.
    pub const TRACKED: u32 = 10;
    /// A pointer into an object.
    pub const DERIVED: u32 = 11;
    /// A reference that the callee roots.
    pub const CALLEE_ROOTED: u32 = 12;
    /// A pointer into data that an object owns.
    pub const LOADED: u32 = 13;
}

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The functions that Julia's code generator calls and Julia's passes lower.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub(super) fn named(name: &[u8]) -> Option<Self> {
                $(if name == $name.as_bytes() { return Some(Self::$variant); })*
                None
            }
        }
    };
}

intrinsics! {
    GetPgcstack = "julia.get_pgcstack",
    GetPgcstackOrNew = "julia.get_pgcstack_or_new",
    /// `(task, size, type)`
    AllocObject = "julia.gc_alloc_obj",
    /// `(parent, children...)`
    WriteBarrier = "julia.write_barrier",
    PreserveBegin = "llvm.julia.gc_preserve_begin",
    PreserveEnd = "llvm.julia.gc_preserve_end",
    PointerFromObjref = "julia.pointer_from_objref",
    /// `(owner, data)`
    GcLoaded = "julia.gc_loaded",
    Typeof = "julia.typeof",
    Safepoint = "julia.safepoint",
    GcrootFlush = "julia.gcroot_flush",
    ExceptEnter = "julia.except_enter",
    Call = "julia.call",
    Call2 = "julia.call2",
    Call3 = "julia.call3",
    CancellationPoint = "julia.cancellation_point",
    /// LateLowerGC makes this and the ones below, and FinalLowerGC lowers them.
    NewGcFrame = "julia.new_gc_frame",
    PushGcFrame = "julia.push_gc_frame",
    PopGcFrame = "julia.pop_gc_frame",
    GetGcFrameSlot = "julia.get_gc_frame_slot",
    AllocBytes = "julia.gc_alloc_bytes",
    QueueRoot = "julia.queue_gc_root",
}

impl Call<'_> {
    /// Which of Julia's intrinsics this calls.
    pub fn julia_intrinsic(self) -> Option<Intrinsic> {
        self.callee()?.with_name(Intrinsic::named)
    }
}

impl Type<'_> {
    /// Whether this is, or holds, a pointer in one of the collector's address spaces.
    pub fn has_gc_pointer(self) -> bool {
        match self.address_space() {
            Some(space) => (address_space::TRACKED..=address_space::LOADED).contains(&space),
            None => self.contained().into_iter().any(Self::has_gc_pointer),
        }
    }
}

impl<'ir> Value<'ir> {
    /// The pointer that this one is derived from by offsets and casts alone.
    pub fn underlying_pointer(self) -> Self {
        let mut pointer = self;
        // An instruction in unreachable code may be its own operand, so the walk is bounded.
        for _ in 0..1024 {
            match pointer.as_inst().map(|inst| inst.opcode()) {
                Some(Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast) => {
                    pointer = pointer.operand(0);
                }
                _ => break,
            }
        }
        pointer
    }
}

impl<'ir> Function<'ir> {
    /// The address of the running task's `gcstack` field: the result of a call in the entry block,
    /// or else the parameter marked `"gcstack"`.
    pub fn pgcstack(self) -> Option<Value<'ir>> {
        let getter = self.entry().insts().filter_map(|inst| inst.as_call()).find(|call| {
            matches!(
                call.julia_intrinsic(),
                Some(Intrinsic::GetPgcstack | Intrinsic::GetPgcstackOrNew)
            )
        });
        getter.map(|call| call.value()).or_else(|| {
            let marked =
                |index| self.has_attribute(Place::Parameter(index), Attribute::Quoted("gcstack"));
            self.parameters()
                .zip(0..)
                .find(|&(_, index)| marked(index))
                .map(|(parameter, _)| parameter)
        })
    }

    /// [`Function::pgcstack`], which is added if need be, and the first instruction that may use it.
    /// The entry block's slots of a fixed size come before that, so the block can be split there.
    pub fn pgcstack_from_the_start(self) -> (Value<'ir>, Inst<'ir>) {
        let is_slot = |inst: &Inst<'_>| inst.allocated_bytes().is_some();
        let first = self.entry().insts().find(|inst| !is_slot(inst));
        let first = first.expect("a block has a terminator");
        let later = std::iter::successors(first.next(), |inst| inst.next());
        later.filter(is_slot).collect::<Vec<_>>().into_iter().for_each(|at| at.move_before(first));
        let pgcstack = self.pgcstack().unwrap_or_else(|| {
            let signature = self.module().pointer_type(0).function(&[], false);
            let getter = self.module().declare_function(Intrinsic::GetPgcstack.name(), signature);
            Builder::before(first).call(getter, &[]).value()
        });
        let Some(getter) = pgcstack.as_inst() else { return (pgcstack, first) };
        let is_plain =
            getter.as_call().and_then(Call::julia_intrinsic) == Some(Intrinsic::GetPgcstack);
        if is_plain && first.comes_before(getter) {
            getter.move_before(first);
        }
        (pgcstack, getter.next().expect("a call is no terminator"))
    }
}

/// The alias scope of the headers of `Array`s and `Memory`s.
pub const HEADERS: &str = "jnoalias_typemd";
