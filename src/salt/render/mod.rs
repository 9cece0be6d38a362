//! Turning one file into data or text for one minion, and reusing the result while what it read
//! stays the same.

mod cache;
mod cipher;
mod context;
mod pipeline;
mod renderer;
mod stateconf;
mod variables;

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Found, Gap, Roots, TypeMap};
use crate::base::{FileId, Place, Problem, budget, limits};
use crate::jinja::{Fork, Template};
use crate::value::{Input, Read, Text, Value, merge};
pub(super) use cache::RenderCache;
pub use context::RenderContext;
pub use renderer::Renderer;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Top,
    Sls(SmolStr),
    /// A file of the reactor, which has no SLS name.
    Reaction,
    /// The template of a managed file: Jinja alone, whatever its first line says.
    Managed,
}

#[derive(Clone)]
pub struct RenderRequest {
    pub found: Found,
    pub roots: Arc<Roots>,
    pub env: SmolStr,
    pub role: Role,
    /// More variables for the template, as a finished mapping.
    pub variables: Option<Value>,
}

pub struct Render {
    pub file: FileId,
    /// The file's path from its root.
    pub name: SmolStr,
    pub env: SmolStr,
    pub role: Role,
    pub failed: bool,
    pub problems: Vec<Problem>,
    pub record: Dependencies,
    /// A hash of what was asked for, which tells it from the other renders of one compile.
    pub(super) request: u64,
    render_output: Arc<RenderOutput>,
}

/// What a render made. Renders of one file that read different things but gave the same text share
/// it.
#[derive(Default)]
pub struct RenderOutput {
    /// The text after Jinja, even if it then failed to load.
    pub text: Option<Text>,
    /// Finished. It is null if the render failed or is unknown, and for a managed file.
    pub data: Value,
    pub has_aliases: bool,
    problems: Vec<Problem>,
    failed: bool,
    derived: TypeMap,
}

/// All that a render depended on.
#[derive(Clone, Default)]
pub struct Dependencies {
    /// Each file that it read or looked for in vain.
    pub files: Vec<FileId>,
    /// It asked which files there are.
    pub listed: bool,
    pub reads: Vec<Read>,
    /// Each `pillar.get` that took its default.
    pub misses: Vec<super::Miss>,
    /// What each `filter_by` made of its table.
    pub choices: Vec<super::Choice>,
    pub gaps: Vec<Gap>,
    /// Each function that the host answered, and where it was first called.
    pub hosted: Vec<(SmolStr, Place)>,
    /// The inputs that it wrote to, as it left them for the files rendered after it.
    pub writes: Vec<(Input, Value)>,
    /// The same for the variables of those names, where they are copies.
    pub writes_to_copies: Vec<(Input, Value)>,
    pub reuse: Reuse,
    /// The branches that it took, in any of its files.
    pub branches: Vec<Place>,
    pub explored: Option<Box<Explored>>,
}

/// What a render for a minion that is [exploring](super::Minion::exploring) adds to its record.
#[derive(Clone)]
pub struct Explored {
    pub request: RenderRequest,
    pub forks: Vec<Fork>,
    /// Each file that it read as Jinja, with its template unless that does not parse.
    pub templates: Vec<(FileId, Option<Arc<Template>>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reuse {
    #[default]
    AnyMinion,
    ThisMinion,
    Never,
}

impl Deref for Render {
    type Target = RenderOutput;

    fn deref(&self) -> &RenderOutput {
        &self.render_output
    }
}

impl RenderOutput {
    fn of_failure(problem: Problem) -> Arc<Self> {
        Arc::new(Self { failed: true, problems: vec![problem], ..Self::default() })
    }

    /// Works something out from the text and data once, for all minions that share them. There is
    /// one per type. It may depend on the render's file, environment, role and release, but not on
    /// its record or problems.
    pub fn derived<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        self.derived.get_or_make(make)
    }

    /// Adds its size to a `total` of what aliases and includes repeat, which costs little until it
    /// is merged or printed. Past the limit, that ends the step under way.
    pub(crate) fn count_as_repeated(&self, total: &mut usize) {
        struct Weight(usize);
        *total += self.derived(|| Weight(merge::weight(&self.data))).0;
        if *total > limits::YAML_NODES {
            budget::stop(limits::exceeded(
                limits::YAML_NODES,
                "YAML nodes that aliases and includes repeat",
            ));
        }
    }

    /// A copy of the data that is safe to write to.
    pub(crate) fn fresh_data(&self) -> Value {
        if self.has_aliases { self.data.deep_copy() } else { self.data.cow_copy() }
    }
}

impl Render {
    /// The SLS's name; nothing for a top file or a managed template.
    pub fn sls(&self) -> Option<&SmolStr> {
        if let Role::Sls(name) = &self.role { Some(name) } else { None }
    }
}
