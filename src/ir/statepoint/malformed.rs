//! What can be wrong with a statepoint or with a projection of one.

/// Why an instruction has no view. A `field` is the name of an argument, such as "flags".
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Malformed {
    /// The instruction is no call to this intrinsic.
    NotACallTo(&'static str),
    /// The arguments end before this field.
    Missing(&'static str),
    NotConstant(&'static str),
    OutOfRange {
        field: &'static str,
        value: i64,
    },
    /// A count is greater than the number of arguments that follow.
    Overrun {
        field: &'static str,
        claimed: u32,
        left: u32,
    },
    UnknownFlags(u64),
    CalleeIsNoPointer,
    CalleeTypeIsNoFunction,
    WrongArgumentCount {
        expected: usize,
        given: usize,
    },
    /// The list of this bundle tag is both inline and in a bundle, or in two bundles.
    GivenTwice(&'static str),
    /// A relocate's index is outside the statepoint's GC arguments.
    NoGcArgument {
        field: &'static str,
        index: u64,
    },
    /// A projection's token comes from no statepoint.
    ForeignToken,
    /// A relocate's landing pad is not reached from exactly one invoke.
    SharedLandingPad,
}

impl std::fmt::Display for Malformed {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::NotACallTo(name) => write!(out, "the instruction is not a call to {name}"),
            Self::Missing(field) => write!(out, "the arguments end before the {field}"),
            Self::NotConstant(field) => write!(out, "the {field} must be an integer constant"),
            Self::OutOfRange { field, value } => {
                write!(out, "the {field} is {value}, which is out of range")
            }
            Self::Overrun { field, claimed, left } => {
                write!(out, "the {field} is {claimed}, but only {left} arguments follow")
            }
            Self::UnknownFlags(bits) => write!(out, "the flags {bits:#x} have an unknown bit"),
            Self::CalleeIsNoPointer => write!(out, "the callee is not a pointer"),
            Self::CalleeTypeIsNoFunction => {
                write!(out, "the callee's elementtype is not a function type")
            }
            Self::WrongArgumentCount { expected, given } => {
                write!(out, "the callee takes {expected} arguments, but is given {given}")
            }
            Self::GivenTwice(tag) => write!(out, "the \"{tag}\" arguments are given twice"),
            Self::NoGcArgument { field, index } => {
                write!(out, "a gc.relocate's {field} is {index}, which names no GC argument")
            }
            Self::ForeignToken => write!(out, "the token does not come from a statepoint"),
            Self::SharedLandingPad => {
                write!(out, "a gc.relocate's landing pad does not belong to exactly one invoke")
            }
        }
    }
}

impl std::error::Error for Malformed {}
