//! The versions of a function in an image for several processors.
//!
//! Julia copies a function `f` as `f.1`, `f.2` and so on, for the targets whose bits are set in its
//! attribute `julia.mv.clones`. A caller that is not copied with it calls through the variable
//! `f.reloc_slot`, which is set to one of these when the image is loaded.

use super::{Call, Function, Opcode, Place};

impl<'ir> Call<'ir> {
    /// Every function that the call may reach, if they are known.
    pub fn possible_callees(self) -> Option<Vec<Function<'ir>>> {
        if let Some(callee) = self.callee() {
            return Some(vec![callee]);
        }
        let load = self.target().as_inst().filter(|inst| inst.opcode() == Opcode::Load)?;
        let slot = Some(load.operand(0)).filter(|slot| slot.is_global_variable())?.name();
        let (module, name) = (load.function().module(), slot.strip_suffix(".reloc_slot")?);
        let original = module.function(name)?;
        let mask = original.quoted_attribute(Place::Function, "julia.mv.clones")?;
        let mask = u128::from_str_radix(&mask, 16).ok()?;
        let copies = (1..u128::BITS).filter(|target| mask >> target & 1 == 1).map(|target| {
            module.function(&format!("{name}.{target}")).filter(|copy| {
                copy.quoted_attribute(Place::Function, "julia.mv.clone") == Some(target.to_string())
            })
        });
        copies.chain([Some(original)]).collect()
    }
}
