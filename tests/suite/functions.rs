//! What recorded cases cannot show about `salt[...]`: slips, unknowns, secrets and assumed grains.

use serde_json::json;

use crate::support::{Run, Tree};

/// The highstate of a minion with assumed grains, in which one state has `expression` as its
/// argument.
fn evaluate(expression: &str, more_files: &str) -> Run {
    let files = format!(
        "--- salt/top.sls\nbase: {{'*': [app]}}
--- salt/app.sls\napp:\n  test.nop:\n    - value: {{{{ ({expression}) | json }}}}
--- pillar/top.sls\nbase: {{'*': [app]}}
--- pillar/app.sls\napp: {{port: 80, password: hunter2}}
{more_files}"
    );
    Tree::new(&files).run(&["highstate", "web1", "--out", "json"])
}

fn value(run: &Run) -> serde_json::Value {
    run.json()["web1"]["app"]["test"][0]["value"].clone()
}

#[test]
fn a_near_miss_of_a_function_is_an_error() {
    for (slip, meant) in
        [("pilar.get", "pillar.get"), ("pillar.gte", "pillar.get"), ("log.warn", "log.warning")]
    {
        let run = evaluate(&format!("salt['{slip}']('app')"), "");
        assert_eq!((run.status, run.json()), (1, json!({})));
        assert!(run.stderr.contains(&format!("did you mean `{meant}`?")), "{}", run.stderr);
    }
}

#[test]
fn a_function_that_may_exist_is_unknown() {
    for (function, module) in [
        ("cmd.run", ""),
        ("vault.read_secret", ""),
        ("inventory.get", ""),
        ("pillars.get", "--- salt/_modules/pillars.py"),
        ("pillars.get", "--- salt/_modules/other.py\n__virtualname__ = 'pillars'"),
    ] {
        let run = evaluate(&format!("salt['{function}']('app')"), module);
        assert!(run.json()["web1"]["_unknown"].to_string().contains(function), "{}", run.stderr);
    }
}

#[test]
fn an_unknown_argument_matters_only_if_it_is_used() {
    assert_eq!(value(&evaluate("salt.pillar.get('app:port', salt.cmd.run('x'))", "")), 80);
    for expression in
        ["pillar.get(UNKNOWN)", "pillar.get('absent', UNKNOWN)", "hashutil.digest(UNKNOWN)"]
    {
        let run =
            evaluate(&format!("salt.{}", expression.replace("UNKNOWN", "salt.cmd.run('x')")), "");
        assert_eq!(value(&run), "<unknown: cmd.run('x')>", "{expression}");
    }
}

#[test]
fn assumed_grains_do_not_make_every_setting_unknown() {
    let run = evaluate("salt.config.get('app:port')", "");
    assert_eq!((run.status, value(&run)), (0, json!(80)), "{}", run.stderr);
    assert_eq!(value(&evaluate("salt.grains.get('rack', 1)", "")), "<unknown: grains['rack']>");
}

#[test]
fn choosing_by_a_grain_that_is_not_known_takes_the_default_as_a_guess() {
    let run = evaluate("salt.grains.filter_by({'7': 'seven', 'default': 'other'}, 'rack')", "");
    assert_eq!((run.status, value(&run)), (1, json!("other")));
}

/// It cannot be recorded: Salt starts a process as it loads the master's configuration for this.
#[test]
fn config_get_merges_options_over_pillar() {
    let settings = "--- .saltscope.yaml\nminion_options: {app: {user: www}}";
    assert_eq!(value(&evaluate("salt.config.get('app:port', merge='recurse')", settings)), 80);
    assert_eq!(
        value(&evaluate("salt.config.get('app', merge='overwrite')", settings)),
        json!({"user": "www"})
    );
}

#[test]
fn a_secret_stays_hidden_through_every_function() {
    for expression in [
        "pillar.get('app')",
        "config.get('app:password')",
        "slsutil.serialize('json', pillar.app)",
        "slsutil.serialize('yaml', pillar.app)",
        "slsutil.serialize('toml', pillar.app)",
        "slsutil.serialize('configparser', {'a': {'b': pillar.app.password}})",
        "slsutil.deserialize('configparser', '[a]\\nb = ' ~ pillar.app.password)",
        "slsutil.renderer(string='a: ' ~ pillar.app.password)",
        "slsutil.renderer(string='a: {{ b }}', b=pillar.app.password)",
        "slsutil.banner(title=pillar.app.password)",
        "file.join('/srv', pillar.app.password)",
        "file.basename(pillar.app.password)",
        "hashutil.base64_b64decode(salt.hashutil.base64_b64encode(pillar.app.password))",
        "network.calc_net(pillar.app.password, 8)",
        "slsutil.findup(pillar.app.password, 'a')",
        "test.exception('bad ' ~ pillar.app.password)",
    ] {
        let run = evaluate(&format!("salt.{expression}"), "");
        let output = run.stdout + &run.stderr;
        assert!(!output.contains("hunter2") && output.contains("••••••"), "{expression}: {output}");
    }
}

#[test]
fn what_is_not_worked_out_about_a_date_is_unknown() {
    let file = "--- salt/dates.sls\n#!yamlex\n{a: 2031-03-09, b: 2031-01-01}";
    let dates = "salt.slsutil.renderer('salt://dates.sls')";
    for expression in [format!("({dates}.a - {dates}.b).days"), format!("{dates}.a.toordinal()")] {
        let found = value(&evaluate(&expression, file));
        assert!(found.as_str().unwrap().starts_with("<unknown: "), "{found}");
    }
    assert_eq!(evaluate(&format!("{dates}.a - 1"), file).status, 1);
}
