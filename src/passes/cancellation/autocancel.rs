//! `rust-autocancel`: marks the loops and the recursion of users' code, with no change to its source.
//!
//! It runs first, while each back edge still has the location of the loop that it came from. Debug
//! information tells a user's code from Julia's own, whose loops may be half-way through updating a
//! `Dict`. Inference never saw these markers, so the runtime audits the stack before one throws.

use once_cell::sync::OnceCell;

use super::markers::{Added, Kind, is_expansion};
use crate::abi::Site;
use crate::analysis::cfg::Cfg;
use crate::ir::julia::Intrinsic;
use crate::ir::{
    Analyses, Attribute, Block, Builder, Change, Function, Inst, Module, Place, SourceFrame,
};
use crate::passes::{Destination, ModulePass, Outcome, Pass, Refusal, Setup};

/// Base's loops that hold no state of their own but a result that nothing else can see yet.
const TRANSPARENT: [&str; 2] = ["collect_to!", "foreach"];

static OWN_FOLDER: OnceCell<String> = OnceCell::new();

/// Exempts the Julia files under `folder`, which the slow path itself runs.
pub fn exempt_from_autocancel(folder: &str) {
    OWN_FOLDER.get_or_init(|| folder.to_owned());
}

pub struct Autocancel {
    /// Nothing of it may get into a cache that other processes load.
    for_image: bool,
}

impl Autocancel {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        setup.plain(Pass::Module(Box::new(Self {
            for_image: setup.destination == Destination::Image,
        })))
    }
}

impl ModulePass for Autocancel {
    fn run<'ir>(&mut self, module: Module<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        let is_wanted = |function: &Function<'_>| {
            !self.for_image && function.has_body() && !function.name_starts_with("jfptr_")
        };
        let marked: usize = module.functions().filter(is_wanted).map(mark).sum();
        Ok(if marked == 0 { Change::Nothing } else { Change::Instructions })
    }
}

/// Returns the number of markers that it added.
fn mark(function: Function<'_>) -> usize {
    let cfg = Cfg::of(function);
    let mut places = Vec::new();
    for (number, block) in cfg.blocks().iter().enumerate() {
        let Some(&header) = cfg.successors(number).iter().find(|&&to| to <= number) else {
            continue;
        };
        super::back_edges::restore_location(&cfg, header, number);
        let back_edge = block.terminator();
        let body = || cfg.blocks()[header..=number].iter().copied().flat_map(Block::insts);
        let depth = users_frames(back_edge);
        match owner(back_edge) {
            Some(frame) if is_users(&frame) => places.push((back_edge, Kind::Loop)),
            // Base's loop, with a user's function inlined into it or called from it.
            Some(frame) if body().any(|inst| users_frames(inst) > depth || may_recurse(inst)) => {
                let is_transparent = TRANSPARENT.contains(&frame.function.trim_end_matches(';'));
                places.push((back_edge, if is_transparent { Kind::Loop } else { Kind::IfPure }));
            }
            _ => {}
        }
    }
    let mut calls = cfg.ordinary_blocks().flat_map(Block::insts).filter(|&inst| may_recurse(inst));
    if calls.any(|call| users_frames(call) > 0) {
        places.extend(entry_safepoint(function).map(|safepoint| (safepoint, Kind::Entry)));
    }
    for &(place, kind) in &places {
        Added::insert(&Builder::before(place), kind, Site::Unseen);
    }
    places.len()
}

/// The text in which the instruction was written: a function, or a user's argument to a macro, which
/// may have made a function of it.
fn owner(inst: Inst<'_>) -> Option<SourceFrame> {
    let mut frames = inst.source_frames().into_iter();
    frames.find(|frame| !is_expansion(&frame.function) || is_users(frame))
}

/// Base's files have relative names. `@threads` puts the user's loop into a closure of Base's.
pub fn is_users(frame: &SourceFrame) -> bool {
    let file = frame.file.as_str();
    let is_in_base = file.ends_with(".jl") && !std::path::Path::new(file).is_absolute();
    let is_ours = OWN_FOLDER.get().is_some_and(|folder| file.starts_with(folder));
    let is_julias = is_in_base || file.contains("/stdlib/v1.") || file.contains("/Compiler/src/");
    let is_threaded = file.ends_with("threadingconstructs.jl") && frame.function.starts_with('#');
    !(is_julias || is_ours) || is_threaded
}

fn users_frames(inst: Inst<'_>) -> usize {
    inst.source_frames().iter().filter(|frame| is_users(frame)).count()
}

/// A call to Julia code, directly or by dynamic dispatch.
fn may_recurse(inst: Inst<'_>) -> bool {
    inst.as_call().and_then(|call| call.callee()).is_some_and(|callee| {
        ["julia_", "j_", "japi", "julia.call"].iter().any(|prefix| callee.name_starts_with(prefix))
            && !callee.has_attribute(Place::Function, Attribute::Builtin("alwaysinline"))
    })
}

/// Where the function has rooted its arguments and has done nothing yet.
fn entry_safepoint(function: Function<'_>) -> Option<Inst<'_>> {
    let is_safepoint = |inst: &Inst<'_>| {
        inst.as_call().is_some_and(|call| call.julia_intrinsic() == Some(Intrinsic::Safepoint))
    };
    function.entry().insts().find(is_safepoint)?.next()?.next()
}
