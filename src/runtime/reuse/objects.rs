//! What the tape knows of Julia's objects: their sizes, their headers and their references.

use std::ops::Range;

use super::Entry;
use crate::abi::julia::{
    CODE_MAX_WORLD, CODE_MIN_WORLD, LAYOUT_FIRST_POINTER, LAYOUT_POINTERS, TYPE_LAYOUT, TYPE_NAME,
};
use crate::runtime::julia::Object;

unsafe extern "C" {
    static jl_genericmemory_typename: usize;
}

const WORD: usize = size_of::<usize>();

/// A header below this is the number of a built-in type, and not an address.
const FIRST_TYPE_ADDRESS: usize = 4096;

/// As a pointer it is no address, as an integer it is huge, and as a float it is -3e133.
const POISON: u8 = 0xdb;

/// An object's size in whole words, as bytes, plus one for a `Memory` whose length was not known to
/// the compiler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shape(usize);

impl Shape {
    pub(super) const NONE: Self = Self(0);

    #[inline]
    pub(super) fn of_object(bytes: usize) -> Self {
        Self((bytes.max(1) + WORD - 1) & !(WORD - 1))
    }

    #[inline]
    pub(super) fn of_memory(bytes: usize) -> Self {
        Self(Self::of_object(bytes).0 + 1)
    }

    #[inline]
    pub(super) fn is_memory(self) -> bool {
        self.0 & 1 == 1
    }

    /// Whether a few such objects would crowd the processor's first cache.
    #[inline]
    pub(super) fn is_large(self) -> bool {
        self.0 > 1024
    }

    #[inline]
    pub(super) fn bytes(self) -> usize {
        self.0 & !1
    }
}

/// The type of a live object, as its header has it.
#[inline]
pub(super) unsafe fn tag_of(object: Object) -> usize {
    const COLLECTORS_BITS: usize = 15;
    // SAFETY: the word before an object is its header.
    unsafe { object.cast::<usize>().sub(1).read_volatile() & !COLLECTORS_BITS }
}

/// Whether a live code instance may be called in `world`.
pub(super) unsafe fn is_valid_in(code: Object, world: usize) -> bool {
    // SAFETY: deps/layout.c has checked the places of these words.
    let field = |offset| unsafe { code.byte_add(offset).cast::<usize>().read_volatile() };
    (field(CODE_MIN_WORLD)..=field(CODE_MAX_WORLD)).contains(&world)
}

/// Where an object may have references.
enum References {
    /// In these of its words.
    Fields(Range<usize>),
    /// It is a `Memory`, and has them in its elements or nowhere.
    Elements(bool),
}

impl Entry {
    /// Whether the object can stand for a new one.
    ///
    /// # Safety
    /// The entry is on the running thread's tape.
    #[inline]
    pub(super) unsafe fn fits(self, shape: Shape, tag: usize) -> bool {
        // SAFETY: an entry with a shape has an object, which no collection has freed.
        self.shape == shape && unsafe { tag_of(self.object) } == tag
    }

    /// The words of the object that may be references to others on the tape. A `Memory` has none,
    /// since all that is stored in one is taken off the tape first.
    ///
    /// # Safety
    /// The entry is in use on the running thread's tape.
    #[inline]
    pub(super) unsafe fn references<'a>(self) -> &'a [Object] {
        // SAFETY: as for this function. A word that is no reference is only ever compared.
        unsafe {
            let References::Fields(words) = self.find_references() else { return &[] };
            std::slice::from_raw_parts(self.object.cast::<Object>().add(words.start), words.len())
        }
    }

    #[inline]
    unsafe fn find_references(self) -> References {
        let size = self.shape.bytes() / WORD;
        // SAFETY: the object is alive, and so is its type, which is concrete and has a layout.
        // deps/layout.c has checked the places and sizes of the fields.
        unsafe {
            let ty = self.object.cast::<*const u8>().sub(1).read();
            if ty.addr() < FIRST_TYPE_ADDRESS {
                return References::Fields(0..size);
            }
            let layout = ty.add(TYPE_LAYOUT).cast::<*const u8>().read();
            let field = |offset| layout.add(offset).cast::<u32>().read() as usize;
            if ty.add(TYPE_NAME).cast::<usize>().read() == jl_genericmemory_typename {
                return References::Elements(field(LAYOUT_POINTERS) != 0);
            }
            References::Fields(match (field(LAYOUT_POINTERS), field(LAYOUT_FIRST_POINTER)) {
                (0, _) => 0..0,
                (1, first) => first..first + 1,
                (_, first) => first..size,
            })
        }
    }

    /// Overwrites the fields or the elements, so that any further use shows. References become null
    /// and a `Memory` keeps its own fields, since the collector may still come here.
    ///
    /// # Safety
    /// The entry is garbage on the running thread's tape, or is vacant.
    pub(super) unsafe fn poison(self) {
        if self.shape == Shape::NONE {
            return;
        }
        let (fields, size) = (self.object.cast::<usize>(), self.shape.bytes() / WORD);
        // SAFETY: the object has this many words. A `Memory` has two of its own, and then its
        // elements if the compiler knew its length. Otherwise the second points to them.
        unsafe {
            let (words, count, references) = match self.find_references() {
                References::Fields(references) => (fields, size, references),
                References::Elements(are_references) => {
                    let (elements, count) = match self.shape.is_memory() {
                        true => (fields.add(1).cast::<*mut usize>().read(), size),
                        false => (fields.add(2), size - 2),
                    };
                    (elements, count, if are_references { 0..count } else { 0..0 })
                }
            };
            for index in 0..count {
                let byte = if references.contains(&index) { 0 } else { POISON };
                words.add(index).write(usize::from_ne_bytes([byte; WORD]));
            }
        }
    }
}
