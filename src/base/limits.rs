//! Every limit on input, each well above real use. Input past one is refused with a problem that
//! names it.

use super::{Code, Problem};

const RULE: Code = Code::LimitExceeded;

/// The size of one file that is read, in bytes.
pub const FILE_BYTES: usize = 32 << 20;
/// The size of a dump of grains, in bytes.
pub const GRAINS_BYTES: usize = 1 << 30;
/// The size of a file of Salt's saved output, in bytes.
pub const SAVED_BYTES: usize = 256 << 20;
/// The files that Salt's configuration includes.
pub const CONFIG_FILES: usize = 2_000;
/// The size of one string or rendered text, in bytes.
pub const TEXT_BYTES: usize = 64 << 20;
/// The items of one list that an operator or a filter builds.
pub const ITEMS: usize = 2_000_000;
/// The bits of one integer.
pub const INTEGER_BITS: u64 = 1 << 16;
/// Statements and loop turns in one render.
pub const JINJA_STEPS: u64 = 20_000_000;
/// Nested macro calls, imports and includes in one render.
pub const JINJA_DEPTH: usize = 200;
/// Nested blocks and operations in one template. `a ~ b ~ c` nests too.
pub const JINJA_NESTING: usize = 500;
/// Nested blocks and brackets in one template. The parser sets this one.
pub const JINJA_BRACKETS: usize = 150;
/// Renders that start one another, through `slsutil.renderer` or the tree's Python.
pub const NESTED_RENDERS: usize = 20;
/// Nested lists and mappings in one value.
pub const DATA_DEPTH: usize = 200;
/// Nested brackets, or parts of one key, in TOML. The parser sets this one.
pub const TOML_DEPTH: usize = 80;
/// The nodes of one YAML document once its aliases are expanded, and those that one stage of a
/// compile repeats.
pub const YAML_NODES: usize = 5_000_000;
/// Backtracking steps in one regular expression match.
pub const REGEX_BACKTRACKS: usize = 1_000_000;
/// SLS files that include each other, in depth.
pub const INCLUDE_DEPTH: usize = 200;
/// The words of one target once its nodegroups are spelt out.
pub const TARGET_WORDS: usize = 100_000;
/// One message from the Python worker, in bytes.
pub const PYTHON_MESSAGE_BYTES: usize = 256 << 20;
/// The seconds that one call to Python may take, unless the settings say otherwise.
pub const PYTHON_SECONDS: f64 = 30.0;
/// The callers that are shown with a Python exception.
pub const TRACEBACK_FRAMES: usize = 8;
/// The items of one requisite that `extend` or `use` adds to.
pub const REQUISITES: usize = 20_000;
/// The pairs of states that requisites join, for one minion. Patterns can join each to every other.
pub const REQUISITE_PAIRS: usize = 1_000_000;
/// The stack of each thread that compiles. Only what is used takes memory.
pub const STACK_BYTES: usize = 48 << 20;
/// The part of that stack that one render may use.
pub const RENDER_STACK_BYTES: usize = 16 << 20;
/// The memory that one render holds at a time.
pub const RENDER_BYTES: usize = 512 << 20;
/// The work of one render, in the units of [`super::budget`].
pub const RENDER_WORK: u64 = 8_000_000_000;
/// The work of one step on rendered data, such as merging a pillar file or resolving requisites.
pub const STEP_WORK: u64 = 4_000_000_000;
/// The work of one stage of one minion's compile, with all its renders.
pub const STAGE_WORK: u64 = 3 * RENDER_WORK;
/// The memory that such a stage holds on to.
pub const STAGE_BYTES: usize = 512 << 20;
/// The nodes of a state's arguments, counted once for each of its `names`.
pub const NAMES_NODES: usize = 20_000_000;
/// The times that links lead to a folder which has been listed under another name. Ten entries
/// count as one more.
pub const LINKED_FOLDERS: usize = 20_000;
/// Symbolic links on the way to one file, as in Linux.
pub const LINKS_IN_PATH: usize = 40;

/// The problem for input that goes past a limit, as in "the limit of 200 nested calls".
pub fn exceeded(limit: impl std::fmt::Display, unit: &str) -> Box<Problem> {
    Problem::error(RULE, format!("this goes past the limit of {limit} {unit}"))
}

/// Such a problem is ours and not Salt's, so nothing that catches Salt's exceptions may catch it.
pub fn is_exceeded(problem: &Problem) -> bool {
    problem.code == RULE
}

/// The problem for data that nests past [`DATA_DEPTH`].
pub fn too_deep() -> Box<Problem> {
    exceeded(DATA_DEPTH, "levels of nested data")
}

/// Refuses a file of this many bytes if it is too large.
pub fn check_file(bytes: usize) -> super::Result<()> {
    if bytes > FILE_BYTES { Err(exceeded(FILE_BYTES >> 20, "MiB in a file")) } else { Ok(()) }
}

/// Refuses a text of this many bytes if it is too long. Ask before building it.
pub fn check_text(bytes: usize) -> super::Result<()> {
    if bytes > TEXT_BYTES { Err(exceeded(TEXT_BYTES, "bytes in one text")) } else { Ok(()) }
}

/// Refuses a list of this many items if it is too long. Ask before building it.
pub fn check_items(count: usize) -> super::Result<()> {
    if count > ITEMS { Err(exceeded(ITEMS, "items in one list")) } else { Ok(()) }
}
