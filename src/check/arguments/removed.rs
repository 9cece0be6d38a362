//! The arguments and functions that some release of Salt removed, with what replaced each. The
//! tables come from comparing the signatures of 2016.3, 2018.3 and 3002 with those of 3006.

use super::has_word;
use crate::base::{Place, Problem};

#[derive(Clone, Copy)]
pub enum Successor {
    /// Another name, for the same value.
    Renamed(&'static str),
    /// What to do instead.
    Advice(&'static str),
}

use Successor::{Advice, Renamed};

const DELETE: Successor = Advice("delete it, as nothing replaces it");

/// State and execution functions, each of their arguments, and its successor.
const ARGUMENTS: &[(&str, &str, Successor)] = &[
    ("archive.extracted", "archive_user", Renamed("user")),
    ("archive.extracted", "tar_options zip_options", Renamed("options")),
    ("cmd.run cmd.wait", "quiet", Advice("write `output_loglevel: quiet`")),
    ("docker_network.absent", "driver", DELETE),
    ("file.managed file.serialize", "show_diff", Renamed("show_changes")),
    ("file.patch", "hash dry_run_first", DELETE),
    ("git.clone", "repository", Renamed("url")),
    ("git.config_set", "is_global", Renamed("global")),
    ("git.latest", "always_fetch", DELETE),
    ("git.latest", "force", Renamed("force_clone")),
    ("git.latest", "remote_name", Renamed("remote")),
    (
        "match.filter_by mine.get publish.publish publish.full_data modjk_worker.activate \
         modjk_worker.disable modjk_worker.stop",
        "expr_form",
        Renamed("tgt_type"),
    ),
    ("pip.installed virtualenv.managed virtualenv.manage pip.uninstall", "no_chown", DELETE),
    ("pip.installed", "activate", Advice("give the virtualenv as `bin_env`")),
    ("pkgbuild.built", "always", Renamed("force")),
    ("postgres_group.present postgres_user.present", "createuser", Renamed("createroles")),
    ("reg.key_absent", "force", DELETE),
    ("reg.present", "reflection", Advice("write `use_32bit_registry`")),
    ("reg.present", "value", Advice("write `vname` and `vdata`")),
    ("ssh.set_known_host ssh_known_hosts.present", "hash_hostname", Renamed("hash_known_hosts")),
    ("user.present", "gid_from_name", Renamed("usergroup")),
    (
        "x509.certificate_managed",
        "managed_private_key",
        Advice("make the key with a state of `x509.private_key_managed`"),
    ),
];

const DOCKER_STATES: Successor =
    Advice("use `docker_container`, `docker_image`, `docker_network` or `docker_volume`");

/// A name without a dot stands for all functions of that module.
const STATE_FUNCTIONS: &[(&str, Successor)] = &[
    ("apache_conf.disable apache_module.disable apache_site.disable", Renamed("disabled")),
    ("apache_conf.enable apache_module.enable apache_site.enable", Renamed("enabled")),
    ("chocolatey.install", Renamed("installed")),
    ("chocolatey.uninstall", Renamed("uninstalled")),
    ("docker.running dockerng.running", Advice("use `docker_container.running`")),
    ("docker.image_present dockerng.image_present", Advice("use `docker_image.present`")),
    ("docker dockerio dockerng", DOCKER_STATES),
    ("git.config", Renamed("config_set")),
    ("glusterfs.created", Renamed("volume_present")),
    ("k8s", Advice("use `kubernetes`")),
    ("trafficserver.set_var", Renamed("config")),
];

const EXECUTION_FUNCTIONS: &[(&str, Successor)] = &[
    ("data.getval data.getvals", Advice("use `data.get`")),
    ("dockerio dockerng", Advice("use the module `docker`")),
    ("file.contains_regex_multiline", Advice("use `file.search` with `multiline=True`")),
    ("grains.get_or_set_hash", Advice("keep the secret in pillar or sdb")),
    ("ssh.get_known_host", Advice("use `ssh.get_known_host_entries`")),
    ("ssh.recv_known_host", Advice("use `ssh.recv_known_host_entries`")),
];

/// `function` is such as `user.present`.
pub fn argument(function: &str, name: &str) -> Option<Successor> {
    let mut rows = ARGUMENTS.iter();
    rows.find(|(functions, names, _)| has_word(names, name) && has_word(functions, function))
        .map(|(.., successor)| *successor)
}

pub fn state_function(module: &str, function: &str) -> Option<Successor> {
    find(STATE_FUNCTIONS, &format!("{module}.{function}"))
}

pub fn execution_function(function: &str) -> Option<Successor> {
    find(EXECUTION_FUNCTIONS, function)
}

fn find(table: &[(&str, Successor)], function: &str) -> Option<Successor> {
    let module = function.split_once('.')?.0;
    let row = table.iter().find(|(names, _)| has_word(names, function) || has_word(names, module));
    row.map(|(_, successor)| *successor)
}

impl Successor {
    /// Replaces the help and the fix of a problem about a name that starts at `place`. The fix is
    /// never safe, as minions with an old release may need the old name.
    pub fn explain(self, mut problem: Box<Problem>, old: &str, place: Place) -> Box<Problem> {
        problem.fix = None;
        match self {
            Renamed(new) => problem
                .with_suggestion(old, new)
                .written_at(place)
                .with_help(format!("Salt has removed it: write `{new}`")),
            Advice(advice) => problem.with_help(format!("Salt has removed it: {advice}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::salt::{Release, signatures};

    #[test]
    fn each_old_argument_is_gone_and_each_new_one_is_there() {
        for (functions, names, successor) in ARGUMENTS {
            for function in functions.split(' ') {
                let called = signatures::execution_function(Release::V3006, function);
                let takes = |name| {
                    signatures::takes(Release::V3006, function, name)
                        || called.is_some_and(|it| it.parameters().any(|known| known == name))
                };
                assert!(!names.split(' ').any(takes), "{function}");
                // `global` is read from `**kwargs`.
                if let Renamed(new) = successor {
                    assert!(takes(new) || *new == "global", "{function}");
                }
            }
        }
    }
}
