//! Ctrl-C and requests to terminate. They end loopgen at once, unless there is something to clean
//! up first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use signal_hook::{consts, flag};

use crate::base::memo::locked;

static RECEIVED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static GUARDS: Mutex<usize> = Mutex::new(0);
static UNGUARDED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let unguarded = Arc::new(AtomicBool::new(true));
    #[cfg(unix)]
    let signals = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
    #[cfg(not(unix))]
    let signals = [consts::SIGINT, consts::SIGTERM];
    for signal in signals {
        // If a handler cannot be installed the signal keeps its default effect, which is the best
        // that is left.
        let _ = flag::register_conditional_default(signal, Arc::clone(&unguarded));
        let _ = flag::register(signal, Arc::clone(&RECEIVED));
    }
    unguarded
});

/// While one is alive, a signal only sets [`interrupted`], and the holder is trusted to stop soon.
pub(crate) struct SignalGuard(());

impl SignalGuard {
    pub(crate) fn new() -> Self {
        count(|guards| guards + 1);
        Self(())
    }
}

impl Drop for SignalGuard {
    fn drop(&mut self) {
        count(|guards| guards - 1);
    }
}

/// Whether a signal has arrived behind a [`SignalGuard`]. Once one has, it stays true.
pub(crate) fn interrupted() -> bool {
    RECEIVED.load(Ordering::SeqCst)
}

fn count(change: fn(usize) -> usize) {
    let mut guards = locked(&GUARDS);
    *guards = change(*guards);
    UNGUARDED.store(*guards == 0, Ordering::SeqCst);
}
