//! Lowers points. All the points of a function share one buffer, since regions never nest.
//!
//! A point whose frame's region is still live does nothing more. Any other goes: unpublish,
//! safepoint, save, `setjmp`, publish. So the buffer is never written while a signal could use it.
//!
//! With our runtime, the second return of `setjmp` only throws, and reads nothing but the buffer.
//! Resuming there would be unsound, because later code may have reused spill slots and roots.

use std::mem::{offset_of, size_of};

use super::emit::Emitter;
use super::layout::Home;
use crate::abi::{Region, Site, Slot, symbol};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Attribute, Builder, Function, Inst, IntPredicate, Place, Value};

/// Upstream's `jl_reset_ctx_t`.
mod upstream {
    pub const SP: usize = 0;
    pub const GCSTACK: usize = 8;
    pub const EH: usize = 16;
    pub const JMP_BUF: usize = 24;
    /// Windows aligns a `jmp_buf` to 16 bytes.
    pub const WINDOWS_JMP_BUF: usize = 32;
}

pub struct Points<'a, 'ir> {
    emit: &'a Emitter<'ir>,
    function: Function<'ir>,
    pub buffer: Value<'ir>,
    /// Keeps an explicit token alive for as long as the buffer refers to it.
    token_root: Option<Value<'ir>>,
}

fn alloca_builder(function: Function<'_>) -> Builder<'_> {
    Builder::before(function.entry().insts().next().expect("a block has a terminator"))
}

impl<'a, 'ir> Points<'a, 'ir> {
    /// Makes the buffer.
    pub fn new(emit: &'a Emitter<'ir>, function: Function<'ir>) -> Self {
        let header = size_of::<Region>().max(upstream::WINDOWS_JMP_BUF);
        let bytes = emit.module.int_type(8).array((header + emit.layout.jmp_buf) as u64);
        let buffer = alloca_builder(function).alloca(bytes, align_of::<Region>() as u32, "region");
        if emit.layout.home == Home::ThreadSlot {
            let at = Builder::after(emit.pgcstack.as_inst().unwrap_or(buffer));
            emit.write(&at, emit.slot(&at), buffer.value(), offset_of!(Region, slot));
        }
        Self { emit, function, buffer: buffer.value(), token_root: None }
    }

    pub fn lower(&mut self, point: Inst<'ir>, token: Option<Value<'ir>>) {
        match self.emit.layout.home {
            Home::ThreadSlot => self.lower_for_our_runtime(point, token),
            Home::TaskField(_) => self.lower_for_upstream(point),
        }
    }

    fn lower_for_our_runtime(&mut self, point: Inst<'ir>, token: Option<Value<'ir>>) {
        let (emit, buffer, pointer) = (self.emit, self.buffer, self.emit.pointer());
        let at = Builder::before(point);
        let key = key_of(emit, &at, token);
        // If the task has moved since, that thread's slot does not hold this buffer.
        let last_slot = emit.read(&at, pointer, buffer, offset_of!(Region, slot));
        let is_closed = at.compare(IntPredicate::NE, emit.read(&at, pointer, last_slot, 0), buffer);
        let checked = emit.read(&at, pointer, last_slot, offset_of!(Slot, checked));
        let is_unchecked = at.compare(IntPredicate::NE, checked, key);
        let end = point.rarely_before(at.or(is_closed, is_unchecked), "establish");

        let at = Builder::before(end);
        let slot = emit.slot(&at);
        emit.clear(&at, slot);
        if let Some(token) = token {
            emit.write(&at, token, self.token_root(), 0);
        }
        emit.safepoint(&at);
        emit.poll(end, slot, key, Site::Explicit);

        let at = Builder::before(end);
        let source = emit.read(&at, emit.module.int_type(64), slot, offset_of!(Slot, source));
        for (value, field) in [
            (slot, offset_of!(Region, slot)),
            (key, offset_of!(Region, key)),
            (source, offset_of!(Region, source)),
            (emit.load_task_field(&at, emit.layout.gcstack), offset_of!(Region, gcstack)),
            (emit.load_task_field(&at, emit.layout.eh), offset_of!(Region, eh)),
            (emit.module.size_type().zero(), offset_of!(Region, parkable)),
        ] {
            emit.write(&at, value, buffer, field);
        }
        let returned = self.setjmp(&at, offset_of!(Region, jmp_buf));
        self.throw_if(end, at.compare(IntPredicate::NE, returned, returned.ty().zero()));

        // A signal that came before the publication was dropped, so the request is read again.
        emit.publish(&Builder::before(end), slot, buffer);
        emit.reopen(&emit.unless_checked(end, slot, key), buffer);
        remove(point);
    }

    fn throw_if(&self, position: Inst<'ir>, was_reset: Value<'ir>) {
        let onward = position.rarely_before(was_reset, "reset");
        let at = Builder::before(onward);
        let key = self.emit.read(&at, self.emit.pointer(), self.buffer, offset_of!(Region, key));
        let throw = self.emit.call_runtime(&at, symbol::THROW, &[key]);
        throw.add_attribute(Place::Function, Attribute::Builtin("noreturn"));
        at.unreachable();
        onward.erase();
    }

    /// The point returns what `setjmp` does, and the code after it checks the request.
    fn lower_for_upstream(&self, point: Inst<'ir>) {
        let (emit, buffer) = (self.emit, self.buffer);
        let at = Builder::before(point);
        let (head, slot) = (point.block(), emit.slot(&at));
        let published = emit.read(&at, emit.pointer(), slot, 0);
        let end = point.rarely_before(at.compare(IntPredicate::NE, published, buffer), "establish");

        let at = Builder::before(end);
        emit.clear(&at, slot);
        emit.safepoint(&at);
        emit.write(&at, at.cast_pointer(buffer, emit.module.size_type()), buffer, upstream::SP);
        emit.write(&at, emit.load_task_field(&at, emit.layout.gcstack), buffer, upstream::GCSTACK);
        emit.write(&at, emit.load_task_field(&at, emit.layout.eh), buffer, upstream::EH);
        let offset =
            if self.is_for_windows() { upstream::WINDOWS_JMP_BUF } else { upstream::JMP_BUF };
        let returned = self.setjmp(&at, offset);
        emit.publish(&at, slot, buffer);
        if point.is_used() && point.ty() == returned.ty() {
            let incoming = [(returned.ty().zero(), head), (returned, end.block())];
            point.replace_all_uses_with(Builder::before(point).phi(point.ty(), &incoming).value());
        }
        remove(point);
    }

    fn is_for_windows(&self) -> bool {
        let target = self.emit.module.target_triple();
        target.contains("windows") || target.contains("mingw")
    }

    fn setjmp(&self, at: &Builder<'ir>, offset: usize) -> Value<'ir> {
        let (module, target) = (self.emit.module, self.emit.module.target_triple());
        let (jmp_buf, int) = (at.offset(self.buffer, offset as i64), module.int_type(32));
        let (name, arguments) = if self.is_for_windows() {
            ("ijl_setjmp", vec![jmp_buf])
        } else if target.is_empty() || target.contains("linux") {
            ("__sigsetjmp", vec![jmp_buf, int.zero()])
        } else {
            ("sigsetjmp", vec![jmp_buf, int.zero()])
        };
        let signature = int.function(&arguments.iter().map(|a| a.ty()).collect::<Vec<_>>(), false);
        let call =
            at.call_as(signature, module.declare_function(name, signature).value(), &arguments);
        call.add_attribute(Place::Function, Attribute::Builtin("returns_twice"));
        call.value()
    }

    /// LateLowerGC makes a root of an alloca of this type.
    fn token_root(&mut self) -> Value<'ir> {
        let (function, tracked) =
            (self.function, self.emit.module.pointer_type(address_space::TRACKED));
        *self
            .token_root
            .get_or_insert_with(|| alloca_builder(function).alloca(tracked, 8, "token").value())
    }
}

/// Where no region may be published, a point is a safepoint and a poll.
pub fn lower_to_poll<'ir>(emit: &Emitter<'ir>, point: Inst<'ir>, token: Option<Value<'ir>>) {
    let at = Builder::before(point);
    emit.safepoint(&at);
    if emit.layout.home == Home::ThreadSlot {
        emit.poll(point, emit.slot(&at), key_of(emit, &at, token), Site::Explicit);
    }
    remove(point);
}

fn key_of<'ir>(emit: &Emitter<'ir>, at: &Builder<'ir>, token: Option<Value<'ir>>) -> Value<'ir> {
    let Some(token) = token else { return emit.load_task_field(at, emit.layout.scope) };
    let derived = emit.module.pointer_type(address_space::DERIVED);
    let signature = emit.pointer().function(&[derived], false);
    let address_of = emit.module.declare_function(Intrinsic::PointerFromObjref.name(), signature);
    at.call(address_of, &[at.cast_pointer(token, derived)]).value()
}

fn remove(point: Inst<'_>) {
    if point.is_used() {
        point.replace_all_uses_with(point.ty().zero());
    }
    point.erase();
}
