//! A repository with several sites: `check` covers them, and the other commands offer them.

use saltscope::dashboard::Session;
use saltscope::site::CliOptions;
use saltscope::tui::{Headless, Settings};
use saltscope::workspace::Mask;

use super::checkout;
use crate::support::{Tree, place, run_in};

/// Each site has a slip of its own, and both use the file of `base` that has one.
const STAGES: &str = "
    salt/base/top.sls top shared
    salt/base/shared.sls a:|  pkg.instaled: []
    salt/lab/top.sls top:lab shared own
    salt/lab/own.sls b:|  file.manged: []
    tests/salt/top.sls top c
    tests/salt/c.sls c:|  cmd.runn: []";

fn errors(tree: &Tree, folder: &str, words: &[&str]) -> Vec<String> {
    let run = run_in(&tree.path(folder), &[&["check", "--out", "json"], words].concat());
    let json = run.json();
    let errors = json["problems"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    errors.map(place).collect()
}

#[test]
fn check_covers_the_sites_beneath_the_user_and_reports_a_shared_file_once() {
    let tree = checkout(STAGES);
    assert_eq!(errors(&tree, "", &[]), ["salt/base/shared.sls:2", "salt/lab/own.sls:2"]);
    assert_eq!(errors(&tree, "", &["--site", "salt/base"]), ["salt/base/shared.sls:2"]);
    assert_eq!(errors(&tree, "tests/salt", &[]), ["c.sls:2"]);
    let run = tree.run(&["check"]);
    assert!(run.stdout.contains("Checked 2 sites, 2 minions"), "{}", run.stdout);
    assert!(run.stderr.contains("1 more site, 1 unchecked site"), "{}", run.stderr);
}

#[test]
fn a_named_file_is_checked_in_its_own_site() {
    let tree = checkout(STAGES);
    assert!(errors(&tree, "", &["salt/lab/own.sls"]).contains(&"salt/lab/own.sls:2".into()));
    assert_eq!(errors(&tree, "", &["tests/salt/c.sls"]), ["tests/salt/c.sls:2"]);
}

#[test]
fn a_site_within_a_root_is_not_judged_by_that_root() {
    let tree = checkout(
        "top.sls top a \n a.sls state \n lab/salt/top.sls top b \n lab/salt/b.sls state a.more \n \
         lab/salt/a/more.sls state",
    );
    let run = tree.run(&["check"]);
    assert!(run.status == 0 && !run.stdout.contains("unreached-sls"), "{}", run.stdout);
}

#[test]
fn fixes_and_revisions_reach_every_site() {
    let tree = checkout(STAGES);
    std::fs::remove_dir_all(tree.path(".git")).unwrap();
    tree.git("", &["init -q", "add .", "commit -qm first"]);
    tree.write("salt/lab/own.sls", "b:\n  file.manged: []\nd:\n  user.presnt: []\n");
    assert_eq!(errors(&tree, "", &["--against", "git:HEAD"]), ["salt/lab/own.sls:4"]);
    let run = tree.run(&["check", "--fix"]);
    assert!(run.stderr.contains("Fixed 3 findings in 2 files."), "{}", run.stderr);
}

#[test]
fn a_secret_of_another_site_stays_masked() {
    let tree = checkout(
        "one/salt/top.sls top a \n one/salt/a.sls state \n two/salt/top.sls top \n \
         two/pillar/top.sls top p \n two/pillar/p.sls password: hunter2|password: hunter3",
    );
    let run = tree.run(&["check"]);
    assert!(run.stdout.contains("two/pillar/p.sls:2"), "{}", run.stdout);
    assert!(!run.stdout.contains("hunter"), "{}", run.stdout);
}

#[test]
fn a_site_keeps_its_own_settings_and_one_that_does_not_open_is_reported() {
    let tree = checkout(
        "one/.saltscope.yaml file_root: salt|ignore: [unknown-state-function] \n \
         one/salt/top.sls top a \n one/salt/a.sls a: cmd.runn \n \
         two/.saltscope.yaml os: plan9 \n two/salt/top.sls top",
    );
    let run = tree.run(&["check"]);
    assert!(run.status == 1 && !run.stdout.contains("runn"), "{}", run.stdout);
    assert!(run.stdout.contains("the site `two/salt` is not checked"), "{}", run.stdout);
}

#[test]
fn an_answer_says_which_site_it_is_about() {
    let tree = checkout(STAGES);
    let said = tree.run(&["pillar", "web1"]).stderr;
    assert!(said.contains("the site in `salt/base`. --site opens another: salt/lab."), "{said}");
    assert!(!tree.run(&["pillar", "web1", "--site", "salt/lab"]).stderr.contains("--site"));
}

pub fn dashboard(tree: &Tree) -> Headless {
    let cli_options =
        CliOptions { cwd: tree.path("").canonicalize().unwrap(), ..CliOptions::default() };
    Headless::new(
        Session::open(cli_options, Mask::Secrets, None).unwrap(),
        Settings::default(),
        80,
        24,
    )
}

#[test]
fn the_dashboard_offers_the_other_sites() {
    let tree = checkout(STAGES);
    let mut screen = dashboard(&tree);
    assert!(screen.text().contains("salt/base, 1 of 2"), "{}", screen.text());
    let text = screen.press("m l a b Down Enter").text();
    assert!(text.contains("salt/lab, 1 of 2") && text.contains("own (lab)"), "{text}");
}

#[test]
fn reactions_beside_the_roots_belong_to_the_site() {
    let tree = checkout(
        "salt/top.sls top a \n salt/a.sls state \n \
         reactor/start.sls go:|  local.state.aply:|    - tgt: {{ data['id'] }}",
    );
    assert_eq!(super::roots_in(&tree, ""), "salt");
    for words in [&[][..], &["."], &["reactor"], &["reactor/start.sls"]] {
        assert_eq!(errors(&tree, "", words), ["reactor/start.sls:2"], "{words:?}");
    }
}

#[test]
fn a_mistake_in_a_top_file_that_is_joined_is_shown_where_it_is_written() {
    let top = "salt/usb/init.top base:|  desk:|    - usb.create|    - usb.configur";
    let files = "salt/usb/create.sls state \n salt/usb/configure.sls state";
    let tree = checkout(&format!("{top} \n {files}"));
    assert_eq!(errors(&tree, "", &[]), ["salt/usb/init.top:4"]);
    let report = tree.run(&["check", "--out", "json"]).json();
    assert_eq!(place(&report["problems"][0]["fix"]["edits"][0]), "salt/usb/init.top:4");
    let silenced = checkout(&format!("{top}  # saltscope: ignore missing-sls \n {files}"));
    assert_eq!(errors(&silenced, "", &[]), [""; 0]);
}
