//! What is masked, folded or escaped in the output.

use serde_json::json;

use super::{changes, committed, diff, edit, items, minions};

#[test]
fn secrets_stay_masked_and_show_as_changed() {
    let tree = committed(
        "--- pillar/web.sls\npassword: old-{{ grains.id }}\ntokens: [old-1, kept-1]\nurl: plain\n\
         --- salt/nginx/nginx.conf\nlogin {{ pillar.password }}\n\
         --- salt/base.sls\nrun:\n  cmd.run:\n    - name: login {{ pillar.get('password') }}\n\
         /closed:\n  file.managed: [source: salt://closed, mode: 600]\n/open:\n  file.managed: [source: salt://open]\n\
         /quiet:\n  file.managed: [source: salt://quiet, template: jinja, show_changes: false]\n\
         --- salt/closed\nold-2\n--- salt/open\napi_key = old-3\n--- salt/quiet\nold-4",
    );
    tree.write(
        "pillar/web.sls",
        "password: new-{{ grains.id }}\ntokens: [new-1, kept-1]\nurl: https://a:new-5@b\n",
    );
    ["salt/closed", "salt/open", "salt/quiet"]
        .iter()
        .for_each(|path| edit(&tree, path, "old", "new"));
    for format in ["nested", "json", "markdown"] {
        let text = tree.run(&["diff", "--out", format]).stdout;
        assert!(["old-", "new-", "kept-"].iter().all(|secret| !text.contains(secret)), "{text}");
    }
    let found = changes(&diff(&tree, &["web*"]));
    let paths: Vec<_> = found
        .iter()
        .map(|change| change.strip_prefix("web1,web2 changed ").unwrap().split(' ').next().unwrap())
        .collect();
    assert_eq!(
        paths,
        [
            "password",
            "tokens",
            "url",
            "run:cmd.run:name",
            "/closed",
            "/open",
            "/quiet",
            "/etc/nginx.conf"
        ]
    );
    assert_eq!(
        diff(&tree, &["db1"]).json()["groups"][0]["changes"][0]["diff"],
        "-••••••\n+••••••\n"
    );
    let revealed = diff(&tree, &["--reveal"]).stdout;
    assert!(["old-web2", "new-2", "new-3", "new-4"].iter().all(|secret| revealed.contains(secret)));

    tree.write("salt/nginx/init.sls", "named:\n  test.{{ pillar.password }}: []\n");
    let text = diff(&tree, &["web1"]).stdout;
    assert!(text.contains("named:••••••") && !text.contains("new-"), "{text}");

    let tree = committed("");
    edit(&tree, "pillar/web.sls", "4", "7531");
    let run = diff(&tree, &["--mask", "all"]);
    assert!(!run.stdout.contains("7531") && changes(&run).len() == 2, "{}", run.stdout);
}

#[test]
fn outliers_stand_out_and_endless_variants_are_folded() {
    let grains: String = (0..20)
        .map(|number| format!("web{number}: {{cpus: {}}}\n", if number == 7 { 9 } else { 2 }))
        .collect();
    let tree = committed(&format!("--- grains.yaml\n{grains}"));
    edit(&tree, "pillar/web.sls", "www", "u{{ grains.cpus }}");
    let all = diff(&tree, &[]).json();
    assert_eq!(
        (&all["groups"][0]["outlier"], &all["groups"][1]["outlier"], minions(&all["groups"][1])),
        (&json!(false), &json!(true), "web7".into())
    );
    assert!(tree.run(&["diff"]).stdout.contains("1 minion, unlike the rest: web7"));

    edit(&tree, "pillar/web.sls", "cpus", "id");
    let text = tree.run(&["diff"]).stdout;
    assert!(text.contains("on 15 more minions") && !text.contains("unlike"), "{text}");
    assert_eq!(items(&diff(&tree, &[]).json()["groups"]).len(), 20);
}

#[test]
fn in_markdown_the_trees_text_stays_text() {
    let tree = committed("--- grains.yaml\n\"web`@team<b>\": {}");
    tree.write("salt/nginx/nginx.conf", "`````\n</details> @team [a](b)\n\u{1b}[2J\n");
    edit(&tree, "pillar/web.sls", "user", "\"a\\n```\\n# title\"");
    let text = tree.run(&["diff", "--out", "markdown"]).stdout;
    let [head, block, tail] = text.split("\n``````").collect::<Vec<_>>()[..] else {
        unreachable!("{text}")
    };
    assert_eq!(
        head,
        "### 1 minion: 1 changed\n\nComparing `HEAD` with `the working tree`.\n\n\
         ```text\n1 file changes on 1 minion\n```\n\n\
         #### The next run on 1 minion: `` web`@team<b> ``\n\n\
         ```diff\n~ file /etc/nginx.conf changes  from salt/nginx/nginx.conf:1\n```\n\n\
         #### 1 minion: `` web`@team<b> ``\n"
    );
    assert!(
        block.contains("+     </details> @team [a](b)\n") && !block.contains('\u{1b}'),
        "{block}"
    );
    assert!(block.lines().skip(1).all(|line| line.starts_with(['+', '-', '~', ' '])), "{block}");
    assert_eq!(tail, "\n");

    tree.write(
        "salt/nginx/nginx.conf",
        "{% for n in range(9000) %}a line of some length\n{% endfor %}",
    );
    let text = tree.run(&["diff", "--out", "markdown"]).stdout;
    assert!(
        text.len() < 65_536
            && text.contains("do not fit in a comment")
            && text.contains("</details>")
    );
}

#[test]
fn the_line_of_a_failure_hides_what_a_credential_is_made_from() {
    let tree = committed(
        "--- salt/base.sls\n{% import_yaml 'words.yaml' as w %}\na: {test.nop: [password: {{ w.mail }}]}\n\
         --- salt/words.yaml\nmail: zebrafish",
    );
    tree.write("salt/words.yaml", "mail: zebrafish: [\n");
    let text = tree.run(&["diff"]).stdout;
    assert!(text.contains("salt/words.yaml:1") && !text.contains("zebrafish"), "{text}");
}
