//! Finds the object that a loop carries a pointer into, as `for x in xs` does for the elements.

use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Call, Inst, Loop, Phi, Value};

/// A pointer that comes through more phis than this is given up.
const MOST_PHIS: usize = 16;

/// The phis that a pointer comes through, its own first, each with the owners of its inputs.
#[derive(Clone)]
pub struct Owner<'ir>(Vec<(Phi<'ir>, Vec<Input<'ir>>)>);

#[derive(Clone, Copy)]
enum Input<'ir> {
    /// The loop did not allocate it.
    Old,
    Object(Value<'ir>),
    /// It is the owner of the phi with this index.
    Phi(usize),
}

impl<'ir> Owner<'ir> {
    pub fn of(pointer: Phi<'ir>, the_loop: Loop<'_, 'ir>) -> Option<Self> {
        let (mut phis, mut found) = (vec![pointer], Vec::new());
        while let Some(&phi) = phis.get(found.len()) {
            let inputs = phi.incoming().map(|(value, _)| input(value, the_loop, &mut phis));
            found.push((phi, inputs.collect::<Option<_>>()?));
        }
        Some(Self(found))
    }

    pub fn is_old(&self) -> bool {
        !self.0.iter().flat_map(|(_, inputs)| inputs).any(|one| matches!(one, Input::Object(_)))
    }

    /// Puts a phi of objects beside each phi, and returns the first. An old object is null there.
    pub fn emit(&self) -> Value<'ir> {
        let ty = self.0[0].0.function().module().pointer_type(address_space::TRACKED);
        let twin = |(phi, inputs): &(Phi<'ir>, Vec<_>)| phi.block().prepend_phi(ty, inputs.len());
        let twins: Vec<_> = self.0.iter().map(twin).collect();
        for ((phi, inputs), twin) in self.0.iter().zip(&twins) {
            for ((_, from), input) in phi.incoming().zip(inputs) {
                let object = match *input {
                    Input::Old => ty.zero(),
                    Input::Object(object) => object,
                    Input::Phi(index) => twins[index].value(),
                };
                twin.add_incoming(object, from);
            }
        }
        twins[0].value()
    }
}

fn input<'ir>(
    pointer: Value<'ir>,
    the_loop: Loop<'_, 'ir>,
    phis: &mut Vec<Phi<'ir>>,
) -> Option<Input<'ir>> {
    let mut base = pointer.underlying_pointer();
    let maker = base.as_inst().and_then(Inst::as_call);
    if maker.and_then(Call::julia_intrinsic) == Some(Intrinsic::GcLoaded) {
        base = base.operand(0);
    }
    if the_loop.is_invariant(base) {
        return Some(Input::Old);
    } else if base.ty().is_pointer() && base.ty().address_space() == Some(address_space::TRACKED) {
        return Some(Input::Object(base));
    }
    let phi = base.as_inst()?.as_phi().filter(|phi| phi.ty().has_gc_pointer())?;
    let index = phis.iter().position(|known| known.value() == base).unwrap_or(phis.len());
    phis.extend((index == phis.len()).then_some(phi));
    (index < MOST_PHIS).then_some(Input::Phi(index))
}
