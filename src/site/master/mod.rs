//! What a Salt master keeps on disk: accepted keys, and each minion's grains, last pillar and mine. It is only read.

mod mine;
mod msgpack;
mod registry;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use smol_str::SmolStr;

use super::config::Role;
use super::decisions::Reason;
use super::discovery::Discovery;
use super::reader::{Authority, confine, unreadable};
use crate::salt::Release;
use crate::source::{Boundary, Disk, Result, Store};
use crate::value::{Map, Value};
pub use mine::Mine;

pub struct MasterCache {
    pub cachedir: PathBuf,
    keys: PathBuf,
    /// Only for a cache that an untrusted checkout holds.
    bounds: Option<Boundary>,
    /// Told from the layout of the cache. 3007 cannot be told from 3006, and follows its rules.
    pub release: Option<Release>,
    ids: OnceLock<Result<Vec<SmolStr>>>,
    registry: OnceLock<registry::Registry>,
}

/// The last pillar that the master gave a minion, which need not be what the tree gives now.
pub struct CachedPillar {
    pub data: Value,
    pub written: Option<SystemTime>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bank {
    Grains,
    Pillar,
    Mine,
}

impl MasterCache {
    /// Nothing unless a master has run with this configuration.
    pub(super) fn open(found: &mut Discovery) -> Option<Self> {
        let config = found.config.as_ref().filter(|config| config.role == Role::Master)?;
        let cachedir = config.rooted("cachedir", "/var/cache/salt/master", &found.reader);
        let pki_dir = config.rooted("pki_dir", "/etc/salt/pki/master", &found.reader);
        let keys = pki_dir.join("minions");
        let release = [("grains", Release::V3008), ("minions", Release::V3006)];
        let release = release.into_iter().find(|(bank, _)| cachedir.join(bank).is_dir()).map(|(_, release)| release);
        // salt-ssh makes these folders too, and accepts no keys.
        let has_keys = keys.read_dir().map_or_else(is_denied, |mut keys| keys.next().is_some());
        let bounds = found.reader.boundary.clone().filter(|_| config.authority != Authority::Host);
        // A configuration in the checkout does not lead to the cache of a master that happens to run here.
        if !has_keys && release.is_none()
            || [&cachedir, &keys].iter().any(|path| confine(bounds.as_ref(), path).is_err())
        {
            return None;
        }
        for (name, folder) in [("cachedir", &cachedir), ("pki_dir", &pki_dir)] {
            if config.options.get_str(name).is_none() {
                found.decisions.add_path(name, folder, Reason::Because("Salt's default"));
            }
        }
        Some(Self { cachedir, keys, bounds, release, ids: OnceLock::new(), registry: OnceLock::new() })
    }

    /// The minions whose keys are accepted, sorted.
    pub fn ids(&self) -> Result<&[SmolStr]> {
        let list = || {
            let entries = match Disk.list(&self.keys) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => vec![],
                listed => listed.map_err(|error| unreadable(&self.keys, &error))?,
            };
            let keys = entries.iter().filter(|entry| !entry.is_folder && !entry.name.starts_with('.'));
            let mut ids: Vec<SmolStr> = keys.map(|entry| entry.name.as_str().into()).collect();
            ids.sort_unstable();
            Ok(ids)
        };
        self.ids.get_or_init(list).as_deref().map_err(Clone::clone)
    }

    pub fn grains(&self, id: &str) -> Result<Option<Map>> {
        Ok(self.fetch(Bank::Grains, id, None)?.and_then(|(grains, _)| grains.as_map().cloned()))
    }

    pub fn pillar(&self, id: &str, pillarenv: Option<&str>) -> Result<Option<CachedPillar>> {
        let cached = |(data, file): (Value, PathBuf)| CachedPillar {
            data,
            written: Disk.stamp(&file).and_then(|stamp| stamp.modified),
        };
        Ok(self.fetch(Bank::Pillar, id, pillarenv)?.map(cached))
    }

    /// The types and ids of the resources that a minion has registered.
    pub fn resources(&self, id: &str) -> &[(String, String)] {
        let registry =
            self.registry.get_or_init(|| registry::read(&self.cachedir, self.bounds.as_ref()).unwrap_or_default());
        registry.get(id).map_or(&[], Vec::as_slice)
    }

    fn read(&self, file: &Path) -> Result<Option<Value>> {
        confine(self.bounds.as_ref(), file)?;
        msgpack::read(file)
    }

    fn fetch(&self, bank: Bank, id: &str, pillarenv: Option<&str>) -> Result<Option<(Value, PathBuf)>> {
        if [id, pillarenv.unwrap_or("base")].iter().any(|name| name.contains(['/', '\\', '\0']) || *name == "..") {
            return Ok(None);
        }
        let name = match bank {
            Bank::Grains => "grains",
            Bank::Pillar => "pillar",
            Bank::Mine => "mine",
        };
        if self.release == Some(Release::V3008) {
            let suffix = pillarenv.map(|env| format!(":{env}")).unwrap_or_default();
            let file = self.cachedir.join(name).join(format!("{id}{suffix}.p"));
            let unwrapped = |entry: Value| entry.get("_expires").and(entry.get("data")).unwrap_or(entry);
            return Ok(self.read(&file)?.map(|entry| (unwrapped(entry), file)));
        }
        let file = self.cachedir.join("minions").join(id).join(if bank == Bank::Mine { "mine.p" } else { "data.p" });
        let entry = self.read(&file)?.and_then(|entry| if bank == Bank::Mine { Some(entry) } else { entry.get(name) });
        Ok(entry.map(|entry| (entry, file)))
    }
}

fn is_denied(error: io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}
