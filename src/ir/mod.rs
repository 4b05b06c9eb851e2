//! Typed views of LLVM IR and of Julia's intrinsics. Nothing else in the crate calls LLVM.
//!
//! A view is a copyable handle whose lifetime `'ir` ends with the pass run, or with the
//! [`OwnedModule`], that it came from. Within that lifetime every handle is *live*: an erased
//! instruction is only unlinked, and is freed when the run ends. Using one may panic, but reads no
//! freed memory. Each accessor checks the kind and the index that LLVM would only assert.
//! [`Analyses::simplify_cfg`], [`Analyses::prune_unreachable`] and [`Analyses::split_allocas`] alone
//! free what they remove.

/// Calls LLVM on live handles. The caller has checked any kind or index that the call assumes.
macro_rules! llvm {
    ($call:expr) => {{
        // SAFETY: LLVM would read freed memory through a dead handle, and misread one of the
        // wrong class. Handles are live for `'ir`, and a view's type records its class.
        #[allow(unused_unsafe)]
        unsafe {
            $call
        }
    }};
}

mod aggregates;
mod analyses;
mod annotations;
mod arithmetic;
mod attributes;
mod bitcode;
mod block;
mod builder;
mod bundles;
mod call;
mod control_flow;
mod function;
mod gc;
mod globals;
mod inst;
pub mod julia;
mod lanes;
mod linked;
mod module;
mod motion;
mod operand_text;
mod pass;
mod pass_list;
mod spans;
pub mod statepoint;
mod text;
mod trips;
mod types;
mod value;
mod versions;
mod watch;

pub use analyses::{Analyses, Dominators, Loop, Loops};
pub use annotations::{AttributeKinds, MetadataKinds, NodeOperand};
pub use arithmetic::Operation;
pub use attributes::{Attribute, Place};
pub use block::Block;
pub use builder::Builder;
pub use bundles::{Bundle, Convention, NewBundle};
pub use call::Call;
pub use function::Function;
pub use gc::{AliasTag, Pool, Pools, Promise};
pub use globals::Global;
pub use inkwell::context::Context;
pub use inkwell::{AtomicOrdering, IntPredicate};
pub use inst::{Inst, Opcode, Phi};
pub use linked::name_of_linked;
pub use module::{Module, OwnedModule};
pub use motion::{Remark, Variable, Variables, collector_is_generational};
pub use operand_text::OperandPrinter;
pub(crate) use pass::enter_run;
pub use pass::{Change, Level, RunnablePass, Unit};
pub use pass_list::{
    OwnedPassList, PassList, Vocabulary, editing_run, has_julia_passes, has_release_layouts,
    has_target, llvm_pass_listing, llvm_versions, pass_name_of_class, teach_builder,
};
pub use spans::Span;
pub use types::Type;
pub use value::{Use, Value};
pub use watch::{EmittedRemark, RemarkCapture, SourceFrame, Watcher};
