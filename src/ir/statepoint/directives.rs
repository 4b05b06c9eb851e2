//! The attributes by which an ordinary call describes the statepoint that will wrap it.

use crate::ir::{Call, Place};

/// What a call site asks for. As in LLVM, a value that is no decimal number asks for nothing.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Directives {
    pub id: Option<u64>,
    pub patch_bytes: Option<u32>,
}

impl Directives {
    pub const ID: &'static str = "statepoint-id";
    pub const PATCH_BYTES: &'static str = "statepoint-num-patch-bytes";

    /// The id of a rewritten call that names none.
    pub const DEFAULT_ID: u64 = 0xABCD_EF00;
    /// The id that code generation gives to a call with a `"deopt"` bundle that was not rewritten.
    pub const DEOPT_BUNDLE_ID: u64 = 0xABCD_EF0F;

    pub fn of(call: Call<'_>) -> Self {
        let digits =
            |key| call.quoted_attribute(Place::Function, key).filter(|text| !text.starts_with('+'));
        Self {
            id: digits(Self::ID).and_then(|text| text.parse().ok()),
            patch_bytes: digits(Self::PATCH_BYTES).and_then(|text| text.parse().ok()),
        }
    }

    /// Whether a quoted attribute with this key is a directive.
    pub fn is_directive(key: &str) -> bool {
        key == Self::ID || key == Self::PATCH_BYTES
    }

    pub fn id_or_default(self) -> u64 {
        self.id.unwrap_or(Self::DEFAULT_ID)
    }

    pub fn patch_bytes_or_default(self) -> u32 {
        self.patch_bytes.unwrap_or(0)
    }
}
