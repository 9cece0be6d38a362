//! What rests on a guess or on assumed grains says so.

use crate::support::Tree;

const SITE: &str = "\
--- .saltscope.yaml
grains: grains.yaml
--- grains.yaml
web1: {os: Debian}
web2: {os: Debian}
--- pillar/top.sls
base: {'*': [p]}
--- pillar/p.sls
port: 80
system: {{ grains.os }}
{% if salt['file.file_exists']('/x') %}
mode: fast
{% else %}
mode: slow
{% endif %}
--- salt/top.sls
base: {'*': [a]}
--- salt/a.sls
{% if salt['cmd.run']('ready') %}
first: {test.nop: [name: {{ pillar.port }}]}
{% else %}
second: {test.nop: [name: {{ pillar.port }}]}
{% endif %}
third: {test.nop: [name: {{ pillar.port }}]}
";

fn said(tree: &Tree, command: &str) -> String {
    let run = tree.run(&Vec::from_iter(command.split(' ')));
    run.stdout + &run.stderr
}

#[test]
fn a_value_or_state_that_is_no_fact_is_marked() {
    let tree = Tree::new(SITE);
    for (command, words) in [
        ("explain web1 port", "port = 80\n"),
        ("explain web1 mode", "mode = slow (guess)\n"),
        ("explain * mode", "mode = slow (guess)\n"),
        ("explain web1 system", "system = Debian\n"),
        ("explain new system", "system = Debian (assumed)\n"),
        ("explain -L web1,new system", "On new, the grains are assumed"),
        ("explain web1 --state second", "second: test.nop (guess)\n"),
        ("explain web1 --state second", "may rest on `cmd.run('ready')`"),
        ("explain web1 --state third", "third: test.nop\n"),
        ("eval web1 pillar.mode", "pillar.mode = slow (guess)\n"),
        ("find state:second", "second (guess)\n"),
        ("find state:third", "third\n"),
    ] {
        let text = said(&tree, command);
        assert!(text.contains(words), "{command}: {text}");
    }
    assert_eq!(tree.run(&["explain", "web1", "mode", "--out", "json"]).json()["doubt"], "guess");
}

#[test]
fn a_reader_behind_a_guess_is_neither_surely_reached_nor_surely_not() {
    let tree = Tree::new(SITE);
    let text = said(&tree, "explain * port");
    let (reached, others) = text.split_once("gets to, unless a guess is wrong\n").unwrap();
    assert!(reached.contains("second: {test.nop: [name: {{ pillar.port }}]} (guess)\n"), "{text}");
    assert!(reached.contains("third: {test.nop: [name: {{ pillar.port }}]}\n"), "{text}");
    assert!(others.contains("first: "), "{text}");

    tree.write(
        "stubs.yaml",
        "- {call: cmd.run, returns: ''}\n- {call: file.file_exists, returns: 0}",
    );
    let text = said(&tree, "explain * port --stubs stubs.yaml");
    assert!(text.contains("none of these minions gets to\n") && !text.contains("guess"), "{text}");
}
