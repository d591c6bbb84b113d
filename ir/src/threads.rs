//! Work that is done side by side.

use std::sync::Barrier;

/// The results of two pieces of work, of which `other` is done on a thread of its own.
pub fn beside<A, B: Send>(one: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    // Linux often starts a thread on its parent's core, where the two take turns for milliseconds. One
    // that has to be woken is given an idle core.
    let start = Barrier::new(2);
    std::thread::scope(|scope| {
        let other = scope.spawn(|| {
            start.wait();
            other()
        });
        start.wait();
        let one = one();
        (
            one,
            other
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    })
}
