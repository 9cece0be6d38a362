//! What ends each command's help: the details and formats that the manual leaves out, and then
//! examples, which the tests run on the demo site.

pub const OVERVIEW: &str = "\
Examples:
  saltscope demo                         Try the dashboard on a made-up site
  saltscope web1                         Watch a minion's pillar and states as you edit
  saltscope pillar 'web*' nginx:workers  One key, on several minions
  saltscope explain web1 nginx:workers   Which file set it, and what it overrode
  saltscope find pkg:nginx               Which minions get a package
  saltscope check                        Every mistake, for all minions
  saltscope diff --against git:main      Which minions this branch changes, and how

Exit status: 0 all is well; 1 problems, changes or an incomplete answer; 2 the job could not be done.";

pub const DEMO: &str = "\
Examples:
  saltscope demo      Edit the copy, and watch web1 change
  saltscope demo db1  The same for another minion";

pub const PILLAR: &str = "\
Output, also of highstate, lowstate and files:
  Data goes to standard output as {minion: data}, and problems to standard error. With a key or a
  path, data is {key: value}, or empty if that is absent. A minion that Salt would refuse is left
  out; with --partial, its mapping gains _refused, the stage at which Salt would stop.

  Data that rests on an unknown gains _unknown, and a lowstate chunk __unknown__. That is a list,
  each item with file, line and one of these:
    call    A function or filter that a stub could answer
    value   A grain that an assumed minion lacks, or ciphertext
    guess   A condition, loop or target on an unknown, taken to be false
    source  A file or external pillar that was not run

  Paths are relative to the working directory if they are beneath it. Lines and columns count from 1.

Examples:
  saltscope pillar web1                     All of its pillar
  saltscope pillar 'web*' nginx:workers     One key, on several minions
  saltscope pillar -G os:Debian --out json  By grain, for a program";

pub const HIGHSTATE: &str = "\
Examples:
  saltscope highstate web1                      Every state that the top file gives it
  saltscope highstate web1 --sls baseline.time  One SLS, with what it includes
  saltscope highstate new1 --os rocky9          A minion that does not exist yet";

pub const LOWSTATE: &str = "\
Examples:
  saltscope lowstate web1            Each call of a state function
  saltscope lowstate web1 --out dot  The requisites, for Graphviz";

pub const FILES: &str = "\
Output:
  A file is its text, or null if its state cannot get that. A script or a crontab is listed under
  its URL. Where there is more to say, a file is a mapping:
    edits                    Those that were not applied, since only the host has the text, a guard
                             decides, or the edit fails; text is what comes before them
    link, download, copy_of  The target, the URL, or the path on the host
    binary, base64           The source of a file that is not text, or the bytes that a state gives
    not_rendered             A template engine other than Jinja
    on_host                  The host keeps or makes the text

Examples:
  saltscope files web1                   Every file that its states write
  saltscope files web1 /etc/motd --long  One of them, with the origin of each line";

pub const RENDER: &str = "\
Examples:
  saltscope render web1 pillar/roles/web.sls  A file, by its path
  saltscope render web1 baseline.time         An SLS, by its name";

pub const EXPLAIN: &str = "\
JSON:
  A key has key, value, present, doubt, origins, absent and uses. For several minions there are
  values and uses, each item with its minions. doubt is null, guess if an unknown decided it, or
  assumed if it rests on assumed grains. An origin has:
    role                wins, which repeats where values merge; overridden; or shadowed, in a file
                        that another hides
    file, line, value   The definition, at the line of its key
    via, chain          file:line of the top file's entry and of each include; the same with text
    rule                What decided its role, in words
    expression, inputs  The line of Jinja that made the value, and where what it read is defined

Examples:
  saltscope explain web1 nginx:workers          Which file set it, and who uses it
  saltscope explain '*' nginx:workers           Its values and its readers, on all minions
  saltscope explain web1 /etc/motd              The states behind a file
  saltscope explain web1 --state nginx-service  Where its arguments came from
  saltscope explain web1 --uses-grain num_cpus  Who uses a grain";

pub const FIND: &str = "\
What to find:
  pkg:NAME, user:, group:, service:  The states that make, change or remove it
  cron:NAME, cmd.run:NAME, state:ID  The states of that module or function, or of any
  sls:NAME                           The line of a top file or an include that brings it in
  /PATH                              The states for that path and all beneath it
  WORDS, text:WORDS                  Pillar, arguments and lines of written files. Case counts if
                                     there is a capital
  Names and paths may be globs. A masked value matches only with --reveal. Without an inventory,
  the lines that no known minion gets to are searched too.

Examples:
  saltscope find 'pkg:postgresql*'   Who gets a package; also user:, service:, or any state module
  saltscope find sls:baseline.time   Who gets an SLS, and by which line
  saltscope find /etc/nginx 'web*'   The states for a path and all beneath it
  saltscope find ntp1.ams            Text in pillar, arguments and written files";

pub const EVAL: &str = "\
Scope:
  The expression sees the file's variables as they are at its end, or before its first error.
  --in FILE:LINE looks inside a loop or a macro. Without --in there are pillar, grains, opts and salt.

Examples:
  saltscope eval web1 nginx.user --in nginx/map.jinja  A value, and the row that it is from
  saltscope eval web1 --in nginx/map.jinja             Every variable of a file
  saltscope eval web1 'grains.num_cpus * 2'            As a state file would see it";

pub const ORCHESTRATE: &str = "\
Inputs:
  An orchestration sees the master's options, and the pillar that the top file gives the master. A
  key that it needs and that --pillar does not pass is unknown. The master's grains are assumed,
  unless the inventory has its id, or a name that ends in _master.

Examples:
  saltscope orchestrate orch.rollout                   Each step, and whom it reaches
  saltscope orchestrate orch.rollout --pillar batch=2  With the pillar that a caller passes";

pub const REACT: &str = "\
Inputs:
  The files are those that the master's reactor option lists for the tag. An absolute path is found
  through the setting paths, or else beside the roots. Without --data, the event's data is unknown.

Examples:
  saltscope react salt/minion/web1/start                      For any data
  saltscope react salt/minion/web1/start --data '{id: web1}'  For this data";

pub const DIFF: &str = "\
A revision:
  It is opened with its own configuration, settings, grains, stubs and Python. What git ignores,
  gitfs remotes, and settings, grains or stubs that it lacks are taken as they are now. A submodule
  is taken at its recorded commit, and another repository at its own REV or else its HEAD. Line
  endings, Git LFS and git-crypt are compared as checked out, and no other filter is run.

An upgrade:
  Modules that the tree has, or that the setting extensions lists, need no installing.

A file:
  For the output of salt-call, name the minion as the target.

Secrets:
  Also hidden are a value that replaces a secret or that one replaces, and saved or cached values
  that might be secrets.

JSON:
  Nothing is folded. Entries name their minions, file and line.
    before, after, summary        The name of each side, and the closing sentence
    groups                        Each has outlier and changes
    consequences                  Each has action, subject, name, state, destroys, trigger (by,
                                  name) and condition, which is null if it is certain
    failed                        Each has side (before, after, both), stage, code, message, help
    not_compared, guesses, notes  Each has a reason, an unknown or a text
    tasks                         For an upgrade. Each has text and uses
    added, removed                Names of minions
    changed, unchanged, skipped,  Numbers of minions. A failing one is never unchanged
    compiled_twice, made_up
    sites, sites_not_compared     Numbers of sites. A note says why one was not compared
  A change has:
    stage                         pillar, highstate, lowstate or files
    kind                          added, removed, changed, unsupported, or moved (> in a terminal)
    path                          A pillar key, ID:module.function:argument, or a file
    before, after, origins        The values, and where each is written; for a file, one hunk
    side, guess                   Which side its line is of, and whether it rests on a guess
    diff, items, note             If any: the hunk, a list's added and removed items, and a remark

Examples:
  saltscope diff                             Since the last commit
  saltscope diff --against git:main          What this branch changes
  saltscope diff web2 --against minion:web1  Why two hosts differ
  saltscope diff --against salt:3006         Between 3006 and 3008";

pub const MINIONS: &str = "\
Grains:
  --grains takes YAML, JSON as one object or a stream, Salt's default output, or a folder. The
  default output does not tell 12 from '12', so such values count as assumed, as do the grains of a
  minion that did not answer. An export masks grains that look secret, and they read back as
  unknown; --reveal exports them. --grains and --stubs also take a pipe, which is read once.

  The systems of --os are debian12, debian13, ubuntu2204, ubuntu2404, rocky9, alma9, fedora,
  amazon2023, suse15, arch, alpine, freebsd14, windows2022 and macos. --like leaves out the other
  minion's names, addresses and serial numbers.

On a master:
  The minions are the accepted keys. Their grains, releases and mine come from the cache. So does a
  minion's own pillarenv, and a note says when that is uncertain. For an environment that only
  git_pillar has, pass --pillarenv.

Examples:
  saltscope minions             Who is known, and how
  saltscope minions --out yaml  Their grains, as a file for --grains";

pub const CONFIG: &str = "\
How roots are found:
  Salt's configuration  A master or minion file without Jinja, or a Saltfile, names them
  A top.sls             Its folder is a root of states, or of pillar if it holds data. An
                        environment is the folder of that name beside or beneath it
  Names                 A root is a folder under which includes, imports and salt:// URLs resolve
  A formula             It is a further root. By itself it gets its example pillar
  A pillarstack .cfg    It gives that external pillar
  A deployed master     Its Jinja options, nodegroups and way of merging pillar count

  A tree without a top file gets one in memory, under (made up)/. It follows a top.sls.example or
  Qubes .top files, or else gives each state to a minion of its name. A reclass or saltclass model
  is only named.

Remotes of gitfs and git_pillar:
  One is read from the clone that the setting clones maps its URL or name to, else from Salt's
  cache, else from itself if it is local. With a detached head, a clone's work tree stands for the
  base branch. The files of other branches are shown as CLONE/@BRANCH/PATH.

Examples:
  saltscope config             Roots and options, each with its source
  saltscope config --out json  The same, with long values in full";

pub const INIT: &str = "\
Examples:
  saltscope init                  Write down the roots, and what is still to supply
  saltscope init --file-root lib  The same, with a root of your choice";

pub const STUBS: &str = "\
Stubs:
  A filter is called |NAME, and its input is its first argument. A test of the tree's Python is
  called \"is NAME\". A stub without returns answers nothing. Answers to vault, sdb, gpg and nacl
  functions are secret, and secret arguments are not printed.

Examples:
  saltscope stubs        Save this, fill it in, and pass it with --stubs
  saltscope stubs 'db*'  Only the calls of these minions";

pub const TRUST: &str = "\
Consent:
  It holds for the checkout's path: the git work tree, else the folder in which the site was found.
  It also lets the checkout's settings name paths outside it. It is kept in saltscope/trust.json
  under $XDG_CONFIG_HOME or ~/.config.

Effects:
  --allow EFFECT:GLOB allows one for these names: MODULE.FUNCTION, ext_pillar.NAME, master_tops.NAME,
  runner.MODULE.FUNCTION, renderer.NAME or grains.FILE. Temporary files are always allowed, and an
  installed library may start a process while it is imported.

Examples:
  saltscope trust           List the Python, and ask
  saltscope trust --revoke  Withdraw trust";

pub const CHECK: &str = "\
New findings:
  With --against, a finding stays old when its line, state or file moves or is renamed. It is new if
  it is a further copy, has become more severe, or has spread to more minions. If the site cannot be
  opened at the revision, every finding is new.

Fixes:
  --fix checks again after it has written, since one mistake can hide the next. A file keeps its
  line endings, mode and owner. One that is outside the checkout, read-only or has another hard link
  is left alone. With files named only those are changed, and with --against only new findings.

JSON:
  {\"problems\": [...], \"summary\": {...}}, the worst problem first. A problem has:
    code, severity, message, help   help may be null
    file, line, column, end_column  The text at fault, in characters from 1, up to but without
                                    end_column; null if there is none
    fix                             Null, or title, safe and edits. An edit puts text in place of
                                    file, line, column to end_line, end_column
    notes                           Other places, each with file, line, column and message
    minions                         Who is affected; empty for a problem of the whole site
    variants                        Up to five other wordings, each with minion and message
    follows                         The problems that are listed under this cause
  The summary counts sites, minions, made_up, states, guesses, files, unchecked_files, branches,
  unrun_branches, refused_minions and, with --against, left_out and newly_refused_minions.
  --coverage adds coverage, which lists unchecked_files, unrun_branches, untaken_branches and
  refused_minions.

  In github and sarif (2.1.0), paths start at the top of the checkout.

Examples:
  saltscope check                         Every minion
  saltscope check --against git:HEAD      Only what is new since the last commit
  saltscope check --fix                   Mend the plain slips
  saltscope check 'web*' --fail-on error  Some minions; warnings pass
  saltscope check pillar/common.sls       The minions that a file reaches
  saltscope check --explain dead-target   What a rule means";

pub const LSP: &str = "\
The current minion:
  The editor can name it with {\"saltscope\": {\"minion\": \"web1\"}} in its settings or initialization
  options, or with the command saltscope.setMinion. A glob means its first match. Each site has its
  own. --trust holds only beneath the editor's root folder.

Examples:
  saltscope lsp       The command for an editor to start
  saltscope lsp web1  The same, with web1 as the current minion";

pub const COMPLETIONS: &str = "\
Examples:
  saltscope completions bash  Save this where bash-completion looks
  saltscope completions zsh   Save this as _saltscope, in a folder of $fpath";
