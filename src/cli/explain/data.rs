//! Explanations for programs.

use crate::query::Basis;
use crate::query::explain::{Explanation, Link, Mention, Origin, StateExplanation, Trace, Use};
use crate::value::Value;
use crate::workspace::Location;

pub fn key(explanation: &Explanation, absent: &[Mention], uses: &[Use]) -> Value {
    Value::map([
        ("key", Value::from(explanation.key.as_str())),
        ("value", explanation.value.clone().into()),
        ("present", explanation.value.is_some().into()),
        doubt(explanation.value.as_deref()),
        ("origins", Value::list(explanation.origins.iter().map(origin))),
        ("absent", mentions(absent)),
        ("uses", use_list(uses)),
    ])
}

pub fn grain(name: &str, value: Option<&Value>, uses: &[Use]) -> Value {
    Value::map([
        ("grain", Value::from(name)),
        ("value", value.cloned().into()),
        doubt(value),
        ("uses", use_list(uses)),
    ])
}

/// `asked` is a field that repeats the question.
pub fn states(
    asked: (&str, &str),
    found: &[StateExplanation],
    absent: &[Mention],
    elsewhere: &[Mention],
) -> Value {
    Value::map([
        (asked.0, Value::from(asked.1)),
        ("states", Value::list(found.iter().map(state))),
        ("absent", mentions(absent)),
        ("elsewhere", mentions(elsewhere)),
    ])
}

pub fn doubt(value: Option<&Value>) -> (&'static str, Value) {
    ("doubt", value.and_then(|value| Basis::of(value).name()).into())
}

fn origin(origin: &Origin) -> Value {
    let via = origin.via.iter().filter_map(|via| via.location).map(|location| location.to_string());
    let mut fields = vec![("role", origin.role.name().into())];
    fields.extend(Location::fields(origin.location));
    fields.extend([
        ("value", origin.value.clone().into()),
        ("via", Value::list(via)),
        ("chain", mentions(&origin.via)),
        ("rule", origin.rule.clone().into()),
    ]);
    fields.extend(traced(&origin.trace));
    Value::map(fields)
}

fn state(state: &StateExplanation) -> Value {
    let arguments = state.arguments.iter().map(|argument| {
        let fields = [
            ("name", Value::from(argument.name.as_str())),
            ("value", argument.value.clone().into()),
            doubt(Some(&argument.value)),
            ("changes", mentions(&argument.changes)),
        ];
        Value::map(
            fields
                .into_iter()
                .chain(Location::fields(argument.location))
                .chain(traced(&argument.trace)),
        )
    });
    let link = |link: &Link| {
        let fields = [("id", &link.id), ("function", &link.function), ("kind", &link.kind)];
        Value::map(
            fields
                .map(|(name, text)| (name, Value::from(text.as_str())))
                .into_iter()
                .chain(Location::fields(link.location)),
        )
    };
    let names = [
        ("id", &state.id),
        ("function", &state.function),
        ("name", &state.name),
        ("sls", &state.sls),
    ];
    let lists = [
        ("doubt", state.basis.name().into()),
        ("chain", mentions(&state.via)),
        ("arguments", Value::list(arguments)),
        ("requires", Value::list(state.requires.iter().map(link))),
        ("required_by", Value::list(state.required_by.iter().map(link))),
    ];
    Value::map(
        names
            .map(|(name, text)| (name, Value::from(text.as_str())))
            .into_iter()
            .chain(Location::fields(state.location))
            .chain(lists),
    )
}

fn mention(mention: &Mention) -> Value {
    Value::map(
        Location::fields(mention.location)
            .into_iter()
            .chain([("text", mention.text.as_str().into())]),
    )
}

pub fn mentions(all: &[Mention]) -> Value {
    Value::list(all.iter().map(mention))
}

fn traced(trace: &Trace) -> [(&'static str, Value); 2] {
    [
        ("expression", trace.expression.as_ref().map(mention).into()),
        ("inputs", mentions(&trace.inputs)),
    ]
}

fn use_list(uses: &[Use]) -> Value {
    let fields = |found: &Use| {
        [
            ("text", found.text.as_str().into()),
            ("doubt", found.is_guess.then_some("guess").into()),
            ("states", Value::list(found.states.iter().cloned())),
        ]
    };
    Value::list(uses.iter().map(|found| {
        Value::map(Location::fields(Some(found.location)).into_iter().chain(fields(found)))
    }))
}
