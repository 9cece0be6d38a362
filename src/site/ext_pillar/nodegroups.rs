//! The `nodegroups` external pillar: the names of the groups that a minion is in.

use crate::base::Result;
use crate::salt::targeting::{Target, Verdict};
use crate::salt::{GapKind, Options, RenderContext, Side};
use crate::value::{Args, Marks, Unknown, Value};

pub fn compile(ctx: &mut RenderContext, entry: &Value, args: Args) -> Result<Value> {
    let ([], [key]) = args.bind("nodegroups", [], ["pillar_name"])?;
    let key = key.filter(Value::is_true).unwrap_or_else(|| Value::from("nodegroups").at(ctx.pos()));
    Ok(Value::map([(key, of_minion(ctx, entry))]))
}

/// The list of names, each with its line in the configuration, as this entry of `ext_pillar` sees it.
pub fn of_minion(ctx: &mut RenderContext, entry: &Value) -> Value {
    let (minion, options) = (ctx.minion, &ctx.engine.options);
    let groups = options.get(Side::Master, "nodegroups").unwrap_or_default();
    // Salt tries a target on the finished pillar in its cache, of which only a part may be here yet.
    let finished = (!is_merged_last(options, entry))
        .then(|| Value::from(Unknown::new("the pillar in the master's cache")));
    let (mut names, mut doubt) = (vec![], Marks::empty());
    for (name, _) in groups.pairs() {
        let target = Target::of_value(&name, "nodegroup", &groups, minion.release_on(Side::Master));
        let verdict = target.matches(&minion.subject(&ctx.pillar));
        let at_last = finished.as_ref().map(|pillar| target.matches(&minion.subject(pillar)));
        if let (Verdict::Unknown(unknown), _) | (_, Some(Verdict::Unknown(unknown))) =
            (verdict, at_last)
        {
            ctx.gap(name.pos, unknown, GapKind::Guess);
            doubt = Marks::GUESSED;
        }
        if verdict == Verdict::Yes {
            names.push(name);
        }
    }
    Value::list(names).at(ctx.pos()).marked(doubt)
}

fn is_merged_last(options: &Options, entry: &Value) -> bool {
    let entries = options.get(Side::Master, "ext_pillar").unwrap_or_default().items();
    let last = entries.last().and_then(|last| last.pairs().pop());
    last.is_some_and(|(name, _)| name.pos == entry.pos)
        && !options.flag(Side::Master, "ext_pillar_first", false)
}
