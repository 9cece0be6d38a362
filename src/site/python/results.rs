//! The results of calls that only work on their arguments. A template that reads the minion's id is
//! rendered for every minion, and mostly asks the tree's Python the same things each time.

use std::hash::{Hash, Hasher};

use super::protocol::JobKind;
use crate::base::Cache;
use crate::salt::RenderContext;
use crate::value::{Value, fingerprinter, merge};

const MOST_NODES: usize = 1 << 18;

#[derive(Default)]
pub struct Results(Cache<u64, Value, MOST_NODES>);

impl Results {
    /// `None` for a job whose result is never kept. What a call computes stands where it was made,
    /// so that place is part of the key.
    pub fn key(ctx: &RenderContext, job: JobKind, values: &[Value]) -> Option<u64> {
        if !matches!(job, JobKind::Call | JobKind::CallExtension | JobKind::Has) {
            return None;
        }
        let mut hasher = fingerprinter();
        (job, ctx.side, ctx.pos()).hash(&mut hasher);
        for value in values {
            value.fingerprint_so_far()?.hash(&mut hasher);
        }
        Some(hasher.finish())
    }

    pub fn get(&self, ctx: &mut RenderContext, key: u64) -> Option<Value> {
        let result = self.0.get(&key)?.deep_copy();
        super::depend_on_code(ctx);
        Some(result)
    }

    pub fn keep(&self, key: u64, result: &Value) {
        self.0.insert(key, result.deep_copy(), merge::weight(result));
    }
}
