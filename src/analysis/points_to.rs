//! Which pointers of a function may lead to the same object, by Steensgaard's unification.
//!
//! Values fall into *classes*, and all the pointers that the objects of one class hold are of one
//! other class. Fields and the order of instructions play no part. Only the function's own
//! instructions are followed, not what its callees do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::escape::{Access, access};
use crate::ir::{Function, Inst, Value};

pub type Class = usize;

#[derive(Default)]
pub struct PointsTo<'ir> {
    classes: FxHashMap<Value<'ir>, Class>,
    /// A forest whose roots are the classes.
    parents: Vec<Class>,
    contents: Vec<Option<Class>>,
}

impl<'ir> PointsTo<'ir> {
    pub fn of(function: Function<'ir>) -> Self {
        let mut this = Self::default();
        for inst in function.insts() {
            for (pointer, index) in inst.operands().zip(0..) {
                if pointer.ty().has_pointer() && !pointer.is_constant() {
                    this.follow(pointer, inst, index);
                }
            }
        }
        this
    }

    fn follow(&mut self, pointer: Value<'ir>, user: Inst<'ir>, index: u32) {
        let own = self.class(pointer);
        let (ours, theirs) = match access(user, index) {
            Access::Derives | Access::Merges | Access::Exposes => (own, user.value()),
            Access::Loads => (self.contents(own), user.value()),
            Access::Stores(value) => (self.contents(own), value),
            Access::Exchanges(value) if value.ty().has_pointer() => {
                let contents = self.contents(own);
                self.include(contents, value);
                (contents, user.value())
            }
            Access::CopiesIn if !user.operand(1).is_constant() => {
                let source = self.class(user.operand(1));
                let (to, from) = (self.contents(own), self.contents(source));
                return self.unite(to, from);
            }
            _ => return,
        };
        self.include(ours, theirs);
    }

    fn include(&mut self, class: Class, value: Value<'ir>) {
        if value.ty().has_pointer() && !value.is_constant() {
            let other = self.class(value);
            self.unite(class, other);
        }
    }

    pub fn class(&mut self, value: Value<'ir>) -> Class {
        let node = self.classes.get(&value).copied().unwrap_or_else(|| self.add());
        self.classes.insert(value, node);
        self.root(node)
    }

    /// For each class, those whose objects may hold its pointers.
    pub fn holders(&mut self) -> FxHashMap<Class, FxHashSet<Class>> {
        let mut holders: FxHashMap<Class, FxHashSet<Class>> = FxHashMap::default();
        for node in 0..self.parents.len() {
            if let Some(contents) = self.contents[node] {
                holders.entry(self.root(contents)).or_default().insert(self.root(node));
            }
        }
        holders
    }

    fn add(&mut self) -> Class {
        self.parents.push(self.parents.len());
        self.contents.push(None);
        self.parents.len() - 1
    }

    fn root(&mut self, mut node: Class) -> Class {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn contents(&mut self, class: Class) -> Class {
        let contents = self.contents[class].unwrap_or_else(|| self.add());
        *self.contents[class].insert(contents)
    }

    fn unite(&mut self, first: Class, second: Class) {
        let mut pair = Some((first, second));
        while let Some((first, second)) = pair.take() {
            let (first, second) = (self.root(first), self.root(second));
            if first != second {
                self.parents[second] = first;
                pair = self.contents[first].zip(self.contents[second]);
                self.contents[first] = self.contents[first].or(self.contents[second]);
            }
        }
    }
}
