//! What the dashboard shows, driven without a terminal. After a deliberate change, run with
//! `INSTA_UPDATE=always`.

use std::path::{Path, PathBuf};

use ratatui::style::{Color, Modifier};
use saltscope::dashboard::Session;
use saltscope::site::CliOptions;
use saltscope::tui::{Headless, Settings};
use saltscope::workspace::Mask;

use crate::support::Tree;

mod fleet;

const SITE: &str = "\
--- .saltscope.yaml
grains: grains.yaml
--- grains.yaml
web1: {os: Debian, osrelease: '12'}
--- pillar/top.sls
base:
  '*': [app]
--- pillar/app.sls
app:
  port: 8000
  limits: {files: 1024}
zone: north
--- salt/top.sls
base:
  '*': [app]
--- salt/app.sls
serve:
  cmd.run:
    - name: serve {{ pillar.app.port }}
";

pub fn open(cli_options: CliOptions, settings: Settings, (width, height): (u16, u16)) -> Headless {
    Headless::new(
        Session::open(cli_options, Mask::Secrets, Some("web1")).unwrap(),
        settings,
        width,
        height,
    )
}

fn demo_choices() -> CliOptions {
    CliOptions { cwd: Path::new(env!("CARGO_MANIFEST_DIR")).join("demo"), ..CliOptions::default() }
}

fn demo(width: u16, height: u16) -> Headless {
    open(demo_choices(), Settings::default(), (width, height))
}

fn on(tree: &Tree) -> Headless {
    open(CliOptions { cwd: tree.path(""), ..CliOptions::default() }, Settings::default(), (110, 24))
}

fn save(tree: &Tree, path: &str, text: &str) -> PathBuf {
    tree.write(path, text);
    tree.path(path)
}

/// The screen without the time that the rebuild took.
fn screen(dashboard: &Headless) -> String {
    let text = dashboard.text();
    let (header, rest) = text.split_once('\n').unwrap();
    let header = header
        .strip_suffix(" ms")
        .map_or(header, |header| header.trim_end_matches(|it: char| "0123456789.".contains(it)));
    format!("{}\n{rest}", header.trim_end())
}

/// The path of the selected row, from the tree's title.
fn selected(dashboard: &Headless) -> String {
    dashboard.text().split_once("┌ ").unwrap().1.split(" ─").next().unwrap().into()
}

#[test]
fn each_view() {
    for (size, width, height) in [("80x24", 80, 24), ("200x55", 200, 55)] {
        let mut dashboard = demo(width, height);
        for (name, keys) in [
            ("overview", "0 j Enter"),
            ("pillar", ": nginx:workers Enter"),
            ("fleet", "6 j"),
            ("states", "2 / shop-migrations Enter"),
            ("run-order", "o"),
            ("files", "3 j j"),
            ("top", "4 / staging Enter"),
            ("master", "7 j j"),
            ("variables", "v map Enter / nginx:user Enter"),
            ("find", "/ pkg:nginx Enter j"),
            ("changes", "d m web2 Enter j"),
        ] {
            insta::assert_snapshot!(format!("{name}-{size}"), screen(dashboard.press(keys)));
        }
    }
}

#[test]
fn each_prompt_and_pane() {
    for (name, keys) in [
        ("argument", "2 / shop-package:version Enter Tab"),
        ("search", "/ ngwork"),
        ("absent", ": postgres Enter"),
        ("uses", ": database:password Enter u"),
        ("minions", "m db"),
        ("help", "?"),
        ("rendered", ": nginx:workers Enter t"),
        ("what-if", ": nginx:workers Enter w g num_cpus=32 Enter"),
        ("evaluate", "= pillar.nginx Enter j"),
        ("fleet-by-file", "3 / nginx.conf Enter 6"),
    ] {
        insta::assert_snapshot!(name, screen(demo(80, 24).press(keys)));
    }
}

#[test]
fn every_key_keeps_the_header_at_any_size() {
    let keys = "j l J K G g L H Tab j l t z Tab z 2 j Enter Enter o 3 Tab G 4 G 5 0 G Enter v Enter = Esc P f 6 j x c u Esc ? G Esc y Esc w Esc d Esc / e Enter n m Esc";
    for size in [(0, 0), (1, 1), (5, 3), (20, 5), (12, 16), (40, 15), (101, 17), (300, 4)] {
        let mut dashboard = demo(size.0, size.1);
        let text = dashboard.press(keys).click(3, 2).text();
        assert_eq!(
            (text.lines().count(), text.starts_with(" web1")),
            (size.1.into(), size.0 >= 40 || size.1 >= 16),
            "{size:?}\n{text}"
        );
    }
}

#[test]
fn ascii_and_no_colour() {
    let mut dashboard = open(
        demo_choices(),
        Settings { ascii: true, no_colour: true, ..Settings::default() },
        (80, 24),
    );
    insta::assert_snapshot!("ascii", screen(dashboard.press(": database:password Enter")));
    for keys in ["2 / shop-service Enter", "3", "4", "6", "?"] {
        assert!(dashboard.press(keys).text().is_ascii(), "{}", dashboard.text());
        assert!(
            dashboard
                .cells()
                .content
                .iter()
                .all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
        );
    }
}

#[test]
fn wide_characters_keep_the_columns_straight() {
    let tree = Tree::new(SITE);
    tree.write(
        "pillar/app.sls",
        &format!("app: {{port: 1}}\n名前: {}\nflag: 🚀 größe\n", "東京都".repeat(20)),
    );
    insta::assert_snapshot!("wide", screen(on(&tree).press("/ 名 Enter")));
}

#[test]
fn a_broken_save_keeps_the_last_tree_until_a_rebuild() {
    let tree = Tree::new(SITE);
    let mut dashboard = on(&tree);
    dashboard.saved(save(
        &tree,
        "salt/app.sls",
        "serve:\n  cmd.run:\n    - name: serve {{ pillar.app.prot }}\n",
    ));
    assert!(!dashboard.text().contains("STALE"), "the pillar is as good as it was");
    insta::assert_snapshot!("stale", screen(dashboard.press("2 x")));
    let text = dashboard.press("r").text();
    assert!(text.contains("REFUSED") && !text.contains("serve 8000"), "{text}");
}

#[test]
fn changes_are_listed_and_marked_and_lead_to_their_rows() {
    let tree = Tree::new(SITE);
    let mut dashboard = on(&tree);
    dashboard.saved(save(
        &tree,
        "pillar/app.sls",
        "app:\n  port: 8000\n  limits: {files: 1024}\nrack: 7\n",
    ));
    dashboard.saved(save(&tree, "pillar/app.sls", "app: ["));
    dashboard.saved(save(
        &tree,
        "pillar/app.sls",
        "app:\n  port: 9000\n  limits: {files: 1024}\nrack: 7\n",
    ));
    insta::assert_snapshot!("marks", screen(&dashboard));
    for (keys, path) in
        [("c", "app:port"), ("c", "rack"), ("c", "app:port"), ("C", "rack"), ("2 c", "serve:name")]
    {
        assert_eq!(selected(dashboard.press(keys)), path, "after {keys}");
    }
    insta::assert_snapshot!("changes", screen(dashboard.press("5 j")));
    assert_eq!(selected(dashboard.press("Enter")), "app:port");
}

#[test]
fn the_cursor_and_folds_survive_saves() {
    let tree = Tree::new(SITE);
    let mut dashboard = on(&tree);
    dashboard.press("j j Space k");
    dashboard.saved(save(
        &tree,
        "pillar/app.sls",
        "first: 1\napp:\n  limits: {files: 1}\n  port: 1\n",
    ));
    assert_eq!(selected(&dashboard), "app:port");
    assert!(dashboard.text().contains("▸ limits"), "{}", dashboard.text());
    dashboard.saved(save(&tree, "pillar/app.sls", "first: 1\napp: {limits: 1}\n"));
    assert_eq!(selected(&dashboard), "app");
    dashboard.saved(save(&tree, "pillar/app.sls", "app: {limits: 1, port: 2}\n"));
    assert_eq!(selected(&dashboard), "app:port");
}

#[test]
fn keys_lead_where_they_should() {
    let mut dashboard = demo(120, 40);
    for (keys, path) in [
        ("J", "motd"),
        ("K l l", "users:deploy:uid"),
        ("h h j", "users:oncall"),
        ("H H H j", "motd"),
        ("g L j j j j j", "users:deploy:groups:0"),
        ("/ fullname Enter", "users:deploy:fullname"),
        ("n", "users:oncall:fullname"),
        ("N", "users:deploy:fullname"),
        ("/ Amsterdam Enter", "timezone"),
        ("/ payments.sls Enter", "payments"),
        (": sho Tab :ver Enter", "shop:version"),
        ("u Enter", "shop-package"),
        ("l j j Enter", "shop:version"),
        ("[", "shop-package:version"),
        ("]", "shop:version"),
        ("/ shop-service Enter Enter k Enter", "shop-settings"),
        ("o", "In run order: shop-settings"),
        ("3 Enter", "In run order: chrony"),
        ("4 / baseline Enter Enter", "baseline"),
    ] {
        assert_eq!(selected(dashboard.press(keys)), path, "after {keys}\n{}", dashboard.text());
    }
}

#[test]
fn search_underlines_the_letters_that_match() {
    let mut dashboard = demo(120, 30);
    let cells = &dashboard.press("/ sshmax").cells().content;
    let underlined: String = cells
        .iter()
        .filter(|cell| cell.modifier.contains(Modifier::UNDERLINED))
        .map(|cell| cell.symbol())
        .collect();
    assert!(underlined.starts_with("sshmax"), "{underlined}");
}

#[test]
fn copying_gives_each_form_and_a_secret_only_once_revealed() {
    let mut dashboard = demo(120, 30);
    for (keys, copied) in [
        (": nginx:workers Enter y p", "nginx:workers"),
        ("y g", "salt['pillar.get']('nginx:workers')"),
        ("y v", "8"),
        ("y f", "pillar/roles/web.sls:6"),
        ("h y v", "workers: 8\nkeepalive: 65\n"),
        (": database:password Enter y v", "••••••"),
        ("s y v", "fake-production-password"),
        ("k j y v", "••••••"),
    ] {
        assert_eq!(dashboard.press(keys).clipboard, copied, "after {keys}");
    }
}

#[test]
fn a_what_if_holds_until_it_is_ended_and_a_bad_one_changes_nothing() {
    let mut dashboard = demo(120, 30);
    let text = dashboard.press(": ssh:port Enter w p 2222 Enter w v 6").text();
    assert!(
        text.contains("pillar ssh:port: 2222, Salt 3006") && text.contains("the override beats"),
        "{text}"
    );
    let text = dashboard.press("w g a::b=1 Enter").text();
    assert!(text.contains("takes KEY=VALUE") && text.contains("2222"), "{text}");
    let text = dashboard.press("w x").text();
    assert!(!text.contains("2222") && text.contains("Salt 3008"), "{text}");
}

#[test]
fn the_fleet_lists_resources_and_problems() {
    let tree = Tree::new(SITE);
    tree.write("grains.yaml", "web1: {os: Debian}\ndb1: {os: Debian}\n");
    tree.write("pillar/top.sls", "base:\n  '*': [app]\n  web1: [switches]\n  db1: [absent]\n");
    tree.write(
        "pillar/switches.sls",
        "resources:\n  ssh:\n    hosts:\n      switch1: {}\n      switch2: {}\n",
    );
    insta::assert_snapshot!("resources", screen(on(&tree).press("6 6 G")));
}

#[test]
fn the_files_of_an_absent_folder_are_one_problem() {
    let tree = Tree::new(SITE);
    tree.write("pillar/top.sls", "base:\n  '*': [app, private.db, private.mail, private.tls]\n");
    let text = on(&tree).press("x z").text();
    assert!(
        text.contains("Problems: 1 error") && text.contains("no pillar folder `private`"),
        "{text}"
    );
}

#[test]
fn a_copied_mapping_keeps_its_letters() {
    let tree = Tree::new(SITE);
    tree.write("pillar/app.sls", "app: {port: größe}\n");
    assert_eq!(on(&tree).press("y v").clipboard, "port: größe\n");
}

#[test]
fn both_forms_of_a_file_follow_its_saves_and_outlast_those_of_others() {
    let tree = Tree::new(SITE);
    let mut dashboard = on(&tree);
    dashboard.press("t t");
    dashboard.saved(save(&tree, "pillar/app.sls", "app:\n  port: {{ 4 + 3 }}\n"));
    dashboard.saved(save(&tree, "salt/app.sls", "a: test.nop\n"));
    assert!(dashboard.text().contains("port: {{ 4 + 3 }}"), "{}", dashboard.text());
    assert!(dashboard.press("t").text().contains(" 2    port: 7"), "{}", dashboard.text());
}

#[test]
fn a_comparison_is_selected_when_it_arrives_above_the_last_save() {
    let tree = Tree::new(SITE);
    let mut dashboard = on(&tree);
    dashboard.saved(save(&tree, "pillar/app.sls", "app: {port: 1}\n"));
    assert_eq!(selected(dashboard.press("5 d m web2 Enter")), "Against minion:web2");
}

#[test]
fn a_minion_that_only_lacks_data_is_not_called_refused() {
    let tree = Tree::new(
        "--- salt/top.sls\nbase: {'*': [app], 'db*': [app]}\n\
         --- salt/app.sls\n{{ pillar.zone }}: test.nop",
    );
    let cli_options = CliOptions { cwd: tree.path(""), ..CliOptions::default() };
    let session = Session::open(cli_options, Mask::Secrets, None).unwrap();
    let mut dashboard = Headless::new(session, Settings::default(), 110, 24);
    let text = dashboard.press("0").text() + &dashboard.press("2").text();
    assert!(text.contains("PARTIAL  with the data at hand, there is no pillar key"), "{text}");
    assert!(!text.contains("error") && !text.to_lowercase().contains("refuse"), "{text}");
}
