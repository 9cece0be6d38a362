//! What is said on a tree as it was cloned: the end of a check, one key, `init` and the dashboard.

use super::several_sites::dashboard;
use super::{checkout, roots_in};

#[test]
fn a_first_check_ends_with_what_was_found_what_is_missing_and_one_step() {
    let calls: String = (0..30).map(|n| format!("# {{{{ salt['own.f']({n}) }}}}|")).collect();
    let tree = checkout(&format!(
        "salt/top.sls top a \n salt/_modules/own.py def f(n): return n \n salt/a.sls {calls}a: test.nop"
    ));
    let run = tree.run(&["check"]);
    assert_eq!(
        run.stderr,
        "Found: states in `salt`, no pillar. `saltscope config` says why.\n\
         Missing: trust in the tree's Python, the minions' grains.\n\
         Next: `saltscope trust` lists the tree's Python, and lets it run.\n"
    );
    assert!(!run.stdout.contains("own.f"), "{}", run.stdout);
    assert_eq!(tree.run(&["check", "--out", "json"]).stderr, "");
    tree.write(".saltscope.yaml", "");
    assert_eq!(tree.run(&["check"]).stderr, "");
}

#[test]
fn many_notes_of_one_rule_are_counted() {
    let calls: String = (0..30).map(|n| format!("# {{{{ salt['cmd.run']('x{n}') }}}}|")).collect();
    let tree = checkout(&format!("salt/top.sls top a \n salt/a.sls {calls}a: test.nop"));
    let brief = tree.run(&["check"]).stdout;
    assert!(brief.contains("and 22 more") && !brief.contains("x29"), "{brief}");
    assert!(tree.run(&["check", "--notes", "full"]).stdout.contains("x29"));
}

#[test]
fn one_key_rests_only_on_the_unknowns_that_could_change_it() {
    let tree = checkout(
        "salt/top.sls top \n pillar/top.sls top a b \n \
         pillar/a.sls colour: teal|shape: round|day: {{ salt['cmd.run']('date') }}|\
         who: {{ salt['cmd.run']('id') }} \n \
         pillar/b.sls {% if salt['cmd.run']('test') %}|shape: square|{% endif %}",
    );
    let rests_on = |key| {
        let run = tree.run(&["pillar", "web1", key]);
        let said = run.stdout + &run.stderr;
        let calls = ["'date'", "'id'", "'test'"].into_iter().filter(|call| said.contains(call));
        (run.status, calls.collect::<String>())
    };
    assert_eq!(rests_on("colour"), (0, String::new()));
    assert_eq!(rests_on("day"), (1, "'date'".into()));
    assert_eq!(rests_on("shape"), (1, "'test'".into()));
    tree.write(
        "pillar/b.sls",
        "{% for name in salt['cmd.run']('test') %}\n{{ name }}: 1\n{% endfor %}",
    );
    assert_eq!(rests_on("colour"), (1, "'test'".into()));
}

#[test]
fn init_writes_settings_under_which_the_same_site_opens() {
    for (layout, line) in [
        ("ops/tree/top.sls top a \n ops/pillar/top.sls top p", "\nfile_root: ops/tree\n"),
        ("salt/top.sls top:live a \n salt/a.sls state", "\nsaltenv: live\n"),
        ("etc/master file_roots: {base: [/opt/tree]} \n tree/top.sls top a", "\nconfig_dir: etc\n"),
        ("salt/top.sls top a \n pillar/stack.cfg all.yml", "- pillar/stack.cfg\n"),
        ("ntp/init.sls state \n pillar.example data", "\n# file_root: .\n"),
        ("a/salt/top.sls top a \n b/salt/top.sls top a", "\n# file_root: a/salt\n"),
    ] {
        let tree = checkout(layout);
        let before = roots_in(&tree, "");
        assert_eq!(tree.run(&["init"]).status, 0, "{layout}");
        let written = std::fs::read_to_string(tree.path(".saltscope.yaml")).unwrap();
        assert!(written.contains(line), "{written}");
        assert_eq!(roots_in(&tree, ""), before, "{written}");
    }
}

#[test]
fn init_overwrites_nothing_and_follows_no_link() {
    let tree = checkout("salt/top.sls top a \n .saltscope.yaml os: rocky9");
    let run = tree.run(&["init"]);
    assert!(run.status == 2 && run.stderr.contains("exists already"), "{}", run.stderr);
    assert_eq!(std::fs::read_to_string(tree.path(".saltscope.yaml")).unwrap(), "os: rocky9\n");
    std::fs::remove_file(tree.path(".saltscope.yaml")).unwrap();
    std::os::unix::fs::symlink("other", tree.path(".saltscope.yaml")).unwrap();
    assert!(tree.run(&["init"]).status == 2 && !tree.path("other").exists());
}

#[test]
fn the_dashboard_opens_on_a_minion_and_a_view_that_have_something() {
    let tree = checkout("salt/top.sls base:|  idle: []|  busy: [a] \n salt/a.sls kettle: test.nop");
    let text = dashboard(&tree).text();
    assert!(text.starts_with(" busy") && text.contains("kettle  test.nop"), "{text}");
}

#[test]
fn an_empty_dashboard_says_why_and_opens_any_sls() {
    let tree = checkout("salt/top.sls base:|  'web*': [tea] \n salt/tea.sls kettle: test.nop");
    let mut screen = dashboard(&tree);
    let text = screen.text();
    assert!(
        text.contains("gets no states") && text.contains("m opens any name or any SLS"),
        "{text}"
    );
    let text = screen.press("m Down Enter").text();
    assert!(text.contains("only the SLS tea") && text.contains("1 state"), "{text}");
    assert!(screen.press("w x").text().contains("gets no states"));
}

#[test]
fn states_that_name_their_own_folder_are_found_where_they_are() {
    let tree = checkout(
        "init.sls include: [web.conf, web.pkg] \n conf.sls a: test.nop \n pkg.sls b: test.nop",
    );
    let said = tree.run(&["check"]).stderr;
    assert!(said.starts_with("Found: states in `.`, no pillar"), "{said}");
}
