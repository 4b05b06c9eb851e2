//! GC frames: arrays of roots on the stack, chained from the task's `gcstack` field.
//!
//! A frame's first word encodes its number of roots, the second is the previous frame, and the
//! roots follow.

use std::cell::OnceCell;

use crate::ir::julia::address_space::TRACKED;
use crate::ir::{AliasTag, Builder, Call, Module, Type, Value};

const HEADER_WORDS: i64 = 2;
const FRAME_ALIGNMENT: u32 = 16;

/// Emits the frame operations of one function.
pub struct Frames<'ir> {
    module: Module<'ir>,
    pgcstack: Value<'ir>,
    root: Type<'ir>,
    word_bytes: u32,
    tag: OnceCell<AliasTag<'ir>>,
}

impl<'ir> Frames<'ir> {
    pub fn new(module: Module<'ir>, pgcstack: Value<'ir>) -> Self {
        let word_bytes = module.size_type().int_width().expect("an integer type") / 8;
        let root = module.pointer_type(TRACKED);
        Self { module, pgcstack, root, word_bytes, tag: OnceCell::new() }
    }

    fn tag(&self) -> Option<AliasTag<'ir>> {
        Some(*self.tag.get_or_init(|| self.module.julia_alias_tag("jtbaa_gcframe")))
    }

    fn index(&self, index: i64) -> Value<'ir> {
        self.module.int_type(32).const_int(index)
    }

    /// Replaces `call` by a zeroed frame.
    pub fn create(&self, at: &Builder<'ir>, call: Call<'ir>, roots: i64) {
        let words = roots + HEADER_WORDS;
        let slots = at.array_alloca(self.root, self.index(words), FRAME_ALIGNMENT);
        let frame = at.cast_pointer(slots.value(), call.ty());
        frame.take_name(call.value());
        let bytes = self.module.int_type(64).const_int(words * i64::from(self.word_bytes));
        // Volatile, because LLVM does not see that the collector reads the slots.
        let volatile = self.module.int_type(1).const_int(1);
        at.zero_memory(frame, bytes, FRAME_ALIGNMENT).set_operand(3, volatile);
        call.replace_with(frame);
    }

    /// Fills in the header, and only then makes the frame the head of the chain.
    pub fn push(&self, at: &Builder<'ir>, frame: Value<'ir>, roots: i64) {
        // The two low bits say that the roots are values, not addresses of values.
        let encoded = self.module.size_type().const_int(roots << 2);
        let count = at.element(self.root, frame, self.index(0));
        count.set_name("frame.nroots");
        at.store(encoded, count).describe_access(self.word_bytes, self.tag());
        let link = at.element(self.root, frame, self.index(1));
        link.set_name("frame.prev");
        let head = at.load(frame.ty(), self.pgcstack).describe_access(self.word_bytes, None);
        head.set_name("task.gcstack");
        at.store(head.value(), link).describe_access(self.word_bytes, self.tag());
        at.store(frame, self.pgcstack).describe_access(self.word_bytes, None);
    }

    pub fn pop(&self, at: &Builder<'ir>, frame: Value<'ir>) {
        let link = at.element(self.root, frame, self.index(1));
        let previous = at.load(self.root, link).describe_access(self.word_bytes, self.tag());
        previous.set_name("frame.prev");
        at.store(previous.value(), self.pgcstack).describe_access(self.word_bytes, self.tag());
    }

    /// The address of root number `root`.
    pub fn slot(&self, at: &Builder<'ir>, frame: Value<'ir>, root: Value<'ir>) -> Value<'ir> {
        at.element(self.root, frame, at.add(root, self.index(HEADER_WORDS)))
    }
}
