//! Every edit is either compared or named as not compared.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{changes, commit, committed, diff, edit, failures, items};
use crate::support::{Run, Tree, place};

pub fn not_compared(run: &Run) -> Vec<String> {
    items(&run.json()["not_compared"]).iter().map(place).collect()
}

const POOL: &str = "\
--- salt/base.sls
/etc/pool:
  file.managed: [source: salt://pool.jinja, template: jinja]
--- salt/pool.jinja
{# The members. #}
{% set port = 80 %}
balance roundrobin
{% for host, address in salt['mine.get']('*', 'ip').items() %}
{{ address }}:{{ port }} check
{% endfor %}
";

#[test]
fn an_edit_that_an_unknown_hides_is_named_in_every_form() {
    let tree = committed(POOL);
    for (old, new, line) in [("check", "backup", 5), ("80", "81", 2), ("'*'", "'web*'", 4)] {
        edit(&tree, "salt/pool.jinja", old, new);
        let run = diff(&tree, &[]);
        assert_eq!((run.status, not_compared(&run)), (1, vec![format!("salt/pool.jinja:{line}")]));
        for format in ["nested", "markdown"] {
            let text = tree.run(&["diff", "--out", format]).stdout;
            assert!(
                text.contains(&format!("? salt/pool.jinja:{line}: its effect may hide")),
                "{text}"
            );
            assert!(
                text.contains("1 edited file not compared") && !text.contains("No change"),
                "{text}"
            );
        }
        tree.git(".", &["checkout -q ."]);
    }
    edit(&tree, "salt/pool.jinja", "roundrobin", "source");
    let run = diff(&tree, &[]);
    assert_eq!((changes(&run).len(), not_compared(&run)), (1, vec![]));
    edit(&tree, "salt/pool.jinja", "check", "backup");
    assert_eq!(not_compared(&diff(&tree, &[])), ["salt/pool.jinja:5"]);
}

#[test]
fn comments_and_branches_that_are_known_not_to_run_are_no_change() {
    let tree = committed(&format!(
        "{POOL}--- salt/nginx/init.sls\n{{% if grains.cpus > 9 %}}\nbig: test.nop\n{{% endif %}}\n\
         --- salt/orch.sls\na: test.nop\n--- salt/_states/m.py\ndef f(name):\n    return 1"
    ));
    edit(&tree, "salt/pool.jinja", "members", "hosts");
    edit(&tree, "salt/nginx/init.sls", "big", "huge");
    edit(&tree, "salt/orch.sls", "a: test.nop", "# First.\na: test.nop  # Idle.");
    edit(&tree, "salt/_states/m.py", "return 1", "return 1  # Always.");
    let run = diff(&tree, &[]);
    assert_eq!(run.status, 0, "{}", run.stdout);

    edit(&tree, "salt/orch.sls", "a:", "b:");
    edit(&tree, "salt/_states/m.py", "1", "2");
    tree.write("salt/new.txt", "");
    for trust in [&[][..], &["--trust"]] {
        assert_eq!(
            not_compared(&diff(&tree, trust)),
            ["salt/_states/m.py:2", "salt/new.txt:1", "salt/orch.sls:1"]
        );
    }
}

#[test]
fn a_file_of_other_minions_is_no_concern_of_a_target() {
    let tree = committed("");
    edit(&tree, "salt/nginx/init.sls", "true", "false");
    assert_eq!(diff(&tree, &["db1"]).status, 0);
}

#[test]
fn without_grains_minions_are_made_up_and_other_systems_are_not_passed_over() {
    let tree = Tree::new(
        "--- salt/top.sls\nbase:\n  '*': [a]\n  'db*': [db]\n  'mail*': [mail]\n--- salt/db.sls\npg: pkg.installed\n\
         --- salt/mail.sls\n{{ pillar.absent }}: test.nop\n\
         --- salt/a.sls\n{% if grains.os == 'Plan9' %}\nrc: test.nop\n{% endif %}",
    );
    commit(&tree, ".");
    edit(&tree, "salt/db.sls", "installed", "purged");
    let run = diff(&tree, &[]);
    let [change] = &changes(&run)[..] else { panic!("{}", run.stdout) };
    assert!(change.ends_with("(made up) changed pg:pkg.purged:fun @ salt/db.sls:1"), "{change}");
    assert_eq!((failures(&run), not_compared(&run)), (vec![], vec![]));
    let text = tree.run(&["diff"]).stdout;
    assert!(text.contains("2 minions (made up): 1 changed, 1 unchanged\n"), "{text}");
    edit(&tree, "salt/a.sls", "rc", "sh");
    edit(&tree, "salt/mail.sls", "nop", "fail_without_changes");
    assert_eq!(not_compared(&diff(&tree, &[])), ["salt/a.sls:2", "salt/mail.sls:1"]);
}

#[test]
fn a_kept_mode_or_link_is_a_change() {
    let tree = super::site(
        "--- salt/base.sls\n/tool:\n  file.managed: [source: salt://tool, mode: keep]\n\
         /plain:\n  file.managed: [source: salt://plain]\n\
         /opt:\n  file.recurse: [source: salt://opt, keep_symlinks: true]\n\
         --- salt/tool\nx\n--- salt/plain\nx\n--- salt/opt/a\nx\n--- salt/opt/b\nx",
    );
    symlink("a", tree.path("salt/opt/current")).unwrap();
    commit(&tree, ".");
    for file in ["salt/tool", "salt/plain"] {
        fs::set_permissions(tree.path(file), Permissions::from_mode(0o755)).unwrap();
    }
    fs::remove_file(tree.path("salt/opt/current")).unwrap();
    symlink("b", tree.path("salt/opt/current")).unwrap();
    let run = diff(&tree, &["db1"]);
    assert_eq!(
        changes(&run),
        ["db1 changed /tool @ salt/tool:1", "db1 changed /opt/current @ salt/opt/current:1"]
    );
    assert_eq!(run.json()["groups"][0]["changes"][1]["note"], "a link to a → a link to b");
    assert!(not_compared(&diff(&tree, &[])).is_empty());
    tree.git(".", &["config core.fileMode false"]);
    assert_eq!(changes(&diff(&tree, &["db1"])).len(), 1);
}

#[test]
fn an_edit_past_the_size_limit_is_a_change() {
    let tree = super::site("--- salt/base.sls\n/image:\n  file.managed: [source: salt://image]");
    let start = "x".repeat(saltscope::base::limits::FILE_BYTES + 10);
    tree.write("salt/image", &format!("{start}a"));
    commit(&tree, ".");
    assert_eq!(diff(&tree, &["db1"]).status, 0);
    tree.write("salt/image", &format!("{start}b"));
    assert_eq!(changes(&diff(&tree, &["db1"])), ["db1 changed /image @ salt/image:1"]);
}

#[test]
fn a_broken_state_top_file_is_a_failure() {
    let tree = committed("");
    edit(&tree, "salt/top.sls", "- base", "- {{ nope }}");
    for command in ["highstate", "lowstate", "files"] {
        let run = tree.run(&[command, "web1"]);
        assert!(
            run.status == 1 && run.stderr.contains("salt/top.sls:3"),
            "{command}: {}",
            run.stderr
        );
    }
    let run = diff(&tree, &[]);
    assert_eq!((run.status, changes(&run), not_compared(&run)), (1, vec![], vec![]));
    assert!(failures(&run)[0].ends_with("@ salt/top.sls:3"), "{}", run.stdout);
}

#[test]
fn python_opens_and_lists_the_files_of_its_own_side() {
    let tree = committed(
        "--- pillar/web.sls\n#!py\nimport json, pathlib\ndef run():\n    \
         folder = pathlib.Path(__opts__['pillar_roots']['base'][0], 'ports')\n    \
         return {'ports': {file.stem: json.loads(file.read_text()) for file in sorted(folder.glob('*.json'))}}\n\
         --- pillar/ports/a.json\n8080\n--- pillar/ports/b.json\n1",
    );
    let ports = || -> Vec<_> {
        let all = diff(&tree, &["--trust"]).json();
        assert_eq!(all["not_compared"], serde_json::json!([]));
        let describe = |change: &serde_json::Value| {
            format!("{} {} {}", change["path"], change["before"], change["after"])
        };
        items(&all["groups"][0]["changes"]).iter().map(describe).collect()
    };
    edit(&tree, "pillar/ports/a.json", "8080", "8081");
    assert_eq!(ports(), ["\"ports:a\" 8080 8081"]);
    assert_eq!(not_compared(&diff(&tree, &[])), ["pillar/ports/a.json:1"]);
    fs::rename(tree.path("pillar/ports/b.json"), tree.path("pillar/ports/c.json")).unwrap();
    assert_eq!(ports()[1..], ["\"ports:c\" null 1", "\"ports:b\" 1 null"]);
}
