//! What Salt does: options, roots, targeting, top files, renderers, `salt[...]`, pillar, highstate
//! and lowstate. It does not know where a site's inputs come from, and asks a [`Host`] for what the
//! tree cannot say.

mod engine;
mod fileserver;
pub(crate) mod functions;
pub(crate) mod highstate;
mod host;
pub mod lowstate;
pub(crate) mod managed_files;
pub(crate) mod master;
mod minion;
mod options;
mod outcome;
mod own_grains;
pub(crate) mod pillar;
pub(crate) mod plugins;
mod release;
pub(crate) mod render;
mod request;
pub(crate) mod signatures;
mod sls_kind;
pub(crate) mod targeting;
pub(crate) mod top;
mod type_map;

pub use engine::Engine;
pub use fileserver::absent::{Sought, SoughtKind, unknown_of};
pub use fileserver::listing::Listing;
pub use fileserver::roots::{Environments, Found, Roots, sls_name};
pub use fileserver::url::SaltUrl;
pub use functions::{Choice, Miss};
pub use highstate::Highstate;
pub use host::Host;
pub use lowstate::Lowstate;
pub use managed_files::ManagedFiles;
pub use minion::{Minion, MinionKind, OwnPillarenv};
pub use options::{Options, Side};
pub use outcome::{Gap, GapKind, Outcome};
pub use own_grains::OwnGrains;
pub use pillar::{External, Pillar};
pub use plugins::{Module, Plugin};
pub use release::Release;
pub use render::{Dependencies, Render, RenderContext, RenderRequest, Renderer, Role};
pub use request::{CompileRequest, EntryPoint, Stage};
pub use sls_kind::{Shape, SlsKind};
pub use type_map::TypeMap;
