//! Answers what the engine cannot know from the tree: with stubs, the master's mine, and gpg.

use super::gpg::Gpg;
use super::master::Mine;
use super::stubs::Stubs;
use crate::salt::{Host, Scope};
use crate::source::Result;
use crate::value::{Args, Value};

pub struct SiteHost {
    pub stubs: Stubs,
    pub mine: Option<Mine>,
    /// Only with `--decrypt`.
    pub gpg: Option<Gpg>,
}

impl Host for SiteHost {
    fn call(&self, scope: &mut Scope, function: &str, args: &Args) -> Result<Option<Value>> {
        if self.stubs.depends_on_minion(function) {
            scope.only_for_this_minion();
        }
        if let Some(answer) = self.stubs.answer(&scope.minion.id, function, args) {
            return Ok(Some(answer));
        }
        match &self.mine {
            Some(mine) if function == "mine.get" => mine.get(scope, args.clone()),
            _ => Ok(None),
        }
    }

    fn has_function(&self, scope: &mut Scope, function: &str) -> Option<bool> {
        if self.stubs.depends_on_minion(function) {
            scope.only_for_this_minion();
        }
        (self.stubs.has(&scope.minion.id, function) || function == "mine.get" && self.mine.is_some()).then_some(true)
    }

    fn decrypt(&self, cipher: &str, ciphertext: &str) -> Result<Option<String>> {
        self.gpg.as_ref().filter(|_| cipher == "gpg").map(|gpg| gpg.decrypt(ciphertext)).transpose()
    }
}
