//! Attributes of functions and of call sites.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex};

use super::text::Text;
use super::{Call, Function, Type, Value};

/// Where in a signature an attribute sits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Function,
    Return,
    Parameter(u32),
}

impl Place {
    pub(super) fn index(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Return => LLVMAttributeReturnIndex,
            Self::Parameter(position) => position + 1,
        }
    }
}

/// An attribute, by the name it has in IR text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Attribute<'a> {
    /// One of LLVM's own, such as `nounwind`.
    Builtin(&'a str),
    /// A quoted one, such as `"gcstack"`.
    Quoted(&'a str),
}

/// Zero if this LLVM has no such attribute.
pub(super) fn builtin_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

macro_rules! attribute_access {
    ($holder:ident, $get:ident, $get_quoted:ident, $add:ident, $remove:ident, $remove_quoted:ident) => {
        impl $holder<'_> {
            fn attribute(self, place: Place, attribute: Attribute) -> Option<LLVMAttributeRef> {
                let (holder, index) = (self.as_raw(), place.index());
                let found = match attribute {
                    Attribute::Builtin(name) => llvm!($get(holder, index, builtin_kind(name))),
                    Attribute::Quoted(key) => {
                        llvm!($get_quoted(holder, index, key.as_ptr().cast(), key.len() as u32))
                    }
                };
                (!found.is_null()).then_some(found)
            }

            /// Whether the attribute is written here. A call site does not look at its callee.
            pub fn has_attribute(self, place: Place, attribute: Attribute) -> bool {
                self.attribute(place, attribute).is_some()
            }

            /// The value of `"key"="value"`.
            pub fn quoted_attribute(self, place: Place, key: &str) -> Option<String> {
                let found = self.attribute(place, Attribute::Quoted(key))?;
                let mut size = 0;
                let data = llvm!(LLVMGetStringAttributeValue(found, &mut size));
                let text = Text::returned_by(|out| {
                    llvm!(*out = size as usize);
                    data
                });
                Some(llvm!(text.lossy()).into_owned())
            }

            /// Adds an attribute that takes no argument.
            pub fn add_attribute(self, place: Place, attribute: Attribute) {
                match attribute {
                    Attribute::Builtin(name) => self.add_integer_attribute(place, name, 0),
                    Attribute::Quoted(key) => self.add_quoted_attribute(place, key, ""),
                }
            }

            /// Adds one of LLVM's attributes that take a number, such as `align`.
            pub fn add_integer_attribute(self, place: Place, name: &str, value: u64) {
                let kind = builtin_kind(name);
                assert!(kind != 0, "LLVM has no attribute {name}");
                let context = llvm!(LLVMGetTypeContext(self.ty().0));
                llvm!($add(
                    self.as_raw(),
                    place.index(),
                    LLVMCreateEnumAttribute(context, kind, value)
                ));
            }

            /// Adds `"key"="value"`.
            pub fn add_quoted_attribute(self, place: Place, key: &str, value: &str) {
                let attribute = llvm!(LLVMCreateStringAttribute(
                    LLVMGetTypeContext(self.ty().0),
                    key.as_ptr().cast(),
                    key.len() as u32,
                    value.as_ptr().cast(),
                    value.len() as u32,
                ));
                llvm!($add(self.as_raw(), place.index(), attribute));
            }

            pub fn remove_attribute(self, place: Place, attribute: Attribute) {
                let (holder, index) = (self.as_raw(), place.index());
                match attribute {
                    Attribute::Builtin(name) => llvm!($remove(holder, index, builtin_kind(name))),
                    Attribute::Quoted(key) => {
                        llvm!($remove_quoted(holder, index, key.as_ptr().cast(), key.len() as u32))
                    }
                }
            }
        }
    };
}

attribute_access!(
    Function,
    LLVMGetEnumAttributeAtIndex,
    LLVMGetStringAttributeAtIndex,
    LLVMAddAttributeAtIndex,
    LLVMRemoveEnumAttributeAtIndex,
    LLVMRemoveStringAttributeAtIndex
);

attribute_access!(
    Call,
    LLVMGetCallSiteEnumAttribute,
    LLVMGetCallSiteStringAttribute,
    LLVMAddCallSiteAttribute,
    LLVMRemoveCallSiteEnumAttribute,
    LLVMRemoveCallSiteStringAttribute
);

impl<'ir> Function<'ir> {
    /// The type of the result that is returned through a parameter, if that is marked `sret`.
    pub fn result_type(self, parameter: u32) -> Option<Type<'ir>> {
        let found = self.attribute(Place::Parameter(parameter), Attribute::Builtin("sret"))?;
        Some(Type::wrap(llvm!(LLVMGetTypeAttributeValue(found))))
    }
}

impl<'ir> Value<'ir> {
    /// The function of which this is a parameter, and its place there.
    pub fn as_parameter(self) -> Option<(Function<'ir>, Place)> {
        let parent = self.is_argument().then(|| Value::wrap(llvm!(LLVMGetParamParent(self.0))))?;
        let function = parent.as_function()?;
        let index = function.parameters().position(|parameter| parameter == self)?;
        Some((function, Place::Parameter(index as u32)))
    }
}
