//! What the engine asks of the world outside the tree. Every answer defaults to "cannot say".

use std::path::{Path, PathBuf};

use super::{Engine, External, Options, RenderContext, Renderer, Sought};
use crate::base::{Problem, Result};
use crate::jinja::Foreign;
use crate::value::{Args, Entries, Value, exception};
use crate::vfs::{Changes, normalize};

/// An answer that depends on more than what was read through the [`RenderContext`] must say so,
/// with [`RenderContext::only_for_this_minion`] or [`RenderContext::never_reuse`].
pub trait Host: Send + Sync {
    /// Stubs, the tree's Python and the mine. It is asked before the built-in functions.
    fn call(
        &self,
        _scope: &mut RenderContext,
        _function: &str,
        _args: &Args,
    ) -> Result<Option<Value>> {
        Ok(None)
    }

    fn has_function(&self, _scope: &mut RenderContext, _function: &str) -> Option<bool> {
        None
    }

    /// Does something to an object that `call` returned.
    fn foreign(
        &self,
        _scope: &mut RenderContext,
        object: &Value,
        _operation: Foreign,
    ) -> Result<Value> {
        Err(exception(format!("a {} cannot be used like this", object.type_name())))
    }

    /// Runs a renderer that is not built in, such as `py`, on text or on the data of the renderer
    /// before it.
    fn render(
        &self,
        _scope: &mut RenderContext,
        _renderer: &str,
        _arguments: &str,
        _input: &Value,
        _variables: &Entries,
    ) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Whether these changes alter what the host would answer, so that no earlier render can be
    /// reused.
    fn is_changed(&self, _options: &Options, _changes: &Changes) -> bool {
        false
    }

    /// Whether a render can start the tree's own code, which must then run only as often and in the
    /// order that Salt would run it.
    fn runs_code(&self) -> bool {
        false
    }

    /// Whether any of that code may write files, start processes or use the network.
    fn has_effects(&self) -> bool {
        false
    }

    /// Whether the real site may have files that are not here.
    fn is_clone(&self) -> bool {
        false
    }

    /// The folders of reactions that lie beside the roots, whether or not the master names them.
    fn reaction_folders(&self) -> &[PathBuf] {
        &[]
    }

    /// Whether this is a clone that lacks a whole root of pillar.
    fn lacks_pillar_root(&self) -> bool {
        false
    }

    /// The note that says why the clone lacks a name, unless `problem` is a real mistake.
    fn absence(
        &self,
        _engine: &Engine,
        _sought: Sought,
        _problem: &Problem,
    ) -> Option<Box<Problem>> {
        None
    }

    /// Where an absolute path of the master's is here.
    fn local_path(&self, path: &str) -> PathBuf {
        normalize(Path::new(path))
    }

    /// `cipher` is `gpg` or `nacl`.
    fn decrypt(&self, _cipher: &str, _ciphertext: &str) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// What one module of `master_tops` assigns to the scope's minion.
    fn master_tops(&self, _scope: &mut RenderContext, _module: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    /// One entry of `ext_pillar`. The pillar so far is the renderer's.
    fn ext_pillar(
        &self,
        _renderer: &mut Renderer,
        _name: &Value,
        _settings: &Value,
    ) -> Result<Option<External>> {
        Ok(None)
    }
}
