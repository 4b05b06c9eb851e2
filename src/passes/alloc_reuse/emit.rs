//! Carries out a plan.

use std::mem::offset_of;

use super::callees::{Callees, gate_behind};
use super::events::Event;
use super::plan::{Plan, Turn, top_of};
use super::roots::Root;
use super::tape::{Tapes, is_zero};
use crate::abi::{Gate, Native, Scope, symbol};
use crate::analysis::escape::REUSED_OBJECT;
use crate::ir::{Builder, Call, Function, Inst, IntPredicate, Value};
use crate::passes::initialisers::keep_initialisers;

/// Of the edits in front of one instruction, the earlier ones here run first.
pub fn apply<'ir>(function: Function<'ir>, plan: &Plan<'ir>, callees: Callees) {
    let tapes = Tapes::new(function, !callees.in_jit);
    let as_call = |inst: &Inst<'ir>| inst.as_call().expect("the event is a call's");
    // This needs each allocation and its first stores in one block.
    for (inst, _) in plan.events.iter().filter(|(_, event)| matches!(event, Event::Allocates)) {
        keep_initialisers(as_call(inst));
    }
    if plan.flushes_on_entry {
        tapes.flush(&Builder::before(tapes.start));
    }
    let frame = plan.has_scopes().then(|| Frame::new(function, &tapes, plan, callees));
    if let Some(frame) = &frame {
        let scopes: Vec<_> = plan.turns.iter().map(|turn| frame.declare(turn)).collect();
        plan.turns.iter().zip(scopes).for_each(|(turn, scope)| frame.turn(turn, scope));
        plan.opens.iter().rev().for_each(|&place| frame.open(place));
        plan.closes.iter().for_each(|(exit, roots)| frame.close(*exit, roots.as_deref()));
    }
    plan.flushes.iter().for_each(|&place| tapes.flush(&Builder::before(place)));
    for (entry, exits) in &plan.quiet_loops {
        let before = Cursor::before(&tapes, *entry);
        exits.iter().for_each(|&exit| before.check(&tapes, &Builder::before(top_of(exit)), None));
    }
    // Last first, since to split a block takes as long as its tail is.
    for (inst, event) in plan.events.iter().rev() {
        match *event {
            Event::Allocates => take_or_allocate(&tapes, as_call(inst)),
            Event::Publishes(object) => keep(&tapes, *inst, object),
            Event::CallsNative { native, is_given_references } => {
                call_copy(&tapes, as_call(inst), native, is_given_references);
            }
            Event::Catches => flush_on_catch(&tapes, as_call(inst), frame.as_ref()),
            Event::Calls { .. } | Event::CallsOut | Event::Flushes(_) => {}
        }
    }
    for &(first, last) in &plan.calls_out {
        Cursor::before(&tapes, first).check(&tapes, &Builder::after(last), None);
    }
}

/// A tape, and where its cursor was.
struct Cursor<'ir> {
    tape: Value<'ir>,
    position: Value<'ir>,
}

impl<'ir> Cursor<'ir> {
    fn before(tapes: &Tapes<'ir>, place: Inst<'ir>) -> Self {
        let at = Builder::before(place);
        let tape = tapes.current(&at);
        Self { tape, position: tapes.cursor(&at, tape) }
    }

    /// Another thread's cursor is never the same, unless neither tape has ever been on.
    fn check(&self, tapes: &Tapes<'ir>, at: &Builder<'ir>, is_exempt: Option<Value<'ir>>) {
        let now = tapes.cursor(at, tapes.current(at));
        let is_same = at.compare(IntPredicate::EQ, now, self.position);
        tapes.flush_unless(at, is_exempt.map_or(is_same, |also| at.or(is_same, also)), self.tape);
    }
}

/// The function's scope may have opened inside the `try`, and on another thread.
fn flush_on_catch<'ir>(tapes: &Tapes<'ir>, enter: Call<'ir>, frame: Option<&Frame<'_, 'ir>>) {
    let tape = tapes.current(&Builder::before(enter.inst()));
    let at = Builder::after(enter.inst());
    let is_pair = enter.ty().member_count().is_some();
    let is_first = is_zero(&at, at.member(enter.value(), if is_pair { &[0] } else { &[] }));
    tapes.flush_unless(&at, is_first, tape);
    if let Some(frame) = frame {
        let abandoned = tapes.word.const_int(Scope::ABANDONED as i64);
        tapes.write(&at, at.select(is_first, tapes.read(&at, frame.scope), abandoned), frame.scope);
    }
}

fn take_or_allocate<'ir>(tapes: &Tapes<'ir>, allocation: Call<'ir>) {
    let (inst, head) = (allocation.inst(), allocation.block());
    let is_on = tapes.is_on(&Builder::before(inst));
    let joined = inst.next().expect("a call is no terminator").split_block_before("");
    let stock = inst.split_block_before("allocate");
    let reusing = joined.new_block_in_front("reuse");
    head.terminator().erase();
    Builder::at_end(head).located_at(inst).branch(is_on, reusing, stock);
    let at = Builder::at_end(reusing).located_at(inst);
    let arguments: Vec<_> = allocation.arguments().collect();
    let taken = match allocation.julia_intrinsic() {
        Some(_) => tapes.call_in_region(&at, symbol::TAKE_OBJECT, &arguments),
        None => tapes.call(&at, symbol::TAKE_MEMORY, &arguments),
    };
    if allocation.julia_intrinsic().is_some() {
        taken.set_flag_metadata(REUSED_OBJECT);
    }
    at.jump(joined);
    let object = joined.prepend_phi(allocation.ty(), 2);
    allocation.replace_all_uses_with(object.value());
    object.add_incoming(allocation.value(), stock);
    object.add_incoming(taken.value(), reusing);
}

fn keep<'ir>(tapes: &Tapes<'ir>, store: Inst<'ir>, object: Value<'ir>) {
    let at = Builder::before(store.rarely_before(tapes.is_on(&Builder::before(store)), "keep"));
    tapes.call(&at, symbol::KEEP, &[tapes.task(&at), object]);
}

fn call_copy<'ir>(tapes: &Tapes<'ir>, call: Call<'ir>, native: &'static Native, flushes: bool) {
    const _: () = assert!(offset_of!(Native, copy) == 0);
    let record = tapes.module.pointer_to_address(std::ptr::from_ref(native).addr());
    let is_boxed = call.julia_intrinsic().is_some();
    let index = if is_boxed { 0 } else { call.operand_count() - 1 };
    let boxes = call.arguments().skip(1).filter(|_| is_boxed);
    let boxes: Vec<_> = boxes.map(|argument| Root::Member(argument, Vec::new())).collect();
    let buffer = if is_boxed { slot(call.function(), boxes.len(), "boxes") } else { record };

    let (at, head, original) = (Builder::before(call.inst()), call.block(), call.operand(index));
    let known = tapes.read(&at, record);
    let is_wanted = at.and(is_zero(&at, known), tapes.is_on(&at));
    let search = call.rarely_before(is_wanted, "find_copy");
    let at = Builder::before(search);
    tapes.list(&at, &boxes, buffer);
    let [flag, count] = [flushes.into(), boxes.len() as i64].map(|n| tapes.word.const_int(n));
    let arguments = [tapes.task(&at), record, original, flag, buffer, count];
    let found = tapes.call(&at, symbol::FIND_COPY, &arguments);

    let copy = call.block().prepend_phi(tapes.word, 2);
    copy.add_incoming(known, head);
    copy.add_incoming(found.value(), search.block());
    let (at, copy) = (Builder::before(call.inst()), copy.value());
    let entry = at.int_to_pointer(copy, original.ty());
    call.set_operand(index, at.select(is_zero(&at, copy), original, entry));
    if !flushes {
        let (before, at) = (Cursor::before(tapes, call.inst()), Builder::after(call.inst()));
        before.check(tapes, &at, Some(at.compare(IntPredicate::NE, copy, tapes.word.zero())));
    }
}

/// What the scopes of one function share.
struct Frame<'a, 'ir> {
    tapes: &'a Tapes<'ir>,
    function: Function<'ir>,
    scope: Value<'ir>,
    gate: Value<'ir>,
    /// Has room for the roots of any of them.
    roots: Value<'ir>,
}

impl<'a, 'ir> Frame<'a, 'ir> {
    fn new(function: Function<'ir>, tapes: &'a Tapes<'ir>, plan: &Plan, callees: Callees) -> Self {
        const _: () = assert!(offset_of!(Scope, generation) == 0 && Scope::UNOPENED == 0);
        let gate = if callees.in_jit {
            let gate = gate_behind(&plan.conduct().unsettled);
            tapes.module.pointer_to_address(std::ptr::from_ref(gate).addr())
        } else {
            let name = format!("rl_gate.{}", function.name());
            tapes.module.private_variable(&name, tapes.word.const_int(Gate::OPEN as i64))
        };
        let at_returns = plan.closes.iter().filter_map(|(_, roots)| roots.as_ref());
        let most = plan.turns.iter().map(|turn| &turn.roots).chain(at_returns).map(Vec::len).max();
        let roots = slot(function, most.unwrap_or(0).max(1), "roots");
        let scope = slot(function, size_of::<Scope>() / 8, "scope");
        tapes.write(&Builder::before(tapes.start), tapes.word.zero(), scope);
        Self { tapes, function, scope, gate, roots }
    }

    /// A loop's scope, which starts afresh each time that the loop is entered.
    fn declare(&self, turn: &Turn<'ir>) -> Value<'ir> {
        let scope = slot(self.function, size_of::<Scope>() / 8, "iteration");
        for &entry in &turn.entries {
            self.tapes.write(&Builder::before(entry), self.tapes.word.zero(), scope);
        }
        scope
    }

    fn if_gate_is_open(&self, place: Inst<'ir>, name: &str) -> Builder<'ir> {
        let is_open = self.tapes.is_open(&Builder::before(place), self.gate);
        Builder::before(place.only_if(is_open, name))
    }

    fn open(&self, place: Inst<'ir>) {
        let at = self.if_gate_is_open(place, "open");
        self.tapes.call_in_region(&at, symbol::OPEN, &[self.tapes.task(&at), self.scope]);
    }

    fn turn(&self, turn: &Turn<'ir>, own: Value<'ir>) {
        let at = self.if_gate_is_open(self.when_due(turn), "turn");
        let count = self.list(&at, Some(&turn.roots));
        let arguments = [self.tapes.task(&at), self.scope, self.gate, own, self.roots, count];
        self.tapes.call_in_region(&at, symbol::TURN, &arguments);
    }

    /// A place at the top of the loop that runs in its first iteration, and after each with garbage.
    fn when_due(&self, turn: &Turn<'ir>) -> Inst<'ir> {
        let Some(sources) = &turn.only_after else { return turn.top };
        let (tapes, flag) = (self.tapes, slot(self.function, 1, "has_garbage"));
        let at = Builder::before(turn.top);
        let is_due = at.compare(IntPredicate::NE, tapes.read(&at, flag), tapes.word.zero());
        let place = turn.top.rarely_before(is_due, "due");
        tapes.write(&Builder::before(place), tapes.word.zero(), flag);
        for &before in turn.entries.iter().chain(sources) {
            tapes.write(&Builder::before(before), tapes.word.const_int(1), flag);
        }
        place
    }

    fn close(&self, exit: Inst<'ir>, roots: Option<&[Root<'ir>]>) {
        let at = Builder::before(exit);
        let generation = self.tapes.read(&at, self.scope);
        let was_opened = at.compare(IntPredicate::NE, generation, self.tapes.word.zero());
        let at = Builder::before(exit.only_if(was_opened, "close"));
        let count = self.list(&at, roots);
        let arguments = [self.tapes.task(&at), self.scope, self.gate, self.roots, count];
        self.tapes.call_in_region(&at, symbol::CLOSE, &arguments);
    }

    /// Returns the number of the roots.
    fn list(&self, at: &Builder<'ir>, roots: Option<&[Root<'ir>]>) -> Value<'ir> {
        self.tapes.list(at, roots.unwrap_or_default(), self.roots);
        self.tapes.word.const_int(roots.map_or(-1, |roots| roots.len() as i64))
    }
}

fn slot<'ir>(function: Function<'ir>, words: usize, name: &str) -> Value<'ir> {
    let at = Builder::before(function.entry().insts().next().expect("a block has a terminator"));
    at.alloca(function.module().size_type().array(words as u64), 8, name).value()
}
