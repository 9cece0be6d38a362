//! Journeys through the real dashboard in a pseudo-terminal: saves of every kind, signals, the
//! editor, the clipboard.
#![cfg(unix)]

use std::fs;
use std::io::{Read, Write};
use std::num::NonZero;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::{Tree, eventually};

const SITE: &str = "\
--- pillar/top.sls
base:
  '*': [app]
--- pillar/app.sls
app:
  colour: crimson
  port: 8000
zone: north
--- salt/top.sls
base:
  '*': [app]
--- salt/app.sls
paint:
  cmd.run:
    - name: paint {{ pillar.app.colour }}
";
/// Long enough for something that must not happen to have happened.
const A_WHILE: Duration = Duration::from_millis(400);

struct Dashboard {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    cooked: String,
}

fn count(number: u16) -> NonZero<u16> {
    NonZero::new(number).unwrap()
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn command(tree: &Tree, arguments: &[&str]) -> CommandBuilder {
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_saltscope"));
    command.args(arguments);
    command.cwd(tree.path(""));
    ["NO_COLOR", "VISUAL"].iter().for_each(|name| command.env_remove(name));
    [("TERM", "xterm-256color"), ("LC_ALL", "C.UTF-8")]
        .iter()
        .for_each(|(name, value)| command.env(name, value));
    command.env("XDG_CONFIG_HOME", tree.path(".config"));
    command
}

fn app_with(colour: &str) -> String {
    format!("app:\n  colour: {colour}\n  port: 8000\nzone: north\n")
}

impl Dashboard {
    fn start(command: CommandBuilder) -> Self {
        let pair = native_pty_system().openpty(size(120, 30)).unwrap();
        let cooked = format!("{:?}", pair.master.get_termios());
        let child = pair.slave.spawn_command(command).unwrap();
        let output = Arc::new(Mutex::new((vt100::Parser::new(count(30), count(120), 0), vec![])));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                let (parser, raw) = &mut *shared.lock().unwrap();
                parser.process(&bytes[..length]);
                raw.extend(&bytes[..length]);
            }
        });
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            output,
            cooked,
        }
    }

    fn on(tree: &Tree, options: &[&str]) -> Self {
        let dashboard = Self::start(command(tree, &[&["web1"], options].concat()));
        dashboard.sees("crimson");
        dashboard
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn screen(&self) -> String {
        self.output.lock().unwrap().0.screen().contents()
    }

    fn raw(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap().1).into()
    }

    #[track_caller]
    fn sees(&self, text: &str) -> &Self {
        assert!(
            eventually(|| self.screen().contains(text)),
            "`{text}` is not on the screen:\n{}",
            self.screen()
        );
        self
    }

    #[track_caller]
    fn loses(&self, text: &str) -> &Self {
        assert!(
            eventually(|| !self.screen().contains(text)),
            "`{text}` stays on the screen:\n{}",
            self.screen()
        );
        self
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    #[track_caller]
    fn has_restored_the_terminal(&self) {
        let is_restored = || {
            let output = self.output.lock().unwrap();
            let screen = output.0.screen();
            let is_plain = screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
                && !screen.bracketed_paste();
            is_plain
                && !screen.alternate_screen()
                && !screen.hide_cursor()
                && format!("{:?}", self.master.get_termios()) == self.cooked
        };
        assert!(eventually(is_restored), "the terminal is not as it was:\n{}", self.screen());
    }

    #[track_caller]
    fn ends_well(&mut self) {
        assert!(
            eventually(|| self.child.try_wait().unwrap().is_some()),
            "it is still running:\n{}",
            self.screen()
        );
        assert!(self.child.wait().unwrap().success(), "{}", self.screen());
        self.has_restored_the_terminal();
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.signal("KILL");
            self.child.wait().unwrap();
        }
    }
}

#[test]
fn search_save_break_mend_and_quit() {
    let tree = Tree::new(SITE);
    let mut dashboard = Dashboard::on(&tree, &[]);
    dashboard.press("/apcol\r").sees("┌ app:colour ").sees("pillar/app.sls:2");
    tree.write("pillar/app.sls", &format!("first: 1\n{}", app_with("indigo")));
    dashboard.sees("indigo").sees("pillar/app.sls:3").sees("┌ app:colour ");
    tree.write("pillar/app.sls", &app_with("{{ colur }}"));
    dashboard.sees("STALE").sees("`colur`").sees("indigo");
    tree.write("pillar/app.sls", &app_with("amber"));
    dashboard.sees("amber").loses("STALE").loses("Problems: 1 error");
    dashboard.press("2jl").sees("paint amber");
    dashboard.press("q").ends_well();
}

#[test]
fn the_demo_leads_a_tour_and_cleans_up() {
    let tree = Tree::new("--- scratch/.keep");
    let mut demo = command(&tree, &["demo"]);
    demo.env("TMPDIR", tree.path("scratch"));
    let mut dashboard = Dashboard::start(demo);
    dashboard.sees("6 minions").sees("Packages");
    let screen = dashboard.press("1").sees("┌ ssh:port ").sees("and save it").screen();
    let path = screen.split_whitespace().find(|word| word.ends_with("/pillar/common.sls")).unwrap();
    fs::write(path, fs::read_to_string(path).unwrap().replace("port: 22", "port: 60022")).unwrap();
    dashboard.sees("60022").loses("and save it").sees("changed 5: db1");
    dashboard.press("f").sees("service sshd restarts").sees("Who gets nginx?");
    dashboard.press("/pkg:nginx\r").sees("4 of 6 minions").sees("v and Enter");
    dashboard.press("v\r").sees("Variables of").sees("www-data");
    dashboard.press("=nginx.workers + 1000\r").sees("1008");
    dashboard.press("7").sees("orch.rollout").sees("That is the tour");
    dashboard.press("q").ends_well();
    assert!(!fs::exists(path).unwrap());
}

#[test]
fn it_follows_the_ways_in_which_editors_save_without_flashing_an_error() {
    let tree = Tree::new(SITE);
    let (dashboard, file) = (Dashboard::on(&tree, &[]), tree.path("pillar/app.sls"));
    for colour in ["indigo", "amber"] {
        tree.write("pillar/.app.sls.tmp", &app_with(colour));
        fs::rename(tree.path("pillar/.app.sls.tmp"), &file).unwrap();
        dashboard.sees(colour);
    }
    tree.write("pillar/.app.sls.swp", "{{");
    fs::rename(&file, tree.path("pillar/app.sls~")).unwrap();
    tree.write("pillar/app.sls", &app_with("violet"));
    fs::remove_file(tree.path("pillar/app.sls~")).unwrap();
    dashboard.sees("violet");

    if cfg!(target_os = "linux") {
        let mut slow = fs::File::create(&file).unwrap();
        slow.write_all(b"app:\n  colour: {{ 'oc").unwrap();
        sleep(A_WHILE);
        slow.write_all(b"hre' }}\n").unwrap();
        drop(slow);
        dashboard.sees("ochre");
    }
    assert!(
        !dashboard.raw().contains("STALE") && !dashboard.raw().contains("error"),
        "{}",
        dashboard.raw()
    );
}

#[test]
fn it_follows_folders_that_come_and_go() {
    let tree = Tree::new(SITE);
    tree.write(".saltscope.yaml", "elsewhere: []");
    let dashboard = Dashboard::on(&tree, &[]);
    tree.write("pillar/top.sls", "base:\n  '*': [app, teams.blue.extra, 'globbed.*']\n");
    dashboard.sees("no pillar file `teams.blue.extra`");
    for word in ["walrus", "heron"] {
        tree.write("pillar/globbed/one.sls", "one: 1\n");
        tree.write("pillar/teams/blue/extra/init.sls", "mascot: none\n");
        dashboard.sees("mascot").loses("STALE");
        tree.write("pillar/teams/blue/extra/init.sls", &format!("mascot: {word}\n"));
        dashboard.sees(word);
        tree.write(&format!("pillar/globbed/{word}.sls"), &format!("by_glob_{word}: 1\n"));
        dashboard.sees(&format!("by_glob_{word}"));
        fs::remove_dir_all(tree.path("pillar/teams")).unwrap();
        dashboard.sees("STALE");
    }
}

#[test]
fn it_follows_a_switch_of_branch() {
    let tree = Tree::new(SITE);

    tree.git("", &["init -b main", "add .", "commit -m one", "checkout -b other"]);
    fs::remove_file(tree.path("pillar/app.sls")).unwrap();
    tree.write("pillar/top.sls", "base:\n  '*': [apps.shop]\n");
    tree.write("pillar/apps/shop.sls", &app_with("indigo"));
    tree.git("", &["add -A", "commit -m two", "checkout main"]);

    let mut dashboard = Dashboard::on(&tree, &[]);
    for (branch, colour) in [("other", "indigo"), ("main", "crimson"), ("other", "indigo")] {
        tree.git("", &[&format!("checkout {branch}")]);
        dashboard.sees(colour).loses("STALE");
    }
    tree.write("pillar/apps/shop.sls", &app_with("amber"));
    dashboard.sees("amber");
    dashboard.press("dh").sees("Against git:HEAD").sees("indigo → amber");
    tree.write("pillar/apps/shop.sls", &app_with("indigo"));
    dashboard.sees("no change").sees("amber → indigo");
}

#[test]
fn it_follows_linked_roots_and_files() {
    let tree = Tree::new(SITE);
    fs::rename(tree.path("pillar"), tree.path("one")).unwrap();
    symlink("one", tree.path("pillar")).unwrap();
    let dashboard = Dashboard::on(&tree, &[]);
    tree.write("one/app.sls", &app_with("indigo"));
    dashboard.sees("indigo");

    tree.write("two/top.sls", "base:\n  '*': [app]\n");
    tree.write("elsewhere/real.sls", &app_with("amber"));
    symlink("../elsewhere/real.sls", tree.path("two/app.sls")).unwrap();
    symlink("two", tree.path("next")).unwrap();
    fs::rename(tree.path("next"), tree.path("pillar")).unwrap();
    dashboard.sees("amber");
    for colour in ["violet", "ochre"] {
        tree.write("elsewhere/real.sls", &app_with(colour));
        dashboard.sees(colour);
    }
}

#[test]
fn it_notices_when_a_link_comes_to_lead_somewhere() {
    let tree = Tree::new(SITE);
    tree.write(
        "pillar/top.sls",
        "base:\n  '*': [app, file, folder.inner, {ignore_missing: true}]\n",
    );
    symlink("../later.sls", tree.path("pillar/file.sls")).unwrap();
    symlink("../later/on", tree.path("pillar/folder")).unwrap();
    let dashboard = Dashboard::on(&tree, &[]);
    for (file, colour) in [("later.sls", "amber"), ("later/on/inner.sls", "violet")] {
        tree.write(file, &app_with(colour));
        dashboard.sees(colour);
    }
}

#[test]
fn it_follows_settings_grains_and_stubs_whether_it_watches_or_polls() {
    for options in [&[][..], &["--poll"]] {
        let tree = Tree::new(SITE);
        tree.write(".saltscope.yaml", "grains: grains.yaml\nstubs: stubs.yaml\n");
        tree.write("grains.yaml", "web1: {rack: alpha}\n");
        tree.write("stubs.yaml", "- {call: cmd.run, returns: monday}\n");
        let dashboard = Dashboard::on(&tree, options);
        tree.write("pillar/app.sls", &app_with("{{ grains.rack }}-{{ salt['cmd.run']('date') }}"));
        dashboard.sees("alpha-monday");
        tree.write("grains.yaml", "web1: {rack: bravo}\n");
        dashboard.sees("bravo-monday");
        tree.write("stubs.yaml", "- {call: cmd.run, returns: friday}\n");
        dashboard.sees("bravo-friday");
        tree.write(".saltscope.yaml", "grains: [\n");
        dashboard.sees("STALE").sees(".saltscope.yaml:").sees("bravo-friday");
        tree.write(
            ".saltscope.yaml",
            "grains: grains.yaml\nstubs: stubs.yaml\ngrain: [rack=delta]\n",
        );
        dashboard.sees("delta-friday").loses("STALE");
    }
}

#[test]
fn a_pause_keeps_saves_for_later() {
    let tree = Tree::new(SITE);
    let mut dashboard = Dashboard::on(&tree, &[]);
    dashboard.press("p").sees("PAUSED");
    tree.write("pillar/app.sls", &app_with("indigo"));
    sleep(A_WHILE);
    assert!(!dashboard.screen().contains("indigo"));
    dashboard.press("p").sees("indigo");
}

#[test]
fn the_fleet_follows_a_file_that_only_another_minion_reads() {
    let tree = Tree::new(SITE);
    tree.write("pillar/top.sls", "base:\n  '*': [app]\n  web1: []\n  db1: [hosts.db1]\n");
    tree.write("pillar/hosts/db1.sls", "zone: south\n");
    let mut dashboard = Dashboard::on(&tree, &[]);
    dashboard.press("G6").sees("zone = south").sees("zone = north");
    tree.write("pillar/hosts/db1.sls", "zone: west\n");
    dashboard.sees("zone = west");
    dashboard.press("/db1\r\r").sees(" db1 ·").sees("overridden");
}

#[test]
fn a_save_that_breaks_another_minion_is_told_with_no_key_pressed() {
    let tree = Tree::new(SITE);
    tree.write("salt/top.sls", "base:\n  web1: [app]\n  db1: [db]\n");
    tree.write("salt/db.sls", "serve {{ pillar.zone }}: cmd.run\n");
    let mut dashboard = Dashboard::on(&tree, &[]);
    dashboard.press("Gu").sees("salt/db.sls:1").sees("(on db1)");
    dashboard.press("u0").sees("Checked").loses("checking…");
    tree.write("pillar/app.sls", "app: {colour: crimson}\n");
    dashboard.sees("broke 1: db1").sees("1 minion cannot compile");
    dashboard.press("fj").sees("┌ breaks db1 ");
    tree.write("salt/db.sls", "serve: cmd.run\n");
    dashboard.sees("mended 1: db1");
}

#[test]
fn it_writes_nothing_while_nothing_changes() {
    for options in [&[][..], &["--poll"]] {
        let tree = Tree::new(SITE);
        let mut dashboard = Dashboard::on(&tree, options);
        dashboard.press("0").sees("Checked").loses("checking…");
        sleep(A_WHILE);
        let before = dashboard.raw();
        tree.write("pillar/.app.sls.swp", "swap");
        tree.write("notes/unused.sls", "a: 1");
        sleep(A_WHILE * 3);
        assert_eq!(dashboard.raw(), before);
    }
}

#[test]
fn the_editor_gets_the_line_and_the_keyboard() {
    let tree = Tree::new(SITE);
    tree.write(
        "editor.sh",
        "echo \"editing $1\"; read colour; printf 'app: {colour: %s}\\n' \"$colour\" > \"$2\"\n",
    );
    let mut with_editor = command(&tree, &["web1"]);
    with_editor.env("VISUAL", "sh editor.sh");
    let mut dashboard = Dashboard::start(with_editor);
    dashboard.sees("crimson");
    dashboard.press("jje").sees("editing +3").has_restored_the_terminal();
    dashboard.press("quince\n").sees("1 Pillar").sees("colour  quince");
    dashboard.press("q").ends_well();
}

#[test]
fn the_mouse_the_clipboard_and_a_new_size_work() {
    let tree = Tree::new(SITE);
    let mut dashboard = Dashboard::on(&tree, &[]);
    dashboard.press("\x1b[<0;12;5M\x1b[<0;12;5m").sees("┌ app:port ");
    dashboard.press("yp").sees("copied the path");
    assert!(dashboard.raw().contains("\x1b]52;c;YXBwOnBvcnQ="), "{}", dashboard.raw());
    dashboard.press("\x1b[200~q\x1b[201~k").sees("┌ app:colour ");
    dashboard.output.lock().unwrap().0.screen_mut().set_size(count(24), count(80));
    dashboard.master.resize(size(80, 24)).unwrap();
    dashboard.sees("\n├ Origin ");
}

#[test]
fn control_characters_in_the_tree_never_reach_the_terminal() {
    let tree = Tree::new(SITE);
    tree.write(
        "pillar/app.sls",
        "{# \x1b]0;raw\x07 #}\n\"k\\e[2J\": \"crimson\\e]0;title\\a\\u009b1m\"\napp: {colour: x}\n",
    );
    let mut dashboard = Dashboard::on(&tree, &[]);
    dashboard.sees("crimson\\u001b]0;title").sees("\\u001b]0;raw");
    dashboard.press("/crim").sees("Search");
    assert!(!dashboard.raw().contains("\x1b]") && !dashboard.raw().contains(['\x07', '\u{9b}']));
}

#[test]
fn it_restores_the_terminal_however_it_is_ended() {
    let tree = Tree::new(SITE);
    Dashboard::on(&tree, &[]).press("/typing\x03").ends_well();
    for signal in ["TERM", "INT", "HUP"] {
        let mut dashboard = Dashboard::on(&tree, &[]);
        dashboard.signal(signal);
        dashboard.ends_well();
    }
}

#[test]
fn it_suspends_with_the_script_that_started_it_and_comes_back() {
    let tree = Tree::new(SITE);
    let mut shell = command(&tree, &[]);
    let script = "sh -c '\"$0\" web1; exit' \"$0\"; echo prompt; read line; fg >/dev/null";
    shell.get_argv_mut().splice(0..0, ["sh", "-mc", script].map(Into::into));
    let mut dashboard = Dashboard::start(shell);
    dashboard.sees("crimson");
    dashboard.press("\x1a").sees("prompt").has_restored_the_terminal();
    tree.write("pillar/app.sls", &app_with("indigo"));
    dashboard.press("\n").sees("indigo");
    dashboard.press("q").ends_well();
}

#[test]
fn it_does_not_suspend_where_no_shell_could_resume_it() {
    let tree = Tree::new(SITE);
    let mut dashboard = Dashboard::on(&tree, &[]);
    dashboard.press("\x1a");
    sleep(A_WHILE);
    dashboard.press("q").ends_well();
}

#[test]
fn it_ends_when_the_connection_drops_with_or_without_a_signal() {
    let tree = Tree::new(SITE);
    for sends_signal in [true, false] {
        let (pair, mut command) =
            (native_pty_system().openpty(size(120, 30)).unwrap(), command(&tree, &["web1"]));
        command.set_controlling_tty(sends_signal);
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        pair.master.try_clone_reader().unwrap().read_exact(&mut [0; 1000]).unwrap();
        drop(pair.master);
        let has_ended = eventually(|| child.try_wait().unwrap().is_some());
        assert!(has_ended, "it outlived its terminal: {:?}", child.kill());
    }
}

#[test]
fn without_a_terminal_it_names_the_commands_to_use() {
    let run = Tree::new(SITE).run(&["web1"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("saltscope pillar MINION"), "{}", run.stderr);
}

#[test]
fn a_misspelt_command_or_minion_gets_a_suggestion() {
    let tree = Tree::new(SITE);
    assert!(tree.run(&["chek"]).stderr.contains("did you mean `saltscope check`?"));
    tree.write("pillar/top.sls", "base:\n  web1: [app]\n");
    for (typed, meant) in [("chek", "`saltscope check`?"), ("wbe1", "`web1`?")] {
        let mut dashboard = Dashboard::start(command(&tree, &[typed]));
        dashboard.sees(meant);
        dashboard.press("j").loses(meant);
    }
}

#[test]
fn a_comparison_with_head_follows_a_commit() {
    let tree = Tree::new(SITE);
    tree.git("", &["init", "add .", "commit -m one"]);
    tree.write("pillar/app.sls", &app_with("crimson-red"));
    let mut dashboard = Dashboard::on(&tree, &[]);
    dashboard.press("dh").sees("crimson → crimson-red");
    tree.git("", &["commit -am two"]);
    dashboard.sees("no change").loses("crimson → crimson-red");
}

#[test]
fn it_follows_a_checkout_that_is_replaced() {
    let tree = Tree::new(&SITE.replace("--- ", "--- site/"));
    let mut inside = command(&tree, &["web1"]);
    inside.cwd(tree.path("site"));
    let dashboard = Dashboard::start(inside);
    dashboard.sees("crimson");
    tree.write("site/pillar/app.sls", &app_with("violet"));
    dashboard.sees("violet");
    fs::rename(tree.path("site"), tree.path("old")).unwrap();
    dashboard.sees("STALE");
    tree.write("new/pillar/top.sls", "base: {'*': [app]}\n");
    tree.write("new/pillar/app.sls", &app_with("indigo"));
    tree.write("new/salt/top.sls", "base: {}\n");
    fs::rename(tree.path("new"), tree.path("site")).unwrap();
    dashboard.sees("indigo").loses("STALE");
    tree.write("site/pillar/app.sls", &app_with("amber"));
    dashboard.sees("amber");
}

#[test]
fn it_follows_the_masters_mine() {
    let tree = Tree::new(SITE);
    let top = tree.path("").display().to_string();
    let roots = format!("file_roots: {{base: [{top}salt]}}\npillar_roots: {{base: [{top}pillar]}}");
    tree.write("etc/salt/master", &format!("root_dir: {top}\n{roots}\n"));
    tree.write("etc/salt/pki/master/minions/web1", "");
    tree.write("salt/app.sls", "peer-{{ salt['mine.get']('*', 'ip').web1 }}: test.nop\n");
    let send = |address: &str| {
        let mut bytes = vec![];
        rmpv::encode::write_value(
            &mut bytes,
            &rmpv::Value::Map(vec![("ip".into(), address.into())]),
        )
        .unwrap();
        fs::create_dir_all(tree.path("var/cache/salt/master/minions/web1")).unwrap();
        fs::write(tree.path("var/cache/salt/master/minions/web1/mine.p"), bytes).unwrap();
    };
    send("192.0.2.1");
    let mut dashboard = Dashboard::on(&tree, &["-c", "etc/salt"]);
    dashboard.press("2").sees("peer-192.0.2.1");
    send("192.0.2.77");
    dashboard.sees("peer-192.0.2.77");
}
