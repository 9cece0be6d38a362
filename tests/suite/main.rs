//! Tests that drive the real binary. They are modules of one test program, because linking is slow.

mod recorded;
mod support;
