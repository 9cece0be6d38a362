//! Applies filters and tests. It deals with undefined and unknown input and passes marks on, so
//! that they need not.

use super::Evaluator;
use super::expressions::{as_text, blaming};
use super::objects::{Native, explain_method, is_foreign, native};
use crate::base::{Code, Place, Problem, Result, budget, limits};
use crate::jinja::ast::Applied;
use crate::jinja::derived_marks::{computed, summary};
use crate::jinja::parse::{Required, unknown_filter, unknown_test};
use crate::jinja::python::collections;
use crate::jinja::{Filter, Foreign, Runtime, Settings, TestFn, UnknownPolicy, filters, is_tests};
use crate::value::{Args, Kind, Marks, SecretNames, Str, Unknown, Value, opaque};

/// Filters that are generator functions: they do nothing, and so cannot fail, until their result is
/// read.
const LAZY: [&str; 8] =
    ["map", "select", "reject", "selectattr", "rejectattr", "batch", "slice", "items"];

/// Filters that write the strings in their input out as they are, unless those need quotes or hold
/// white space.
const CARRY_TEXT: [&str; 9] = [
    "yaml",
    "json",
    "tojson",
    "yaml_encode",
    "yaml_dquote",
    "yaml_squote",
    "dict_to_sls_yaml_params",
    "indent",
    "string",
];

/// Serializers that write an undefined value as `NULL` or `Undefined`, where they get to see one.
const WRITE_UNDEFINED: [&str; 3] = ["yaml", "dict_to_sls_yaml_params", "python"];

/// Tests that a string answers alike whatever is in it.
const TESTS_OF_TYPE: [&str; 15] = [
    "defined",
    "undefined",
    "none",
    "string",
    "mapping",
    "sequence",
    "iterable",
    "list",
    "number",
    "integer",
    "float",
    "boolean",
    "true",
    "false",
    "callable",
];

/// The first undefined value that a serializer would meet.
fn undefined_in(value: &Value) -> Option<Value> {
    match &value.kind {
        Kind::Undefined(undefined) if undefined.strict => Some(value.clone()),
        Kind::List(list) => list.read_untracked().iter().find_map(undefined_in),
        Kind::Map(map) => map.read_untracked().values().find_map(undefined_in),
        _ => None,
    }
}

fn not_in_stock_jinja(what: &str, name: &str) -> Box<Problem> {
    let message = format!("Salt's {what} `{name}` does not exist in the files of `stack`");
    Problem::error(Code::UnknownFilter, message)
        .with_help("they have only Jinja's own, and serializers such as `yaml` and `json`")
}

impl Evaluator<'_> {
    pub fn evaluate_filter(&mut self, filter: &Applied<Filter>, place: Place) -> Result<Value> {
        let input = self.evaluate(&filter.input)?;
        let args = match self.arguments(&filter.args)? {
            Ok(args) => args,
            Err(unknown) => return Ok(unknown),
        };
        self.run_filter(&filter.name, filter.found, input, args, place)
    }

    /// `found` is the built-in filter of that name, if there is one.
    pub fn run_filter(
        &mut self,
        name: &str,
        found: Option<Filter>,
        input: Value,
        args: Args,
        place: Place,
    ) -> Result<Value> {
        self.locate(place);
        let is_plain = |argument: &Value| !argument.is_container() && !argument.has_opaque();
        match found {
            Some(found) if CARRY_TEXT.contains(&name) && args.values().all(is_plain) => {
                opaque::carried(|| self.apply_filter(name, found, input, args))
            }
            Some(found) => self.apply_filter(name, found, input, args).or_else(|problem| {
                let waits = LAZY.contains(&name) && !limits::is_exceeded(&problem);
                if waits {
                    Ok(collections::failing(self.suggest_variable(problem.at(place))))
                } else {
                    Err(problem)
                }
            }),
            None => self.filter(name, input, args),
        }
    }

    pub fn evaluate_test(&mut self, test: &Applied<TestFn>, place: Place) -> Result<Value> {
        let input = self.evaluate(&test.input)?;
        let args = match self.arguments(&test.args)? {
            Ok(args) => args,
            Err(unknown) => return Ok(unknown),
        };
        self.locate(place);
        match test.found {
            Some(found) => self.apply_test(&test.name, found, &input, args),
            None => self
                .call_extension(format!("is {}", test.name), input, args)?
                .ok_or_else(|| unknown_test(&test.name)),
        }
    }

    pub fn require(&mut self, required: &Required) -> Result<()> {
        let Required { is_test, name, place } = required;
        let is_built_in = !is_test && filters::filter(name, &self.settings).is_some();
        if is_built_in || self.host.has_extension(&required.function()) {
            return Ok(());
        }
        Err(if *is_test { unknown_test(name) } else { unknown_filter(name) }.at(*place))
    }

    /// Calls a filter or test of the tree's Python. `None` if the tree has no such one.
    fn call_extension(
        &mut self,
        function: String,
        input: Value,
        mut args: Args,
    ) -> Result<Option<Value>> {
        if !self.host.has_extension(&function) {
            return Ok(None);
        }
        args.positional.insert(0, input);
        self.call_function(&function, args).map(Some)
    }

    pub fn escaped(&mut self, value: Value) -> Result<Value> {
        self.filter("escape", value, Args::default())
    }

    fn apply_filter(
        &mut self,
        name: &str,
        mut filter: Filter,
        mut input: Value,
        args: Args,
    ) -> Result<Value> {
        if self.settings.is_stock {
            filter = filters::stock(name).ok_or_else(|| not_in_stock_jinja("filter", name))?;
        }
        if let Kind::Object(_) = input.kind {
            match name {
                "length" | "count" if is_foreign(&input) => {
                    return self.host.foreign(&input, Foreign::Length, self.place);
                }
                "attr" | "default" | "d" => {}
                _ => input = as_text(&input).clone().marked(input.marks & Marks::SOFT),
            }
        }
        if !self.doubt.current.is_empty() && filters::mutates(name) {
            input.mark_shared(self.doubt.current);
        }
        budget::spend(input.text_bytes() * budget::CHARACTER);
        let mut inputs = summary([&input]).marked(input.all_own_marks() & Marks::SOFT);
        if filter.needs != UnknownPolicy::Nothing {
            let is_serializer = name == "tojson" || filters::SERIALIZERS.contains(&name);
            match is_serializer.then(|| undefined_in(&input)).flatten() {
                // It fails only where it is used.
                Some(undefined) if !self.settings.serializes_undefined => return Ok(undefined),
                Some(undefined) if name.ends_with("json") => {
                    blaming(undefined.strictly_defined(), [&undefined])?;
                }
                Some(_) if WRITE_UNDEFINED.contains(&name) => {}
                _ => {
                    blaming(input.strictly_defined(), [&input])?;
                }
            }
            inputs = args.values().fold(inputs, Value::derived_from);
            if let Some(unknown) = needed_unknown(filter.needs, &input, &args) {
                return Ok(unknown.derived_from(&inputs));
            }
        }
        let within = match filter.needs {
            UnknownPolicy::All => {
                args.values().chain([&input]).map(Value::deep_marks).collect::<Marks>()
                    & Marks::CONTAGIOUS
            }
            _ => Marks::empty(),
        };
        // A mark on one run of a text follows that run into the data that is loaded from it.
        let on_runs = match &input.kind {
            Kind::Str(Str::Traced(text)) if filter.needs != UnknownPolicy::All => text.marks(),
            _ => Marks::empty(),
        };
        let method = matches!(native(&input), Some(Native::Method { .. })).then(|| input.clone());
        let (place, guesses) = (self.place, self.doubt.guesses_made);
        let secrets = SecretNames::among(args.values().chain([&input]));
        if let ("attr" | "method_call", Some(attribute)) = (name, args.values().next()) {
            self.log.use_as_name(attribute);
        }
        let result = (filter.run)(self, input, args).map_err(|problem| {
            let problem = method.iter().fold(secrets.hidden_in(problem), explain_method);
            problem.at(place).resting_on(inputs.marks | within)
        })?;
        let guessed =
            if self.doubt.guesses_made == guesses { Marks::empty() } else { Marks::GUESSED };
        if result.is_container() {
            inputs.marks -= on_runs;
        } else {
            inputs.marks |= within;
        }
        let result = match filter.needs {
            UnknownPolicy::All => computed(result, &inputs),
            _ => result.derived_from(&inputs),
        };
        Ok(self.placed(result.marked(guessed)))
    }

    /// True, false or unknown.
    fn apply_test(&mut self, name: &str, test: TestFn, input: &Value, args: Args) -> Result<Value> {
        if self.settings.is_stock && matches!(name, "match" | "list") {
            return Err(not_in_stock_jinja("test", name));
        }
        budget::spend(input.text_bytes());
        let inputs = summary(args.values().chain([input]));
        let unknown = match (&input.kind, native(input), name) {
            (Kind::Unknown(_), ..) => Some(input.clone()),
            (_, Some(Native::SaltFunction(function)), "defined" | "undefined") => {
                Some(self.host.has_function(function, self.place)?).filter(Value::is_unknown)
            }
            (_, Some(object), "callable") => return Ok(object.is_callable().into()),
            (.., "sameas") if args.values().any(|other| is_tests::may_be_same(input, other)) => {
                Some(self.placed(
                    Unknown::new("whether two equal values are `sameas` each other").into(),
                ))
            }
            _ if TESTS_OF_TYPE.contains(&name) => None,
            _ => args.values().chain([input]).find_map(Value::first_unknown),
        };
        let answer = match unknown {
            Some(unknown) => unknown,
            None => blaming(test(self, input, args), [input, &inputs])?.into(),
        };
        Ok(answer.derived_from(&inputs))
    }
}

/// The first unknown in what a filter must know.
fn needed_unknown(needs: UnknownPolicy, input: &Value, args: &Args) -> Option<Value> {
    let unknown_in = |value: &Value| match (needs, &value.kind) {
        (UnknownPolicy::All, _) | (_, Kind::Unknown(_)) => value.first_unknown(),
        _ => None,
    };
    unknown_in(input).or_else(|| args.values().find_map(unknown_in))
}

impl Runtime for Evaluator<'_> {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn call(&mut self, callee: &Value, args: Args) -> Result<Value> {
        self.call_value(callee, args)
    }

    fn attribute(&mut self, owner: &Value, name: &str) -> Result<Value> {
        self.get_attribute(owner, name)
    }

    fn item(&mut self, owner: &Value, key: &Value) -> Result<Value> {
        self.get_item(owner, key)
    }

    fn filter(&mut self, name: &str, value: Value, args: Args) -> Result<Value> {
        self.step()?;
        match filters::filter(name, &self.settings) {
            Some(filter) => self.apply_filter(name, filter, value, args),
            None => self
                .call_extension(format!("|{name}"), value, args)?
                .ok_or_else(|| unknown_filter(name)),
        }
    }

    /// A test of an unknown fails, and the result of the filter that asked is then marked as
    /// guessed.
    fn test(&mut self, name: &str, value: &Value, args: Args) -> Result<bool> {
        let answer = match is_tests::test(name) {
            Some(test) => self.apply_test(name, test, value, args)?,
            None => self
                .call_extension(format!("is {name}"), value.clone(), args)?
                .ok_or_else(|| unknown_test(name))?,
        };
        if let Kind::Unknown(unknown) = answer.kind {
            self.guess(self.place, unknown);
        }
        Ok(answer.is_true())
    }

    fn iterate(&mut self, value: &Value) -> Result<Vec<Value>> {
        self.items_of(value)
    }

    fn undefined(&self, reason: &str) -> Value {
        self.missing_because(reason.into())
    }

    fn warn(&mut self, problem: Box<Problem>) {
        self.add_warning(problem);
    }

    fn ask_host(&mut self, filter: &str, value: Value, mut args: Args) -> Result<Value> {
        args.positional.insert(0, value);
        self.call_function(&format!("|{filter}"), args)
    }
}
