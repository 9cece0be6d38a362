//! Salt's filters that write data as YAML or JSON, and read it back.

use crate::base::Result;
use crate::formats::yaml::{DumpOptions, LoadOptions};
use crate::formats::{json, yaml};
use crate::jinja::filters::Table;
use crate::jinja::python::flag_or;
use crate::jinja::{Runtime, UnknownPolicy};
use crate::value::{Args, Kind, Marks, Text, Value, exception};

/// All pass each node through with its own marks, and an unknown as its token.
pub const FILTERS: Table = &[
    ("yaml", to_yaml, UnknownPolicy::Shape),
    ("json", to_json, UnknownPolicy::Shape),
    ("tojson", tojson, UnknownPolicy::Shape),
    ("load_yaml", load_yaml, UnknownPolicy::Shape),
    ("load_json", load_json, UnknownPolicy::Shape),
    ("load_text", load_text, UnknownPolicy::Shape),
    ("dict_to_sls_yaml_params", dict_to_sls_yaml_params, UnknownPolicy::Shape),
    ("python", python, UnknownPolicy::Shape),
    ("yaml_encode", yaml_encode, UnknownPolicy::Shape),
    (
        "yaml_dquote",
        |_, value, args| quoted("yaml_dquote", &value, args, yaml::double_quoted),
        UnknownPolicy::Shape,
    ),
    (
        "yaml_squote",
        |_, value, args| quoted("yaml_squote", &value, args, yaml::single_quoted),
        UnknownPolicy::Shape,
    ),
];

fn to_yaml(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [flow_style]) = args.bind("yaml", [], ["flow_style"])?;
    format_yaml(&value, &flow_style.unwrap_or(true.into()))
}

fn dict_to_sls_yaml_params(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [flow_style]) = args.bind("dict_to_sls_yaml_params", [], ["flow_style"])?;
    let refusal = || {
        exception(format!("`dict_to_sls_yaml_params` takes a mapping, not {}", value.type_phrase()))
    };
    let entries = value.as_map().ok_or_else(refusal)?.read();
    let items = entries.iter().map(|(key, item)| Value::map([(key, item)]).derived_from(key));
    let params = Value { origin: value.origin, marks: value.all_own_marks(), ..Value::list(items) };
    format_yaml(&params, &flow_style.unwrap_or(false.into()))
}

fn format_yaml(value: &Value, flow_style: &Value) -> Result<Value> {
    let mut options = DumpOptions { knows_yamlex: false, ..DumpOptions::default() };
    options.set("default_flow_style", flow_style.strictly_defined()?)?;
    let mut text = yaml::dump(value, &options)?;
    let kept = text.as_str().trim_end();
    text.truncate(kept.strip_suffix("\n...").unwrap_or(kept).len());
    // YAML does not quote a scalar that starts with a no-break space, and Python strips it.
    if let start @ 1.. = text.len() - text.as_str().trim_start().len() {
        let whole = std::mem::take(&mut text);
        text.push_slice(&whole, start..whole.len());
    }
    Ok(Value::from(text).marked(Marks::MARKUP))
}

fn to_json(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    let ([], [sort_keys, indent]) = args.bind("json", [], ["sort_keys", "indent"])?;
    let mut options = json::Options { sort_keys: flag_or(&sort_keys, true)?, ..Default::default() };
    options.set("indent", &indent.unwrap_or_default())?;
    Ok(Value::from(json::dump(&value, &options)?).marked(Marks::MARKUP))
}

/// Unlike Jinja's own, it neither sorts nor gives `Markup`.
fn tojson(_: &mut dyn Runtime, value: Value, mut args: Args) -> Result<Value> {
    let ([], [indent]) = args.bind_leading("tojson", [], ["indent"])?;
    let mut options =
        json::Options { ensure_ascii: true, escapes_html: true, ..Default::default() };
    options.set("indent", &indent.unwrap_or_default())?;
    std::mem::take(&mut args.named)
        .iter()
        .try_for_each(|(option, value)| options.set(option, value))?;
    args.bind("tojson", [], [])?;
    json::dump(&value, &options).map(Value::from)
}

fn python(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("python", [], [])?;
    if value.is_undefined() {
        return Ok(value.repr().into());
    }
    Ok(runtime.filter("pprint", value, Args::default())?.marked(Marks::MARKUP))
}

fn load_yaml(runtime: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    // PyYAML's C parser takes only the exact type `str`.
    if value.marks.contains(Marks::MARKUP) {
        let problem = exception(
            "`load_yaml` cannot read the `Markup` that `| yaml`, `| json` and `| safe` give",
        );
        return Err(problem
            .with_help("print it inside `{% load_yaml as name %}` … `{% endload %}` instead"));
    }
    let options =
        LoadOptions { pads_binary: runtime.settings().pads_binary, ..LoadOptions::default() };
    let document = yaml::load_decoded(&text_to_load("load_yaml", &value, args)?, options)?;
    document.warnings.into_iter().for_each(|warning| runtime.warn(warning.into()));
    Ok(document.value)
}

fn load_json(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    json::load(&text_to_load("load_json", &value, args)?)
}

fn load_text(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("load_text", [], [])?;
    Ok(value)
}

fn text_to_load(filter: &str, value: &Value, args: Args) -> Result<Text> {
    args.bind(filter, [], [])?;
    match &value.kind {
        Kind::Str(_) => Ok(Text::of(value)),
        Kind::Bytes(bytes) if let Ok(text) = str::from_utf8(bytes) => {
            Ok(Text::of(&Value::from(text).derived_from(value)))
        }
        _ => Err(exception(format!("`{filter}` reads a string, not {}", value.type_phrase()))),
    }
}

fn yaml_encode(_: &mut dyn Runtime, value: Value, args: Args) -> Result<Value> {
    args.bind("yaml_encode", [], [])?;
    Ok(standing_for(&value, yaml::encode_scalar(&value)?))
}

fn quoted(filter: &str, value: &Value, args: Args, quote: fn(&str) -> String) -> Result<Value> {
    args.bind(filter, [], [])?;
    Ok(standing_for(value, quote(&value.to_text())))
}

fn standing_for(value: &Value, text: String) -> Value {
    Value::from(text)
        .derived_from(value)
        .marked(value.deep_marks() & (Marks::CONTAGIOUS | Marks::UNKNOWN))
}
