//! The questions that the data commands and `explain` put to a workspace, one to a file.

mod basis;
mod eval;
pub(crate) mod explain;
mod find;
mod gaps;
mod inventory;
mod key_gaps;
mod rendered_file;
mod requisite_graph;
pub mod resources;
mod stage_output;
mod steps;
mod stubs;
mod written_files;

pub use basis::Basis;
pub use eval::{Evaluated, Evaluation, evaluate};
pub use find::{Found, Hit, HitGroup, HitKind, Sought, find};
pub use gaps::Gaps;
pub use inventory::{MinionSummary, Setting, exported_grains, minion_summaries, settings};
pub use rendered_file::{RenderedFile, RenderedLine, Rendering, rendering};
pub(crate) use rendered_file::{render_of, rendered_file, rendered_lines};
pub use requisite_graph::{Graph, requisite_graph};
pub(crate) use resources::managed_types;
pub use resources::{FunctionSource, ManagedType, function_sources};
pub use stage_output::{Question, StageOutput};
pub(crate) use steps::steps;
pub use steps::{Event, Recipients, ShownStep, Steps, Targeted, orchestrate, react};
pub use stubs::{Unanswered, unanswered};
pub use written_files::FileDetail;
pub(crate) use written_files::edit_arguments;
