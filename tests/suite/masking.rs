//! By default no command shows a secret, whatever a template does with it, and the rest stays readable.

use crate::support::Tree;

const TREE: &str = "\
--- salt/top.sls\nbase: {'*': [a]}
--- pillar/top.sls\nbase: {'*': [a]}
--- pillar/a.sls
password: hunter2hunter2
db: {pass: hunter2, user: app}
url: 'pg://app:hunter2@db/app'";

fn all_output(tree: &Tree, options: &[&str]) -> String {
    let commands = ["pillar m", "lowstate m", "check m", "render m salt/a.sls", "stubs m", "explain m --state a"];
    let output = |command: &str| {
        let run = tree.run(&command.split(' ').chain(options.iter().copied()).collect::<Vec<_>>());
        run.stdout + &run.stderr
    };
    commands.map(output).concat()
}

#[test]
fn what_is_made_from_a_secret_is_hidden() {
    let argument = |expression: &str| format!("a: {{test.nop: [x: {{{{ {expression} }}}}]}}");
    let derived = [
        "p[:6]",
        "p | list | join",
        "'%s' % p",
        "'a' | regex_replace('a', p)",
        "pillar.url.split(':')[2]",
        "pillar.db | tojson",
        "pillar.db | urlencode",
        "{'passwords': ['hunter2']}.passwords[0]",
        "salt.cmd.run('login ' ~ p)",
        "salt.pillar.get(p)",
        "pillar[p]",
        "[1] | map(p) | list",
        "salt.slsutil.serialize(p, 1)",
        "raise(p)",
    ];
    let whole_files = [
        "{% set tokens = ['hunter2'] %}\na: {test.nop: [x: {{ tokens[0] }}]}",
        "{{ p }}: {test.nop: [{{ p }}: 1, require: [test: {{ p }}x]]}",
        "a: {{ p }}.{{ p }}",
        "{{ p }}: 1\n{{ p }}: 2",
        "a: *{{ p }}",
        "a: !{{ p }} x",
        "a:\n  test.nop:\n    - password: hunter2: x",
        "include: [{{ p }}]",
        "{% include p %}",
    ];
    for text in derived.map(argument).iter().map(String::as_str).chain(whole_files) {
        let tree = Tree::new(&format!("{TREE}\n--- salt/a.sls\n{{% set p = pillar.password %}}\n{text}"));
        let shown = all_output(&tree, &[]);
        assert!(!shown.contains("hunter"), "{text}\n{shown}");
    }
}

#[test]
fn what_is_no_secret_stays_readable() {
    let settings = "password_file: /etc/one\nssh_key_type: two\nproxy_pass: 'http://three'\npassword_min_length: 444";
    let state = "deploy-token: {file.managed: [name: /five, user: {{ pillar.db.user }}-six]}";
    let tree = Tree::new(&format!("{TREE}\n{settings}\n--- salt/a.sls\n{state}"));
    let shown = tree.run(&["pillar", "m"]).stdout + &tree.run(&["lowstate", "m"]).stdout;
    for word in ["/etc/one", "two", "http://three", "444", "/five", "app-six"] {
        assert!(shown.contains(word), "{word}\n{shown}");
    }
    assert!(all_output(&tree, &["--reveal"]).contains("hunter2hunter2"));
}

#[test]
fn a_credential_inside_a_value_is_hidden() {
    for argument in [
        "env: [DB_PASSWORD=hunter2]",
        "env: [{name: DB_PASSWORD, value: hunter2}]",
        "env:\n      - name: DB_PASSWORD\n        value: hunter2",
        "dsn: host=db password=hunter2",
        "url: 'https://x/?user=a&token=hunter2'",
        "headers: {Authorization: Bearer hunter2hunter2}",
        "hook: https://hooks.slack.com/services/T0/B0/hunter2",
        "requirepass: hunter2",
        "contents: |\n        user = app\n        password = hunter2",
        "x: {{ salt['pillar.get']('mail:password', 'hunter2') }}",
        "x: {{ pillar.get('api_key', 'hunter2') }}",
    ] {
        let tree = Tree::new(&format!("{TREE}\n--- salt/a.sls\na:\n  test.nop:\n    - {argument}"));
        let shown = all_output(&tree, &[]);
        assert!(!shown.contains("hunter"), "{argument}\n{shown}");
        assert!(tree.run(&["lowstate", "m", "--reveal"]).stdout.contains("hunter2"), "{argument}");
    }
}
