//! A stretch of work that another process can stop, even after the one that began it was killed.
//!
//! Every job that a thread starts inside a scope carries the scope's marker, by which [`Scope::end_processes`] finds
//! it later. Creating the scope's stop file interrupts the work as Ctrl-C would, on every platform.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use super::marked;

thread_local! {
    static CURRENT: RefCell<Option<Scope>> = const { RefCell::new(None) };
    static UNDISTURBED: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Debug)]
pub(crate) struct Scope {
    marker: String,
    stop_file: PathBuf,
}

impl Scope {
    /// `key` is letters and digits, and unique on this machine.
    pub(crate) fn new(key: &str, stop_file: PathBuf) -> Self {
        Self { marker: format!("{}{key}", marked::PREFIX), stop_file }
    }

    pub(crate) fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(Some(self.clone()));
        let result = work();
        CURRENT.set(outer);
        result
    }

    /// Ends whatever was started inside this scope and still runs, whoever started it.
    pub(crate) fn end_processes(&self) {
        marked::terminate(&self.marker);
    }
}

/// Lets short work finish although it has been interrupted, so that it leaves things in order and on the record.
pub(crate) fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    let outer = UNDISTURBED.replace(true);
    let result = work();
    UNDISTURBED.set(outer);
    result
}

pub(super) fn is_undisturbed() -> bool {
    UNDISTURBED.get()
}

pub(super) fn marker() -> Option<String> {
    CURRENT.with_borrow(|scope| scope.as_ref().map(|scope| scope.marker.clone()))
}

pub(super) fn is_stopped() -> bool {
    CURRENT.with_borrow(|scope| scope.as_ref().is_some_and(|scope| scope.stop_file.exists()))
}
