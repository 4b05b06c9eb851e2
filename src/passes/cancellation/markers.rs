//! Markers: how the macros speak to the passes.
//!
//! A macro emits an empty piece of inline assembly with the attribute `"rustlowering.marker"`. Left
//! alone, it returns a value that sends the Julia code around it to a plain poll, so nothing can
//! fail to link. [`ConvertMarkers`] replaces it by a call to a function named `rustlowering.*`,
//! which may throw and reads all memory: no store moves past it, but loads may.

use super::tag;
use crate::abi::Site;
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Analyses, Attribute, Builder, Call, Change, Function, Inst, Module, Place, Value};
use crate::passes::{ModulePass, Outcome};

const SOURCE_ATTRIBUTE: &str = "rustlowering.marker";
const PREFIX: &str = "rustlowering.";
const POINT: &str = "rustlowering.point";
const ASSERTED_CALLEE: &str = "rustlowering.asserted_callee";

/// What an added marker stands for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// The start of a function or a block.
    Entry,
    /// An iteration of the innermost loop around it.
    Loop,
    /// A poll that must stay where it is.
    Pinned,
    /// Leave to throw from here until the next side effect. It emits nothing.
    Cover,
    /// The start of a zone.
    Zone,
}

const KINDS: [(Kind, &str); 5] = [
    (Kind::Entry, "rustlowering.entry"),
    (Kind::Loop, "rustlowering.loop"),
    (Kind::Pinned, "rustlowering.poll"),
    (Kind::Cover, "rustlowering.cover"),
    (Kind::Zone, "rustlowering.zone"),
];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Marker<'ir> {
    /// An explicit point, which checks this token or else the task's scope.
    Point(Option<Value<'ir>>),
    Added(Kind, Site),
    /// Returns its argument: a function that the user asserts to be reset-safe.
    AssertedCallee,
}

impl<'ir> Marker<'ir> {
    pub fn of(inst: Inst<'ir>) -> Option<Self> {
        let call = inst.as_call()?;
        let callee = call.callee()?;
        if !callee.name_starts_with(PREFIX) {
            return callee
                .is_named(Intrinsic::CancellationPoint.name())
                .then_some(Self::Point(None));
        }
        let argument = call.argument(0)?;
        if callee.is_named(POINT) {
            return Some(Self::Point(Some(argument).filter(|token| !token.is_zero())));
        }
        if callee.is_named(ASSERTED_CALLEE) {
            return Some(Self::AssertedCallee);
        }
        let &(kind, _) = KINDS.iter().find(|(_, name)| callee.is_named(name))?;
        // The optimiser may have merged the markers of two sites.
        Some(Self::Added(kind, argument.as_uint().and_then(Site::added).unwrap_or(Site::Auto)))
    }
}

/// An added marker in a function.
#[derive(Clone, Copy)]
pub struct Added<'ir> {
    pub inst: Inst<'ir>,
    pub kind: Kind,
    pub site: Site,
}

impl<'ir> Added<'ir> {
    pub fn of(inst: Inst<'ir>) -> Option<Self> {
        match Marker::of(inst)? {
            Marker::Added(kind, site) => Some(Self { inst, kind, site }),
            _ => None,
        }
    }

    /// Inserts a marker.
    pub fn insert(at: &Builder<'ir>, kind: Kind, site: Site) -> Self {
        let (_, name) = KINDS.into_iter().find(|&(own, _)| own == kind).expect("all are listed");
        let argument = at.module().int_type(32).const_int(site as i64);
        Self { inst: call_observer(at, name, argument), kind, site }
    }

    /// Inserts another marker with this one's source location.
    pub fn copy_before(self, position: Inst<'ir>, kind: Kind) -> Self {
        Self::insert(&Builder::before(position).located_at(self.inst), kind, self.site)
    }

    pub fn turn_into(self, kind: Kind) {
        self.copy_before(self.inst, kind);
        self.inst.erase();
    }
}

fn call_observer<'ir>(at: &Builder<'ir>, name: &str, argument: Value<'ir>) -> Inst<'ir> {
    let module = at.module();
    let callee =
        module.declare_function(name, module.void_type().function(&[argument.ty()], false));
    callee.declare_observer();
    at.block().function().add_attribute(Place::Function, Attribute::Quoted(tag::MARKED));
    at.call(callee, &[argument]).inst()
}

pub fn is_marked(function: Function<'_>) -> bool {
    function.has_attribute(Place::Function, Attribute::Quoted(tag::MARKED))
}

/// `rust-convert-markers`
pub struct ConvertMarkers;

impl ModulePass for ConvertMarkers {
    fn run<'ir>(&mut self, module: Module<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        let mut change = Change::Nothing;
        for call in module.functions().flat_map(Function::calls) {
            if call.target().is_inline_asm()
                && let Some(kind) = call.quoted_attribute(Place::Function, SOURCE_ATTRIBUTE)
            {
                convert(call, &kind)?;
                change = Change::Instructions;
            }
        }
        Ok(change)
    }
}

fn convert(call: Call<'_>, kind: &str) -> Result<(), String> {
    let at = Builder::before(call.inst());
    let module = at.module();
    let tracked = module.pointer_type(address_space::TRACKED);
    let malformed = || format!("malformed '{kind}' marker: {}", call.value());
    call.ty().int_width().ok_or_else(malformed)?;
    match kind {
        "point" => {
            let token = call.argument(1).unwrap_or(tracked.zero());
            (token.ty() == tracked)
                .then(|| call_observer(&at, POINT, token))
                .ok_or_else(malformed)?;
        }
        "entry" => _ = Added::insert(&at, Kind::Entry, Site::Added),
        "loop" => _ = Added::insert(&at, Kind::Loop, Site::Added),
        "element" => {
            Added::insert(&at, Kind::Loop, Site::Added).inst.set_flag_metadata(tag::ELEMENT)
        }
        "poll" => _ = Added::insert(&at, Kind::Pinned, Site::Added),
        "asserted_function" => {
            if is_in_its_own_function(call.inst()) {
                call.function().add_attribute(Place::Function, Attribute::Quoted(tag::ASSERTED));
            }
        }
        "asserted_callee" => {
            let address = call.argument(0).filter(|a| a.ty() == call.ty()).ok_or_else(malformed)?;
            let signature = call.ty().function(&[call.ty()], false);
            let identity = module.declare_function(ASSERTED_CALLEE, signature);
            identity.declare_observer();
            call.function().add_attribute(Place::Function, Attribute::Quoted(tag::MARKED));
            call.replace_with(at.call(identity, &[address]).value());
            return Ok(());
        }
        _ => return Err(format!("unknown marker '{kind}'")),
    }
    call.replace_with(call.ty().zero());
    Ok(())
}

/// An assertion about a function must not spread to a caller that it was inlined into. Its frames
/// are the marker's own function and the asserted one.
fn is_in_its_own_function(marker: Inst<'_>) -> bool {
    marker.source_frames().iter().filter(|frame| !is_expansion(&frame.function)).count() == 2
}

/// Whether a source frame is that of a macro, and not of a function.
pub fn is_expansion(function: &str) -> bool {
    function.starts_with("macro expansion")
}
