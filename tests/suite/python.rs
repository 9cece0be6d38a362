//! The tree's own Python: nothing runs without trust, and with it the worker behaves as Salt's
//! loader does. They need only a plain `python3`.

use saltscope::salt::Engine;
use saltscope::site::{CliOptions, Site};
use serde_json::json;

use crate::support::{Run, Tree, eventually, saltscope};

const SITE: &str = "--- master
file_roots: {base: [salt]}
pillar_roots: {base: [pillar]}
--- grains.yaml
web1: {os: Debian}
web2: {os: Alpine}
--- pillar/top.sls
base: {'*': [main]}
";

fn site(files: &str) -> Tree {
    Tree::new(&format!("{SITE}{files}"))
}

fn run(tree: &Tree, words: &str) -> Run {
    let words = format!("{words} -c . --grains grains.yaml --out json");
    tree.run(&words.split(' ').collect::<Vec<_>>())
}

fn pillar(tree: &Tree) -> serde_json::Value {
    let run = run(tree, "pillar web1 --trust");
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.json()["web1"].take()
}

#[test]
fn by_default_nothing_runs() {
    let tree = site(
        "--- .saltscope.yaml\ntrust: true\n--- salt/top.sls\nbase: {'*': [command, script, module]}",
    );
    let ran = tree.path("ran");
    let touch = format!("open('{}', 'w')", ran.display());
    let state = |call: &str| format!("{{{{ sls }}}}: {{test.nop: [name: {{{{ {call} }}}}]}}");
    tree.write("pillar/main.sls", "a: 1");
    tree.write("salt/command.sls", &state(&format!("salt['cmd.run']('touch {}')", ran.display())));
    tree.write("salt/script.sls", &format!("#!py\n{touch}\ndef run():\n    return {{}}"));
    tree.write("salt/module.sls", &state("salt['own.port']()"));
    tree.write("salt/_modules/own.py", &format!("{touch}\ndef port():\n    return 1"));

    let untrusted = run(&tree, "highstate web1 --allow writes");
    assert!(!ran.exists());
    assert_eq!(untrusted.status, 1);
    assert!(untrusted.stdout.contains("<unknown: own.port()>"), "{}", untrusted.stdout);
    assert_eq!(untrusted.stderr.matches("saltscope trust").count(), 1, "{}", untrusted.stderr);

    // The same files do leave their mark once they may, so the check above can fail.
    run(&tree, "highstate web1 --allow writes --trust");
    assert!(ran.exists());
}

#[test]
fn modules_load_as_in_salt() {
    let tree = site(
        "--- salt/_modules/helper.py
SUFFIX = '.example.org'
--- salt/_modules/json.py
raise RuntimeError('a sibling must not hide the standard library')
--- salt/_modules/site_alpine.py
__virtualname__ = 'site'
def __virtual__():
    return __grains__['os'] == 'Alpine'
def list_():
    return 'alpine'
__func_alias__ = {'list_': 'list'}
--- salt/_modules/site_debian.py
import json, helper
from shapes import box
__virtualname__ = 'site'
__func_alias__ = {'list_': 'list'}
def __virtual__():
    return (__virtualname__ if __grains__['os'] == 'Debian' else False), 'why not'
def list_():
    print('this is no message')
    return box.around(__salt__['site.name'](json.loads(json.dumps(__opts__))['id'])) + __utils__['text.shout'](__salt__['cmd.run']('uname'))
def name(host):
    return json.dumps(host + helper.SUFFIX)[1:-1]
--- salt/_utils/text.py
def shout(text):
    return text.upper()
--- salt/_utils/shapes/box.py
def around(text):
    return f'[{text}]'
--- stubs.yaml
- {call: cmd.run, returns: linux}
--- pillar/main.sls
answer: '{{ salt.site.list() }}'",
    );
    let both = run(&tree, "pillar * --trust --stubs stubs.yaml");
    assert_eq!(
        both.json(),
        json!({"web1": {"answer": "[web1.example.org]LINUX"}, "web2": {"answer": "alpine"}})
    );
}

#[test]
fn a_near_miss_of_the_trees_function_is_a_mistake_with_or_without_trust() {
    let tree = site(
        "--- salt/_modules/own.py\ndef address():\n    pass\n--- pillar/main.sls\na: {{ salt.own.adress() }}",
    );
    for words in ["pillar web1", "pillar web1 --trust"] {
        assert!(run(&tree, words).stderr.contains("did you mean `address`?"), "{words}");
    }
}

#[test]
fn values_keep_their_types_aliases_and_writes() {
    let tree = site(
        "--- salt/_modules/own.py
import collections, ipaddress
def fill(config):
    config['on'] = bool(config['on'])
    return config.setdefault('ports', [])
def kinds(*values):
    return [type(value).__name__ for value in values]
def made():
    return (1, 2.5), {3}, collections.OrderedDict(b=1), 2**70, b'x'
def network(text):
    return ipaddress.ip_network(text)
--- pillar/main.sls
{% set config = {'on': 1} %}{% do salt.own.fill(config).append(80) %}
{% set net = salt.own.network('10.0.0.0/30') %}
config: {{ config | json }}
again: {{ salt.own.fill(config) }}
kinds: {{ salt.own.kinds(net, *salt.own.made()) }}
net: [{{ net }}, {{ net.prefixlen }}, {{ net[1] }}, {{ net.hosts() | list | length }}, {{ net.nothing is defined }}]",
    );
    let wanted = json!({
        "config": {"on": true, "ports": [80]},
        "again": [80],
        "kinds": ["IPv4Network", "tuple", "set", "OrderedDict", "int", "bytes"],
        "net": ["10.0.0.0/30", 30, "10.0.0.1", 2, false],
    });
    assert_eq!(pillar(&tree), wanted);
}

#[test]
fn the_slightest_write_reaches_the_template() {
    let tree = site(
        "--- salt/_modules/own.py
import collections
def made():
    return {'a': [1], 'b': [2], 'c': collections.OrderedDict(x=1, y=1), 'd': {'old': 1}}
def write(data, code):
    exec(code, {}, dict(data))
--- pillar/main.sls
{% set data = salt.own.made() %}
{% do salt.own.write(data, 'b.insert(0, a.pop())') %}moved: {{ [data.a, data.b] }}
{% do salt.own.write(data, 'b[0] = True') %}retyped: {{ data.b }}
{% do salt.own.write(data, 'c.move_to_end(\"x\")') %}reordered: {{ data.c | list }}
{% do salt.own.write(data, 'd[\"new\"] = d.pop(\"old\")') %}renamed: {{ data.d }}
{% do salt.own.write(data, 'd[\"new\"] = 2') %}replaced: {{ data.d }}",
    );
    let wanted = json!({
        "moved": [[], [1, 2]],
        "retyped": [true, 2],
        "reordered": ["y", "x"],
        "renamed": {"new": 1},
        "replaced": {"new": 2},
    });
    assert_eq!(pillar(&tree), wanted);
}

#[test]
fn a_long_loop_drops_the_arguments_that_python_no_longer_holds() {
    let tree = site(
        "--- salt/_modules/own.py
import collections, gc
def hold(ports, held=[]):
    held.append(ports)
    held[0].append(len(held))
def write(node):
    node['seen'] = node.get('seen', 0) + 1
def tally():
    return collections.Counter()
def look(value, key):
    return value[key]
def alive():
    return sum(type(found) is list and found[:1] == ['passing'] for found in gc.get_objects())
--- pillar/main.sls
{% set held, dropped, tally = [], {'name': 'a'}, salt.own.tally() %}
{% do salt.own.hold(held) %}{% do salt.own.look(dropped, 'name') %}
{% for n in range(200) %}{% do salt.own.look({'n': n, 'list': ['passing']}, 'n') %}{% endfor %}
{% do salt.own.hold([]) %}{% do dropped.update({'seen': 5}) %}{% do salt.own.write(dropped) %}
held: {{ held }}
dropped: {{ dropped }}
still_a_counter: {{ salt.own.look(tally, 'absent') }}
few_alive: {{ salt.own.alive() < 50 }}",
    );
    let wanted = json!({"held": [1, 2], "dropped": {"name": "a", "seen": 6}, "still_a_counter": 0, "few_alive": true});
    assert_eq!(pillar(&tree), wanted);
}

#[test]
fn a_call_that_copied_the_options_does_not_vouch_for_the_next() {
    let tree = site(
        "--- salt/_modules/own.py
def copy():
    options = dict(__opts__)
    __opts__['added'] = 'yes'
    return [options['id'], __opts__['added'], __opts__.get('absent', 'none')]
def derive():
    return __opts__['db_password'][::-1]
--- pillar/main.sls
copy: {{ salt.own.copy() }}
derived: {{ salt.own.derive() }}",
    );
    tree.write(
        "master",
        "file_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\ndb_password: hunter2",
    );
    assert_eq!(pillar(&tree), json!({"copy": ["web1", "yes", "none"], "derived": "••••••"}));
}

#[test]
fn temporary_files_and_a_bare_import_of_urllib_work() {
    let tree = site(
        "--- salt/_modules/own.py
import tempfile, urllib
def quoted(text):
    with tempfile.NamedTemporaryFile('w+') as file:
        print(text, end='', file=file, flush=True)
        return urllib.parse.quote(open(file.name).read())
--- pillar/main.sls
a: {{ salt.own.quoted('b c') }}",
    );
    assert_eq!(pillar(&tree), json!({"a": "b%20c"}));
}

#[test]
fn a_template_can_use_an_object_that_is_not_data() {
    let tree = site(
        "--- salt/_modules/own.py
import ipaddress
def net(text):
    return ipaddress.ip_network(text)
class Shelf:
    def __len__(self):
        return 0
def shelf():
    return Shelf()
--- pillar/main.sls
{% set net, other = salt['own.net']('10.0.0.0/31'), salt['own.net']('10.0.1.0/31') %}
text: {{ net }}
attribute: {{ net.prefixlen }}
absent: {{ net.nothing is defined }}
item: {{ net[1] }}
call: {{ net.supernet(new_prefix=8) }}
loop: [{% for address in net %}{{ address }},{% endfor %}]
contains: [{{ net[0] in net }}, {{ net[0] in other }}]
compare: [{{ net < other }}, {{ net == other }}]
empty: [{{ salt['own.shelf']() | length }}, {{ not salt['own.shelf']() }}]",
    );
    let expected = json!({
        "text": "10.0.0.0/31", "attribute": 31, "absent": false, "item": "10.0.0.1", "call": "10.0.0.0/8",
        "loop": ["10.0.0.0", "10.0.0.1"], "contains": [true, false], "compare": [true, false], "empty": [0, true],
    });
    assert_eq!(pillar(&tree), expected);
}

#[test]
fn a_py_file_a_renderer_and_an_external_pillar_have_origins() {
    let tree = site(
        "--- .saltscope.yaml
ext_pillar: [{racks: {web1: r7}}]
--- salt/_pillar/racks.py
def ext_pillar(minion, pillar, **racks):
    del pillar['draft']
    return {'rack': racks[minion] + pillar['where']}
--- salt/_renderers/pairs.py
def render(text, saltenv, sls, argline='', renderers=None, **rest):
    return renderers['yaml'](text.read().replace(argline, ': '))
--- pillar/top.sls
base: {'*': [main, other]}
--- pillar/other.sls
#!jinja|pairs =
draft={{ 1 + 1 }}
--- pillar/main.sls
#!py
def run():
    return {
        'where': '@' + __env__ + ':' + __sls__ + ':' + grains['os'],
    }",
    );
    assert_eq!(pillar(&tree), json!({"where": "@base:main:Debian", "rack": "r7@base:main:Debian"}));
    for (key, file, line) in [("where", "pillar/main.sls", 4), ("rack", "salt/_pillar/racks.py", 3)]
    {
        let origin = run(&tree, &format!("explain web1 {key} --trust")).json()["origins"][0].take();
        assert_eq!((&origin["file"], &origin["line"]), (&json!(file), &json!(line)));
    }
}

#[test]
fn salt_3008_4_masks_pillar_get_in_a_py_state_file() {
    let tree = site(
        "--- pillar/main.sls
user: ada
--- salt/web.sls
#!py
def run():
    return {'id': {'test.nop': [{'name': salt.pillar.get('user') + '/' + pillar['user']}]}}",
    );
    for (release, name) in [("3006", "ada/ada"), ("3008.4", "**********/ada"), ("3008", "ada/ada")]
    {
        let states =
            run(&tree, &format!("highstate web1 --sls web --trust --salt-version {release}"));
        assert_eq!(states.json()["web1"]["id"]["test"][0]["name"], name);
    }
}

#[test]
fn what_a_module_remembers_lasts_for_one_minion() {
    let tree = site(
        "--- salt/_modules/own.py
SEEN = []
def see(name):
    SEEN.append(name)
    return len(SEEN)
--- pillar/top.sls
base: {web1: [extra], '*': [main]}
--- pillar/extra.sls
{% do salt.own.see(sls) %}
--- pillar/main.sls
count: {{ salt.own.see(sls) }}",
    );
    assert_eq!(
        run(&tree, "pillar * --trust").json(),
        json!({"web1": {"count": 2}, "web2": {"count": 1}})
    );
}

#[test]
fn what_is_computed_from_a_secret_is_masked_and_the_rest_is_not() {
    let tree = site(
        "--- salt/_modules/own.py
def connect(db):
    whole = __import__('base64').b64encode(repr(db).encode()).decode()
    return {'dsn': db['password'][::-1], 'whole': whole, 'user': db['user'], 'role': db['user'] + '_' + __grains__['os']}
def number(db):
    return int(db['password'].upper())
--- pillar/main.sls
{% load_yaml as db %}{user: app, password: hunter2}{% endload %}
db: {{ salt.own[grains.get('call', 'connect')](db) | yaml }}",
    );
    assert_eq!(
        pillar(&tree),
        json!({"db": {"dsn": "••••••", "whole": "••••••", "user": "app", "role": "app_Debian"}})
    );
    let failed = run(&tree, "pillar web1 --trust --grain call=number").stderr;
    assert!(failed.contains("ValueError") && failed.contains("salt/_modules/own.py:5"), "{failed}");
    assert!(!failed.contains("HUNTER2"), "{failed}");
}

#[test]
fn a_result_is_cleared_of_secrets_once() {
    // `once` fails if it is rehearsed twice for one user, and its result would then be masked.
    let tree = site(
        "--- salt/_modules/own.py
import sys
def once(db):
    if db['password'] == 'decoy':
        assert not hasattr(sys, db['user'])
        setattr(sys, db['user'], True)
    return db['user'].upper()
def asking(db):
    return [(db['user'] + __pillar__['suffix']).upper(), db['password'].upper()]
--- pillar/main.sls
{% load_yaml as dbs %}
[{user: app, password: hunter2}, {user: app, password: hunter3}, {user: web, password: hunter2}]
{% endload %}
once: {% for db in dbs %}
  - {{ salt.own.once(db) }}
{% endfor %}
asking: {% for suffix in ['-a', '-b', '-a'] %}{% do pillar.update({'suffix': suffix}) %}
  - {{ salt.own.asking(dbs[0]) | yaml }}
{% endfor %}",
    );
    let data = pillar(&tree);
    assert_eq!(data["once"], json!(["APP", "APP", "WEB"]));
    let asked = json!([["APP-A", "••••••"], ["APP-B", "••••••"], ["APP-A", "••••••"]]);
    assert_eq!(data["asking"], asked);
}

#[test]
fn a_repeated_call_gives_what_it_would_give_if_it_ran_again() {
    let tree = site(
        "--- salt/_modules/own.py
def fresh(items):
    return [len(items)]
def push(items):
    items.append(0)
def first(items):
    return [items[0]]
def system():
    return __grains__['os']
--- pillar/main.sls
{% set growing = [] %}
turns: {% for turn in range(3) %}
  {% set made, pushed, inner = salt.own.fresh([]), [], [] %}
  {% for _ in range(2) %}{% do salt.own.push(pushed if loop.first else []) %}{% endfor %}
  {% do made.append(turn) %}{% do growing.append(0) %}{% do salt.own.first([inner])[0].append(1) %}
  - {{ [made, salt.own.fresh(growing), pushed, inner, salt.own.system()] | json }}
{% endfor %}",
    );
    let turns = |os| json!([0, 1, 2].map(|it| json!([[0, it], [it + 1], [0], [1], os])));
    assert_eq!(
        run(&tree, "pillar * --trust").json(),
        json!({"web1": {"turns": turns("Debian")}, "web2": {"turns": turns("Alpine")}})
    );
}

#[test]
fn a_file_that_only_reads_what_a_module_remembers_is_not_reused() {
    let ways = [
        "def count():\n    return len(SEEN)",
        "count = lambda: len(SEEN)",
        "ALIAS = SEEN\ndef count():\n    return len(ALIAS)",
        "def count(seen=SEEN):\n    return len(seen)",
        "import sys\ndef count():\n    return len(sys.modules[__name__].SEEN)",
    ];
    for count in ways {
        let tree = site(&format!(
            "--- salt/_modules/own.py
SEEN = []
def see():
    'Keeps its docstring.'
    SEEN.append(see.__doc__.strip())
{count}
--- pillar/top.sls
base: {{web2: [extra], '*': [main]}}
--- pillar/extra.sls
{{% do salt.own.see() %}}
--- pillar/main.sls
count: {{{{ salt.own.count() }}}}"
        ));
        // One thread, so that web2 comes after web1's render is in the cache.
        let words =
            ["pillar", "*", "--trust", "-c", ".", "--grains", "grains.yaml", "--out", "json"];
        let run = Run::of(saltscope(&tree.path("")).args(words).env("RAYON_NUM_THREADS", "1"));
        assert_eq!(run.json(), json!({"web1": {"count": 0}, "web2": {"count": 1}}), "{count}");
    }
}

#[test]
fn an_unknown_can_be_carried_but_not_tested() {
    let tree = site(
        "--- salt/_modules/own.py
def carry():
    return 'on ' + str(__salt__['cmd.run']('hostname'))
def test():
    try:
        return 'yes' if __salt__['cmd.run']('true') else 'no'
    except:
        return 'swallowed'
--- pillar/main.sls
carried: {{ salt.own.carry() }}
tested: {{ salt.own.test() }}",
    );
    let data = run(&tree, "pillar web1 --trust").json()["web1"].take();
    assert_eq!(data["carried"], "on <unknown: cmd.run('hostname')>");
    assert_eq!(data["tested"], "<unknown: own.test()>");
}

#[test]
fn writes_processes_and_connections_are_refused_unless_allowed_by_name() {
    let tree = site(
        "--- salt/_modules/own.py
import contextlib, socket, subprocess, sys
def write(path):
    with contextlib.suppress(OSError), open(path, 'w'):
        pass
    return 'done'
def spawn():
    return subprocess.call([sys.executable, '-c', ''])
def connect(port):
    socket.socket().connect(('127.0.0.1', port))
    return 'done'",
    );
    let (file, listener) =
        (tree.path("written"), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    let calls = format!(
        "a: {{{{ salt.own.write('{}') }}}}\nb: {{{{ salt.own.spawn() }}}}\nc: {{{{ salt.own.connect({port}) }}}}",
        file.display()
    );
    tree.write("pillar/main.sls", &calls);
    listener.set_nonblocking(true).unwrap();

    let refused = run(&tree, "pillar web1 --trust --allow writes:own.other");
    assert!(
        ["a", "b", "c"]
            .iter()
            .all(|key| refused.json()["web1"][key].as_str().unwrap().starts_with("<unknown: own."))
    );
    assert!(refused.stderr.contains("--allow writes:own.write"), "{}", refused.stderr);
    assert!(!file.exists() && listener.accept().is_err());

    let allowed = run(
        &tree,
        "pillar web1 --trust --allow writes:own.write --allow subprocesses --allow connections:own.*",
    );
    assert_eq!(allowed.json()["web1"], json!({"a": "done", "b": 0, "c": "done"}));
    assert!(file.exists() && listener.accept().is_ok());
}

#[test]
fn a_hang_or_a_crash_fails_one_minion_and_the_next_gets_a_new_worker() {
    for (fault, message) in [
        ("while True: pass", "limit of 2 seconds"),
        ("__import__('os')._exit(3)", "ended abruptly"),
    ] {
        let module = format!(
            "def work():\n    if __grains__['os'] == 'Debian':\n        {fault}\n    return 1"
        );
        let tree = site(&format!(
            "--- .saltscope.yaml\npython_timeout: 2\n--- pillar/main.sls\na: {{{{ salt.own.work() }}}}\n--- salt/_modules/own.py\n{module}"
        ));
        let (site, engine) = open(&tree);
        let failed = engine.pillar(&site.minion("web1").unwrap()).outcome;
        assert!(
            failed.failed && failed.all_problems().any(|problem| problem.message.contains(message)),
            "{fault}"
        );
        assert_eq!(engine.pillar(&site.minion("web2").unwrap()).data.repr(), "{'a': 1}");
    }
}

#[test]
fn a_busy_worker_ends_with_the_program() {
    let tree = site(
        "--- .saltscope.yaml\npython_timeout: 600\n--- pillar/main.sls\na: {{ salt.own.work() }}\n--- tmp/kept\n\
        --- salt/_modules/own.py\ndef work():\n    open('busy', 'w').close()\n    __import__('time').sleep(120)",
    );
    let homes = || {
        std::fs::read_dir(tree.path("tmp"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|it| it.is_dir())
    };
    let mut command = saltscope(&tree.path(""));
    command
        .args("pillar web1 -c . --grains grains.yaml --trust".split(' '))
        .env("TMPDIR", tree.path("tmp"));
    let mut program = command.spawn().unwrap();
    let was_busy = eventually(|| homes().any(|home| home.join("busy").exists()));
    program.kill().and_then(|()| program.wait()).unwrap();
    assert!(was_busy && eventually(|| homes().count() == 0));
}

#[test]
fn a_save_reloads_a_module_and_its_siblings() {
    let tree = site("--- pillar/main.sls\na: {{ salt.own.value() }}");
    let (site, mut engine) = open(&tree);
    let minion = site.minion("web1").unwrap();
    assert!(engine.pillar(&minion).data.get("a").unwrap().is_unknown());
    let saves = [
        ("own.py", "def value():\n    return 1", "{'a': 1}"),
        ("helper.py", "VALUE = 2", "{'a': 1}"),
        ("own.py", "import helper\ndef value():\n    return helper.VALUE", "{'a': 2}"),
        ("helper.py", "VALUE = 3", "{'a': 3}"),
    ];
    for (name, text, wanted) in saves {
        let path = format!("salt/_modules/{name}");
        tree.write(&path, text);
        engine = engine.after(&engine.sources.changes(&[tree.path(&path)]));
        assert_eq!(engine.pillar(&minion).data.repr(), wanted);
    }
}

#[test]
fn custom_grains_run_only_for_this_host() {
    let tree = site(
        "--- etc/minion
{id: here, file_client: local, file_roots: {base: [../salt]}, pillar_roots: {base: [../pillar]}}
--- salt/_grains/rack.py
def rack(grains):
    return {'rack': 'r-' + grains['id']}
--- pillar/main.sls
rack: {{ grains.rack }}",
    );
    let rack = |words: &[&str]| {
        tree.run(&[&["pillar", "-c", "etc", "--out", "json"], words].concat()).json()[words[0]]["rack"].take()
    };
    assert_eq!(rack(&["here", "--trust"]), "r-here");
    for words in [&["here"][..], &["elsewhere", "--trust"]] {
        assert!(rack(words).as_str().unwrap().starts_with("<unknown"), "{words:?}");
    }
}

fn open(tree: &Tree) -> (Site, Engine) {
    let (config_dir, grains) = (Some(".".into()), Some("grains.yaml".into()));
    let site = Site::open(&CliOptions {
        cwd: tree.path(""),
        config_dir,
        grains,
        trust: true,
        ..CliOptions::default()
    })
    .unwrap();
    let engine = Engine::new(site.sources(), site.options.clone(), site.host());
    (site, engine)
}
