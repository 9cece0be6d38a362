//! The live workspace and the questions that can be put to it. Nothing leaves it unmasked: data, text and
//! problems pass through a [`Mask`]. It knows nothing of terminals or wire formats.

mod answer;
mod compiled;
pub mod explain;
mod mask;
mod preview;
mod redact;
mod rendered;
mod report;
mod select;
mod workspace;

pub use answer::Answer;
pub use compiled::{Compiled, Stage};
pub use mask::Mask;
pub use preview::preview;
pub use rendered::RenderedLine;
pub use report::{Location, Report};
pub use select::Selection;
pub use workspace::Workspace;
