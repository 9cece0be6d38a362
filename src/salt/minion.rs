//! The minion that a compile is for.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::render::{Render, RenderCache};
use super::targeting::Subject;
use super::{OwnGrains, Release, Side};
use crate::base::{FileId, Place, Problem};
use crate::jinja::Plan;
use crate::value::Value;

#[derive(Clone)]
pub struct Minion {
    pub id: SmolStr,
    /// Finished, with `id`, and at their places in the inventory.
    pub grains: Value,
    pub kind: MinionKind,
    /// It stands for the master, which compiles orchestrations and reactions with its own options.
    pub is_master: bool,
    pub release: Release,
    /// Unless it is known, the master is taken to have the minion's release.
    pub master_release: Option<Release>,
    pub pillarenv: OwnPillarenv,
    pub exploration: Option<Exploration>,
    /// Its renders go on with an unknown after an error, and so serve for checking alone.
    pub goes_on: bool,
    /// Renders of an earlier compile that met no error, and so need not go on past one.
    sound_renders: Option<Arc<FxHashMap<u64, Arc<Render>>>>,
    for_templates: Value,
    pub(super) opaque_grains: Option<OpaqueGrains>,
    /// Its renders that no other minion can use, if they are wanted a second time.
    pub(super) own_renders: Option<Arc<RenderCache>>,
}

/// How real a minion is, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MinionKind {
    /// An inventory has all its grains.
    Real,
    /// The masterless minion that we run on. The grains that it has are real, but not complete.
    ThisHost,
    /// Only its name is known. Its grains are those of an assumed system.
    Named,
    /// It stands in for a site that names no minion, so its name is made up too.
    Placeholder,
    /// It is made up to match a target. A real one would have other grains, pillar and states too.
    Synthetic,
}

/// Makes a minion's renders serve other hosts too.
#[derive(Clone)]
pub(super) struct OpaqueGrains {
    pub own: Arc<OwnGrains>,
    /// The grains by which renders are looked up. Their opaque values are those of no file.
    pub grains: Value,
}

/// Makes a minion's renders serve for checking alone.
#[derive(Clone)]
pub struct Exploration {
    /// The file whose renders follow `plan`. The others go where their values lead.
    file: FileId,
    plan: Option<Arc<Plan>>,
}

/// The `pillarenv` in a minion's own configuration, as far as its master can tell.
#[derive(Clone, Default)]
pub struct OwnPillarenv {
    pub name: Option<SmolStr>,
    /// Says why it might be another.
    pub doubt: Option<Box<Problem>>,
}

impl Minion {
    pub fn new(id: SmolStr, grains: Value, kind: MinionKind, release: Release) -> Self {
        let by_name = |(name, value): (Value, Value)| {
            let place = place_of_grain(&name);
            (name.at(place), value.transformed(&mut |part| part.at(place)))
        };
        let for_templates = Value::map(grains.pairs().into_iter().map(by_name));
        Self {
            id,
            grains,
            kind,
            is_master: false,
            release,
            master_release: None,
            pillarenv: OwnPillarenv::default(),
            exploration: None,
            goes_on: false,
            sound_renders: None,
            for_templates,
            opaque_grains: None,
            own_renders: None,
        }
    }

    /// Whether a grain that the minion lacks is unknown, rather than absent.
    pub fn has_partial_grains(&self) -> bool {
        self.kind != MinionKind::Real
    }

    /// Whether the grains that the minion has come from an assumed system.
    pub(crate) fn has_assumed_grains(&self) -> bool {
        !matches!(self.kind, MinionKind::Real | MinionKind::ThisHost)
    }

    /// The minion as a target sees it.
    pub fn subject<'a>(&'a self, pillar: &'a Value) -> Subject<'a> {
        Subject { id: &self.id, grains: &self.grains, pillar, assumed: self.has_partial_grains() }
    }

    /// The same host as the master.
    pub(crate) fn as_master(&self) -> Self {
        Self { is_master: true, release: self.release_on(Side::Master), ..self.clone() }
    }

    pub(crate) fn with_master(self, master_release: Option<Release>) -> Self {
        Self { master_release, ..self }
    }

    pub(crate) fn with_pillarenv(self, pillarenv: OwnPillarenv) -> Self {
        Self { pillarenv, ..self }
    }

    /// The release whose rules hold on that side: pillar is rendered by the master's.
    pub(crate) fn release_on(&self, side: Side) -> Release {
        match side {
            Side::Master => self.master_release.unwrap_or(self.release),
            Side::Minion => self.release,
        }
    }

    /// The same minion, for one compile whose renders a [forked](super::Engine::fork) engine
    /// will borrow. Even those that name the minion are then kept, for as long as this value lives.
    pub(crate) fn lending_renders(&self) -> Self {
        Self { own_renders: Some(Arc::default()), ..self.clone() }
    }

    /// The same minion, as an example of any that might get a file. Its renders doubt all pillar
    /// and grains, and go on after an error.
    pub(crate) fn exploring(&self, file: FileId, plan: Option<Plan>) -> Self {
        let exploration = Some(Exploration { file, plan: plan.map(Arc::new) });
        Self { exploration, goes_on: true, ..self.clone() }
    }

    /// The same minion, for a second run of the stages that made `earlier`. Its renders go on after
    /// an error.
    pub(crate) fn going_on<'r>(&self, earlier: impl Iterator<Item = &'r Arc<Render>>) -> Self {
        // After a write, the same request may mean other inputs.
        let unwritten = earlier.take_while(|render| render.record.writes.is_empty());
        let sound = unwritten.filter(|render| !render.failed);
        let sound = sound.map(|render| (render.request, render.clone())).collect();
        Self { goes_on: true, sound_renders: Some(Arc::new(sound)), ..self.clone() }
    }

    pub(super) fn sound_render(&self, request: u64) -> Option<&Arc<Render>> {
        self.sound_renders.as_ref()?.get(&request)
    }

    /// The same minion, whose files get [opaque values](crate::value::opaque) for its own grains.
    pub(crate) fn with_opaque_grains(&self, own: &Arc<OwnGrains>) -> Self {
        let grains = own.replaced(&self.for_templates, FileId::default());
        Self { opaque_grains: Some(OpaqueGrains { own: own.clone(), grains }), ..self.clone() }
    }

    /// The same minion, with the opaque values of `twin`, which has the same grains.
    pub(crate) fn with_opaque_grains_of(&self, twin: &Self) -> Self {
        Self { opaque_grains: twin.opaque_grains.clone(), ..self.clone() }
    }

    pub(crate) fn has_opaque_grains(&self) -> bool {
        self.opaque_grains.is_some()
    }

    pub(super) fn plan_for(&self, file: FileId) -> Option<&Arc<Plan>> {
        self.exploration.as_ref().filter(|exploration| exploration.file == file)?.plan.as_ref()
    }

    /// The grains, each standing at a place such as `<grain os>`. At their lines in the inventory,
    /// no two minions' values would be the same, and no render could be shared.
    pub(crate) fn grains_for_templates(&self) -> &Value {
        &self.for_templates
    }

    /// The line in this minion's inventory for a place such as `<grain os>`. Any other place stays
    /// as it is.
    pub(crate) fn real_place(&self, place: Place) -> Place {
        let name = place
            .file()
            .path()
            .to_str()
            .and_then(|name| name.strip_prefix("<grain ")?.strip_suffix('>'));
        name.and_then(|name| self.grains.as_map()?.key(&name.into()))
            .map_or(place, |key| key.origin.or(place))
    }
}

fn place_of_grain(name: &Value) -> Place {
    FileId::of(format_smolstr!("<grain {}>", name.to_text()).as_str()).start()
}
