//! `used-before-made`: a state needs a user, a group, a path or a service that a later one makes.

use super::words;
use crate::base::{Code, Problem, Severity};
use crate::check::pair::{Pair, Touch};
use crate::check::rule::{DependsOn, Example, Hook, Rule};
use crate::salt::lowstate::Chunk;
use crate::salt::lowstate::effects::overlaps::{Relation, folders_above};
use crate::salt::lowstate::effects::{Action, Effect, Part, Subject};

pub const RULE: Rule = Rule {
    code: Code::UsedBeforeMade,
    severity: Severity::Warning,
    depends_on: DependsOn::Line,
    summary: "A state needs a user, a group, a path or a service that a later one makes",
    explanation: "\
        The first run on a new machine fails and the second succeeds, so this goes unnoticed on \
        machines that have been set up. States run in the order of the top file and of their \
        own file, unless a requisite says otherwise. What a system has from the start is left \
        alone, and so is what an earlier package or command may have made.",
    example: Some(Example {
        wrong: "\
--- salt/web.sls
/srv/shop:
  file.directory:
    - user: shop
shop:
  user.present: []",
        right: "\
--- salt/web.sls
/srv/shop:
  file.directory:
    - user: shop
    - require:
      - user: shop
shop:
  user.present: []",
    }),
    hooks: &[Hook::Pair(check)],
};

/// Users and groups that common systems and their images come with.
const STOCK_NAMES: &str = "root bin daemon sys adm admin wheel sudo staff users nobody nogroup \
    www-data mail backup operator games lp tty disk dialout audio video plugdev shadow syslog \
    systemd-journal vagrant ubuntu debian centos ec2-user pi salt Administrator Administrators";
/// The id of the user and the group that a system's installer makes.
const FIRST_ACCOUNT: &str = "1000";
/// Folders that are empty on a new machine.
const OWN_FOLDERS: [&str; 4] = ["/srv/", "/opt/", "/home/", "/var/www/"];
/// Folders that are full of what the system brings.
const SYSTEM_FOLDERS: &str = "bin boot dev etc home lib media mnt opt proc root run sbin srv sys \
    tmp usr var";
/// Words in the paths of what common systems come with.
const STOCK_PARTS: &str = "apt yum dnf ssh sshd ssl pki sudo sudoers cron systemd salt security \
    pam network sysctl rsyslog logrotate profile modprobe udev default sysconfig audit selinux";
/// Services and packages that common systems come with.
const STOCK_SERVICES: &str = "cron rsyslog auditd firewalld ufw apparmor chrony salt-minion dbus";

fn check(pair: &Pair) -> Option<Box<Problem>> {
    let (user, maker) = (pair.one, pair.other);
    if pair.relation != Relation::TooEarly || !is_needed(user, maker) || is_stock(user, maker) {
        return None;
    }
    let earlier = || pair.lowstate.chunks().take(user.turn);
    let may_make = |chunk: Chunk| {
        chunk.effects().iter().any(|effect| may_bring(chunk, effect, maker))
            || is_opaque(chunk) && is_related(chunk, user, maker)
    };
    if user.is_conditional()
        || earlier().any(may_make)
        || pair.waits_for(user.chunk, is_opaque)
        || may_be_of_package(pair, user, maker)
        || maker.effect.subject == Subject::Package && maker.is_conditional()
    {
        return None;
    }
    let message = format!(
        "this needs {}, which `{}` makes only later, so the first run fails",
        maker.thing(),
        maker.id()
    );
    let module = maker.chunk.declaration.module.value.name_for_message();
    let place =
        if user.effect.action == Action::Uses { user.effect.name.pos } else { user.place() };
    let place = if place.file() == user.place().file() { place } else { user.place() };
    let problem = RULE.problem(message).at(place).with_note(maker.place(), "it is made here");
    Some(problem.with_help(format!("give this state `require: [{module}: {}]`", maker.id())))
}

fn is_needed(user: Touch, maker: Touch) -> bool {
    if maker.chunk.module() == "cmd" {
        return false;
    }
    match (user.effect.subject, user.effect.action) {
        (Subject::Path, Action::Makes) => {
            let in_parent = ["managed", "directory", "symlink", "serialize", "touch", "copy"];
            user.is("file", &in_parent)
                && !user.is_set("makedirs")
                && user.argument("create").is_none()
        }
        (Subject::Path, Action::Edits) => {
            user.chunk.module() == "file"
                && user.effect.part == Part::Text
                && !["ignore_if_missing", "ignore_missing", "quiet"]
                    .iter()
                    .any(|key| user.is_set(key))
        }
        // A copy such as `app.conf.orig` keeps what was there before the maker.
        (Subject::Path, Action::Uses) if user.is("file", &["copy"]) => {
            !user.chunk.name().to_text().starts_with(maker.name())
        }
        (Subject::Package, _) => false,
        _ => true,
    }
}

pub fn is_stock_account(name: &str) -> bool {
    STOCK_NAMES.split_whitespace().any(|known| known == name)
}

fn is_stock(user: Touch, maker: Touch) -> bool {
    let name = maker.name();
    let is_in = |list: &str, name: &str| list.split_whitespace().any(|known| known == name);
    let id = maker.argument(if maker.chunk.module() == "user" { "uid" } else { "gid" });
    if id.is_some_and(|id| id.to_text() == FIRST_ACCOUNT) {
        return true;
    }
    match maker.effect.subject {
        Subject::User | Subject::Group => is_stock_account(name),
        Subject::Package => is_in(STOCK_SERVICES, name),
        Subject::Path => {
            let mut parts = name.split('/').skip(1);
            let (top, second) = (parts.next().unwrap_or_default(), parts.next());
            let is_own = OWN_FOLDERS.iter().any(|folder| name.starts_with(folder));
            let is_unit = name.contains("/systemd/system/") && maker.effect.part == Part::Text;
            let is_of_known_user = top == "home" && second.is_some_and(is_stock_account);
            let is_of_formula = words(name).any(|word| word == formula(user.chunk))
                && !words(name).any(|word| is_in(STOCK_PARTS, word));
            is_of_known_user || !is_own && !is_unit && !is_of_formula && is_in(SYSTEM_FOLDERS, top)
        }
        _ => false,
    }
}

/// Whether an effect of an earlier state may bring the thing along.
fn may_bring(chunk: Chunk, effect: &Effect, maker: Touch) -> bool {
    let name = maker.name();
    let Some(own) = effect.identity().map(|identity| identity.name) else {
        return effect.action == Action::Makes && effect.subject == maker.effect.subject;
    };
    let is_above = |folder, path| folders_above(path).any(|above| above == folder);
    match (effect.action, effect.subject, maker.effect.subject) {
        (Action::Makes, Subject::Package, _) => {
            let last = name.rsplit('/').next().unwrap_or_default();
            let stem = words(last).next().unwrap_or_default().trim_matches('_');
            let is_alike =
                |word: &str| word.len() > 2 && (word.contains(stem) || stem.contains(word));
            words(own).any(is_alike)
        }
        (Action::Makes, Subject::Path, Subject::Path) => {
            let makes_parents = effect.part == Part::Inside
                || chunk.module() != "file"
                || chunk.argument("makedirs").is_some();
            let is_filled = matches!(effect.part, Part::Inside | Part::Link);
            makes_parents && is_above(name, own) || is_filled && is_above(own, name)
        }
        (Action::Makes, Subject::User, Subject::Group) => own == name,
        (Action::Makes, Subject::User, Subject::Path) => name.strip_prefix("/home/") == Some(own),
        _ => false,
    }
}

/// Whether a package that the state counts on may bring the thing, under whatever name.
fn may_be_of_package(pair: &Pair, user: Touch, maker: Touch) -> bool {
    let is_package = |chunk: Chunk| chunk.module() == "pkg";
    match maker.effect.subject {
        Subject::Path if OWN_FOLDERS.iter().any(|folder| maker.name().starts_with(folder)) => false,
        Subject::Path => pair.waits_for(user.chunk, is_package),
        // A state that describes the account is the one that is meant to make it.
        Subject::User => {
            let mut earlier = pair.lowstate.chunks().take(user.turn);
            ["uid", "home", "shell", "system"].iter().all(|key| maker.argument(key).is_none())
                && maker.chunk.file_index() != user.chunk.file_index()
                && earlier.any(|it| is_package(it) && it.file_index() == user.chunk.file_index())
        }
        _ => false,
    }
}

/// Whether its arguments do not tell all that it makes.
fn is_opaque(chunk: Chunk) -> bool {
    matches!(chunk.module(), "cmd" | "module") || chunk.argument("sources").is_some()
}

/// Whether a command stands beside the states, and names the thing.
fn is_related(chunk: Chunk, user: Touch, maker: Touch) -> bool {
    let last = maker.name().rsplit('/').next().unwrap_or_default();
    chunk.name().to_text().contains(last)
        || chunk.function() != "run" && formula(chunk) == formula(user.chunk)
}

fn formula(chunk: Chunk<'_>) -> &str {
    chunk.sls().split('.').next().unwrap_or_default()
}
