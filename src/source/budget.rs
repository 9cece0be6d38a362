//! Stops a render that takes too much work, memory or stack, wherever it is at the time.
//!
//! Comparing, hashing and copying cannot fail, yet a few lines of Jinja can build data on which they never end. So
//! running out unwinds to [`within`], and nothing on the way needs to know. Work is counted, not timed (regular
//! expressions apart), so that a busy machine gives the same answers. A unit is about the cost of copying a byte.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic;

use super::meter::{HELD, WORK};
use super::{Problem, Result, fault, limits};

/// The work of looking at one item of a list or mapping.
pub const ITEM: usize = 16;
/// The work of going through one byte of text, character by character.
pub const CHARACTER: usize = 8;
/// The work of one expression, or of opening one list or mapping.
const LEVEL: usize = 256;
/// The work between two looks at the memory.
const INTERVAL: u64 = 1 << 20;

/// The readings of the meter that end the render under way.
#[derive(Clone, Copy)]
struct Allowance {
    work: u64,
    held: i64,
}

thread_local! {
    static ALLOWANCE: Cell<Option<Allowance>> = const { Cell::new(None) };
    static MOST_WORK: Cell<u64> = const { Cell::new(limits::RENDER_WORK) };
    static NEXT_LOOK: Cell<u64> = const { Cell::new(u64::MAX) };
    /// The lowest address of the stack that a render may use.
    static FLOOR: Cell<usize> = const { Cell::new(0) };
    static TO_FREE: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(vec![]) };
}

/// Runs one render, on a thread with [`limits::STACK_BYTES`] of stack. Running out, or a panic, is its problem.
pub fn within<T>(render: impl FnOnce() -> T) -> Result<T> {
    if FLOOR.get() == 0 {
        FLOOR.set(stack_address().saturating_sub(limits::RENDER_STACK_BYTES));
    }
    let allowance = Allowance { work: WORK.get() + MOST_WORK.get(), held: HELD.get() + limits::RENDER_BYTES as i64 };
    let outer = (ALLOWANCE.replace(Some(allowance)), NEXT_LOOK.replace(WORK.get() + INTERVAL));
    let result = fault::guarded(render);
    ALLOWANCE.set(outer.0);
    NEXT_LOOK.set(outer.1);
    while outer.0.is_none()
        && let Some(rest) = TO_FREE.with_borrow_mut(Vec::pop)
    {
        drop(rest);
    }
    result
}

/// Gives this thread's later renders another limit on their work, as a fuzzer wants.
pub fn limit_work(units: u64) {
    MOST_WORK.set(units);
}

/// Counts work that allocates nothing; the rest is counted already. It does not return if the budget is used up.
#[inline]
pub fn spend(units: usize) {
    let work = WORK.get().wrapping_add(units as u64);
    WORK.set(work);
    if work > NEXT_LOOK.get() {
        look();
    }
}

/// Counts one level of something that may recurse.
#[inline]
pub fn descend() {
    spend(LEVEL);
    if is_stack_low() {
        stop(limits::exceeded(limits::RENDER_STACK_BYTES >> 20, "MiB of stack for nested data and calls"));
    }
}

/// Ends the render under way, from code that cannot fail. Outside a render it does nothing.
#[cold]
pub fn stop(problem: Box<Problem>) {
    if ALLOWANCE.get().is_some() && !std::thread::panicking() {
        panic::resume_unwind(problem);
    }
}

/// For a `Drop` that may recurse. If the stack is low, what `rest` gives is kept until the render is over.
#[inline]
pub fn free_later_if_deep<T: Any>(rest: impl FnOnce() -> T) {
    if is_stack_low() {
        TO_FREE.with_borrow_mut(|later| later.push(Box::new(rest())));
    }
}

#[cold]
fn look() {
    let Some(allowance) = ALLOWANCE.get() else { return };
    if HELD.get() > allowance.held {
        stop(limits::exceeded(limits::RENDER_BYTES >> 20, "MiB of memory in one render"));
    } else if WORK.get() > allowance.work {
        let problem = limits::exceeded(MOST_WORK.get(), "units of work in one render");
        stop(problem.with_help("look for a loop that copies or searches something large on each turn"));
    }
    NEXT_LOOK.set(WORK.get() + INTERVAL);
}

#[inline]
fn is_stack_low() -> bool {
    stack_address() < FLOOR.get()
}

#[inline]
fn stack_address() -> usize {
    let marker = 0u8;
    (&raw const marker).addr()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_render_has_a_budget_of_its_own() {
        limit_work(8 * INTERVAL);
        let spending = |turns| within(|| (0..turns).for_each(|_| spend(INTERVAL as usize)));
        assert_eq!(spending(100).unwrap_err().code, "limit-exceeded");
        assert!(spending(5).is_ok() && spending(5).is_ok());
    }
}
