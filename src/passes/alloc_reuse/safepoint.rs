//! The safepoint that an allocation would have been.

use super::Site;
use crate::ir::Builder;

/// Puts a safepoint between two fences in front of the site.
pub(super) fn poll(site: Site<'_>) {
    let at = Builder::before(site.call.inst());
    at.signal_fence();
    safepoint(&at, site);
    at.signal_fence();
}

#[cfg(feature = "julia")]
fn safepoint<'ir>(at: &Builder<'ir>, site: Site<'ir>) {
    use crate::abi::julia::{PTLS_SAFEPOINT, TASK_PTLS};
    use crate::ir::julia::Intrinsic;

    let (module, context) = (at.module(), site.call.operand(0));
    let pointer = module.pointer_type(0);
    let field = |base, offset: usize| at.load(pointer, at.offset(base, offset as i64)).value();
    let thread = if site.is_memory { context } else { field(context, TASK_PTLS) };
    let signature = module.void_type().function(&[pointer], false);
    let safepoint = module.declare_function(Intrinsic::Safepoint.name(), signature);
    at.call_as(signature, safepoint.value(), &[field(thread, PTLS_SAFEPOINT)]);
}

/// With no Julia's headers to give the place of the safepoint page, its runtime is called.
#[cfg(not(feature = "julia"))]
fn safepoint<'ir>(at: &Builder<'ir>, _: Site<'ir>) {
    let signature = at.module().void_type().function(&[], false);
    at.call(at.module().declare_function("ijl_gc_safepoint", signature), &[]);
}
