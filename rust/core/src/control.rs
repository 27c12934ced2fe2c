//! Threads, progress and cancellation for one call.
//!
//! Threads live no longer than the call, so a forked child inherits no dead pool. The calling
//! thread works too, and it alone reports to the observer: Python sees signals only there.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Told the units of work done since it was last called; answers whether to go on.
type Observer<'a> = &'a (dyn Fn(u64) -> bool + Sync);

pub struct Control<'a> {
    threads: usize,
    observer: Observer<'a>,
    caller: ThreadId,
    last_poll: Mutex<Instant>,
    unreported: AtomicU64,
    stopped: AtomicBool,
    in_parallel: AtomicBool,
}

impl<'a> Control<'a> {
    pub fn new(threads: usize, observer: Observer<'a>) -> Self {
        Self {
            threads: threads.max(1),
            observer,
            caller: thread::current().id(),
            last_poll: Mutex::new(Instant::now()),
            unreported: AtomicU64::new(0),
            stopped: AtomicBool::new(false),
            in_parallel: AtomicBool::new(false),
        }
    }

    #[cfg(test)]
    pub fn unobserved(threads: usize) -> Self {
        Self::new(threads, &|_| true)
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// For the rest of the call.
    pub fn use_one_thread(&self) {
        self.in_parallel.store(true, Relaxed);
    }

    pub fn advance(&self, units: usize) {
        self.unreported.fetch_add(units as u64, Relaxed);
    }

    pub fn take_progress(&self) -> u64 {
        self.unreported.swap(0, Relaxed)
    }

    /// Fails once the observer has asked to stop. Reads the clock, so keep it out of inner loops.
    pub fn check(&self) -> Result<()> {
        if thread::current().id() == self.caller && !self.stopped.load(Relaxed) {
            let mut last_poll = self.last_poll.lock().expect("only the caller locks it");
            if last_poll.elapsed() >= POLL_INTERVAL {
                let go_on = (self.observer)(self.take_progress());
                self.stopped.store(!go_on, Relaxed);
                *last_poll = Instant::now();
            }
        }
        if self.stopped.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    /// Runs `work` on every task, on all threads unless called from within another such loop.
    /// Results keep the tasks' order, and the error is that of the first task that fails.
    pub fn map<T: Send, R: Send>(
        &self,
        mut tasks: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        // Through `dyn`, so that the build does not compile threads and a channel for each caller.
        self.map_dyn(&mut tasks, &work)
    }

    fn map_dyn<T: Send, R: Send>(
        &self,
        tasks: &mut (dyn ExactSizeIterator<Item = T> + Send),
        work: &(dyn Fn(T) -> Result<R> + Sync),
    ) -> Result<Vec<R>> {
        let work = |task| self.check().and_then(|()| work(task));
        let (count, threads) = (tasks.len(), self.threads.min(tasks.len()));
        let mut results = Vec::with_capacity(count);
        if threads <= 1 || self.in_parallel.swap(true, Relaxed) {
            for task in tasks {
                results.push(work(task)?);
            }
            return Ok(results);
        }

        let mut slots = Vec::new();
        slots.resize_with(count, || None);
        let queue = Mutex::new(tasks.zip(&mut slots));
        self.repeat_on_threads(threads, &|| {
            let next = queue.lock().expect("taking a task cannot panic").next();
            next.is_some_and(|(task, slot)| slot.insert(work(task)).is_ok())
        });
        self.in_parallel.store(false, Relaxed);
        self.check()?;
        // Tasks are taken in order, so an empty slot can only follow a failure.
        for result in slots.into_iter().flatten() {
            results.push(result?);
        }
        Ok(results)
    }

    /// Each thread repeats `step` until it has answered false to one of them.
    fn repeat_on_threads(&self, threads: usize, step: &(dyn Fn() -> bool + Sync)) {
        let is_over = AtomicBool::new(false);
        let repeat = &|| {
            while !is_over.load(Relaxed) {
                if !step() {
                    is_over.store(true, Relaxed);
                }
            }
        };
        thread::scope(|scope| {
            // Nothing is sent: the channel closes when the last thread ends.
            let (sender, receiver) = mpsc::channel::<()>();
            for _ in 1..threads {
                let sender = sender.clone();
                // If the system refuses a thread, the others take its share.
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    repeat();
                    drop(sender);
                });
            }
            drop(sender);
            repeat();
            while receiver.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                drop(self.check());
            }
        });
    }

    /// [`Self::map`] over `0..count`, for items too cheap to be a task each.
    pub fn map_items<R: Send>(
        &self,
        count: usize,
        work: impl Fn(usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        const ITEMS_PER_TASK: usize = 64;
        let chunks = self.map((0..count).step_by(ITEMS_PER_TASK), |start| {
            let items = start..count.min(start + ITEMS_PER_TASK);
            items.map(&work).collect::<Result<Vec<R>>>()
        })?;
        Ok(chunks.into_iter().flatten().collect())
    }

    pub fn meter(&self) -> Meter<'_> {
        Meter {
            control: self,
            steps: 0,
        }
    }
}

/// Checks for cancellation once in many steps, which is cheap enough for inner loops.
pub struct Meter<'a> {
    control: &'a Control<'a>,
    steps: usize,
}

impl Meter<'_> {
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps < 1 << 16 {
            return Ok(());
        }
        self.steps = 0;
        self.control.check()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        let squares = Control::unobserved(4).map_items(1000, |i| Ok(i * i));
        assert!(squares.unwrap().into_iter().eq((0..1000).map(|i| i * i)));
    }

    #[test]
    fn the_first_failure_is_reported() {
        let result = Control::unobserved(4).map(0..1000, |i| match i {
            ..300 => Ok(()),
            _ => Err(Error::Overflow(i)),
        });
        assert!(matches!(result, Err(Error::Overflow(300))));
    }

    #[test]
    fn the_observer_stops_every_thread() {
        let control = Control::new(3, &|_| false);
        let result: Result<Vec<()>> = control.map(0..3, |_| {
            loop {
                control.check()?;
            }
        });
        assert!(matches!(result, Err(Error::Interrupted)));
    }
}
