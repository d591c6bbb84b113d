//! A file in the model, and the ways to move about in it.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::kinds::{Kind, Role};
use crate::base::path::file_name;
use crate::evidence::findings::syntax::Grammar;

/// A file, less its comments, its types and Rust's inline tests.
pub(crate) struct Code {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) grammar: Grammar,
    /// The lines of the inline tests.
    pub(crate) tests: Vec<RangeInclusive<usize>>,
    /// The bytes from the first edit to the last.
    pub(super) edits: Range<usize>,
    pub(super) items: Vec<Item>,
    /// By function, or 0 for the file: where each name is given a value.
    pub(super) scopes: HashMap<usize, HashMap<String, Vec<usize>>>,
}

pub(super) struct Item {
    pub(super) kind: Kind,
    pub(super) role: Role,
    pub(super) span: Range<usize>,
    pub(super) line: usize,
    pub(super) parent: usize,
    /// The function around it, or 0.
    pub(super) function: usize,
    /// Just past its last descendant.
    pub(super) end: usize,
    pub(super) is_data: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub(crate) code: &'a Code,
    pub(crate) at: usize,
}

impl Code {
    /// Notes where it differs from another version of its file.
    pub(crate) fn against(mut self, other: &str) -> Self {
        let is_same = |(one, other): &(u8, u8)| one == other;
        let own = self.text.bytes();
        let other = other.bytes();
        let start = own.clone().zip(other.clone()).take_while(is_same).count();
        let from_end = own.skip(start).rev().zip(other.skip(start).rev());
        self.edits = start..self.text.len() - from_end.take_while(is_same).count();
        self
    }

    /// All its nodes, but for those in functions that no edit touched.
    pub(crate) fn edited(&self) -> impl Iterator<Item = Node<'_>> {
        let nodes = self.root().descendants();
        nodes.filter(|node| node.function().is_none_or(Node::is_touched))
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node { code: self, at: 0 }
    }

    pub(crate) fn all(&self, kind: Kind) -> impl Iterator<Item = Node<'_>> {
        self.root().all(kind)
    }

    /// Its name without its folder.
    pub(crate) fn file(&self) -> &str {
        file_name(&self.name)
    }

    /// Its name without its folder and extension.
    pub(crate) fn stem(&self) -> &str {
        self.file().split('.').next().unwrap_or_default()
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at && std::ptr::eq(self.code, other.code)
    }
}

impl<'a> Node<'a> {
    pub(super) fn item(self) -> &'a Item {
        &self.code.items[self.at]
    }

    pub(super) fn to(self, at: usize) -> Self {
        Self { at, ..self }
    }

    pub(crate) fn kind(self) -> Kind {
        self.item().kind
    }

    pub(crate) fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub(crate) fn role(self) -> Role {
        self.item().role
    }

    pub(crate) fn line(self) -> usize {
        self.item().line
    }

    pub(crate) fn is_touched(self) -> bool {
        let span = &self.item().span;
        span.start <= self.code.edits.end && self.code.edits.start <= span.end
    }

    pub(crate) fn text(self) -> &'a str {
        self.code
            .text
            .get(self.item().span.clone())
            .unwrap_or_default()
    }

    /// Whether it is written out in full, and so the same on every run.
    pub(crate) fn is_data(self) -> bool {
        self.item().is_data
    }

    pub(crate) fn parent(self) -> Option<Self> {
        (self.at > 0).then(|| self.to(self.item().parent))
    }

    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// The innermost function around it.
    pub(crate) fn function(self) -> Option<Self> {
        let at = self.item().function;
        (at > 0).then(|| self.to(at))
    }

    /// The next child of its parent.
    pub(crate) fn next(self) -> Option<Self> {
        let at = self.item().end;
        (at < self.parent()?.item().end).then(|| self.to(at))
    }

    pub(crate) fn previous(self) -> Option<Self> {
        let before = self.to(self.at.checked_sub(1)?);
        std::iter::once(before)
            .chain(before.ancestors())
            .find(|node| node.parent() == self.parent())
    }

    pub(crate) fn first(self) -> Option<Self> {
        (self.at + 1 < self.item().end).then(|| self.to(self.at + 1))
    }

    pub(crate) fn last(self) -> Option<Self> {
        let deepest = self.to(self.item().end - 1);
        let mut upwards = std::iter::once(deepest).chain(deepest.ancestors());
        upwards.find(|node| node.parent() == Some(self))
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.first(), |node| node.next())
    }

    pub(crate) fn child(self, role: Role) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }

    /// Itself and all that is below it, in the order of the text.
    pub(crate) fn descendants(self) -> impl Iterator<Item = Self> {
        (self.at..self.item().end).map(move |at| self.to(at))
    }

    pub(crate) fn all(self, kind: Kind) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.is(kind))
    }

    pub(crate) fn holds(self, other: Self) -> bool {
        (self.at..self.item().end).contains(&other.at)
    }
}
