//! "Used by": which lines count as a use of a pillar key.

use crate::support::{Tree, place};

#[test]
fn a_failed_look_up_or_a_write_is_no_use_of_other_keys() {
    let tree = Tree::new(
        "--- pillar/top.sls\nbase: {'*': [p]}\n--- pillar/p.sls\ncolour: teal\nusers: {u: 1}\n\
         --- salt/top.sls\nbase: {'*': [a]}",
    );
    let uses = |text: &str, key: &str| {
        tree.write("salt/a.sls", &format!("# first\n{text}\na: test.nop\n"));
        let answer = tree.run(&["explain", "m", key, "--out", "json"]).json();
        answer["uses"].as_array().unwrap().iter().map(place).collect::<Vec<_>>()
    };
    for text in [
        "# {{ pillar['nosuch'] }}",
        "# {{ pillar.users.nosuch }}",
        "# {{ salt['pillar.get']('users:nosuch') }}",
        "{% do pillar.users.update({'v': 2}) %}",
        "{% do pillar.setdefault('more', 2) %}",
    ] {
        assert_eq!([uses(text, "colour"), uses(text, "users:u")], [[""; 0]; 2], "{text}");
    }
    let after_write = "{% do pillar.users.update({'v': 2}) %}\n# {{ pillar.users | length }}";
    assert_eq!(uses(after_write, "users:u"), ["salt/a.sls:3"]);
}

#[test]
fn a_key_of_every_other_host_is_explained_by_a_few_of_them() {
    let tree = Tree::new("--- salt/top.sls\nbase: {}");
    let mut top = String::from("base:\n");
    for number in 0..20 {
        top += &format!("  web{number}: [web{number}]\n");
        tree.write(&format!("pillar/web{number}.sls"), "port: 80\n");
    }
    tree.write("pillar/top.sls", &top);
    let text = tree.run(&["explain", "db1", "port"]).stdout;
    assert_eq!(text.matches("it is set here").count(), 5, "{text}");
    assert!(text.contains("under 15 more targets that db1 does not get"), "{text}");
}
