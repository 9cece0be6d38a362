//! Python's arithmetic, `in` and slices, and Jinja's `~`.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::python::collections::{set_of, set_value};
use super::python::concat::{escaped, is_markup, joined};
use super::python::{
    collections, described, given, integer, numbers, percent_format, size, string, wrong_type,
};
use crate::base::{Problem, Result, budget, limits};
use crate::formats::yaml::yamlex;
use crate::value::{Kind, List, Marks, Sequence, Unknown, Value, exception, unknown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Rem,
    Pow,
}

impl Arithmetic {
    fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::FloorDiv => "//",
            Self::Rem => "%",
            Self::Pow => "**",
        }
    }
}

pub fn arithmetic(operator: Arithmetic, left: &Value, right: &Value) -> Result<Value> {
    use Arithmetic::{Add, Mul, Rem, Sub};
    if operator == Rem && left.as_str().is_some() {
        return left.first_unknown().map_or_else(
            || percent_format::format(left, right),
            |unknown| Ok(unknown.derived_from(right)),
        );
    }
    if let (Rem, Kind::Bytes(template)) = (operator, &left.kind) {
        let formatted = right
            .first_unknown()
            .map_or_else(|| percent_format::format_bytes(template, right), Ok)?;
        return Ok(formatted.derived_from(left).marked(right.deep_marks() & Marks::CONTAGIOUS));
    }
    let is_set = |side: &Value| side.as_sequence().map(List::flavour) == Some(Sequence::Set);
    let is_view = |side: &Value| {
        matches!(side.as_sequence().map(List::flavour), Some(Sequence::Keys | Sequence::Items))
    };
    let result = match (operator, &left.defined()?.kind, &right.defined()?.kind) {
        (Add, Kind::Str(_), Kind::Str(_) | Kind::Unknown(_))
        | (Add, Kind::Unknown(_), Kind::Str(_)) => {
            if is_markup(left) || is_markup(right) {
                return Ok(joined([&escaped(left)?, &escaped(right)?])?.marked(Marks::MARKUP));
            }
            return joined([left, right]);
        }
        // The items that are known are still worth having, though the list is now a guess.
        (Add, Kind::List(list), Kind::Unknown(_)) | (Add, Kind::Unknown(_), Kind::List(list)) => {
            Value::sequence(list.flavour(), list.read().iter()).marked(Marks::GUESSED)
        }
        (_, Kind::Unknown(_), _) => left.clone(),
        (_, _, Kind::Unknown(_)) => right.clone(),
        (Add, Kind::Bytes(a), Kind::Bytes(b)) => {
            limits::check_text(a.len() + b.len())?;
            [&**a, b].concat().as_slice().into()
        }
        (Add, Kind::List(a), Kind::List(b))
            if a.flavour() == b.flavour() && a.is_list_or_tuple() =>
        {
            limits::check_items(a.len() + b.len())?;
            Value::sequence(a.flavour(), a.read().iter().chain(b.read().iter()))
        }
        (Sub, ..) if is_set(left) && is_set(right) || is_view(left) || is_view(right) => {
            let members = |side| {
                set_of(collections::members(side).ok_or_else(|| mismatch(operator, left, right))?)
            };
            set_value(&members(left)? - &members(right)?)
        }
        (Sub, ..)
            if left.as_date().zip(right.as_date()).is_some_and(|(a, b)| a.compare(b).is_some()) =>
        {
            Unknown::new("the time between two dates").into()
        }
        (Mul, Kind::Str(_) | Kind::Bytes(_) | Kind::List(_), _) => repeated(left, right)?,
        (Mul, _, Kind::Str(_) | Kind::Bytes(_) | Kind::List(_)) => repeated(right, left)?,
        _ if left.as_float().is_some() && right.as_float().is_some() => {
            calculate(operator, left, right)?
        }
        _ => return Err(mismatch(operator, left, right)),
    };
    let shared = (left.all_own_marks() | right.all_own_marks()) & Marks::CONTAGIOUS;
    Ok(result.derived_from(left).derived_from(right).marked(shared))
}

fn mismatch(operator: Arithmetic, left: &Value, right: &Value) -> Box<Problem> {
    let problem = exception(format!(
        "`{}` does not work on {} and {}",
        operator.symbol(),
        described(left),
        described(right)
    ));
    match (operator, &left.kind, &right.kind) {
        (Arithmetic::Add, Kind::List(_), Kind::List(_)) => {
            problem.with_help("`| list` makes a list of either side")
        }
        (Arithmetic::Add, Kind::Str(_), _) | (Arithmetic::Add, _, Kind::Str(_)) => {
            problem.with_help("`~` joins any two values as text")
        }
        _ => problem,
    }
}

fn repeated(sequence: &Value, times: &Value) -> Result<Value> {
    let times = size(times)?;
    Ok(match &sequence.kind {
        Kind::Str(text) => {
            limits::check_text(text.len().saturating_mul(times))?;
            Value::from(text.repeat(times))
                .marked(sequence.marks & (Marks::MARKUP | Marks::UNKNOWN))
        }
        Kind::Bytes(bytes) => {
            limits::check_text(bytes.len().saturating_mul(times))?;
            bytes.repeat(times).as_slice().into()
        }
        Kind::List(list) if list.is_list_or_tuple() => {
            let count = list.len().saturating_mul(times);
            limits::check_items(count)?;
            Value::sequence(list.flavour(), list.read().iter().cycle().take(count))
        }
        _ => return Err(exception(format!("a {} cannot be repeated", sequence.type_name()))),
    })
}

fn calculate(operator: Arithmetic, left: &Value, right: &Value) -> Result<Value> {
    use Arithmetic::{Add, Div, FloorDiv, Mul, Pow, Rem, Sub};
    if matches!(operator, Div | FloorDiv | Rem) && !right.is_true() {
        return Err(exception("this divides by zero"));
    }
    let small = left.as_int().zip(right.as_int()).and_then(|(a, b)| match operator {
        Add => a.checked_add(b),
        Sub => a.checked_sub(b),
        Mul => a.checked_mul(b),
        FloorDiv if b > 0 => a.checked_div_euclid(b),
        Rem if b > 0 => a.checked_rem_euclid(b),
        _ => None,
    });
    if let Some(result) = small {
        return Ok(result.into());
    }
    let words =
        |number: &Value| number.as_big_int().map_or(0, |number| number.bits() as usize / 32);
    budget::spend(words(left) * words(right));
    let result = match (operator, left.as_big_int().zip(right.as_big_int())) {
        (Add, Some((a, b))) => a + b,
        (Sub, Some((a, b))) => a - b,
        (Mul, Some((a, b))) => a * b,
        (FloorDiv, Some((a, b))) => numbers::floor_division(&a, &b).0,
        (Div, Some((a, b))) if a.bits().max(b.bits()) > u64::from(f64::MANTISSA_DIGITS) => {
            return numbers::ratio(&a, &b).map(Value::from);
        }
        (Rem, Some((a, b))) => numbers::floor_division(&a, &b).1,
        // For 0, 1 and -1, all that matters of an exponent is whether it is zero, odd or even.
        (Pow, Some((a, b))) if !b.is_negative() && a.bits() <= 1 => {
            a.pow(if b.is_zero() { 0 } else { 2 - u32::from(b.bit(0)) })
        }
        (Pow, Some((a, b))) if !b.is_negative() => {
            let fits =
                |exponent: &u32| u64::from(*exponent) * (a.bits() - 1) <= limits::INTEGER_BITS;
            a.pow(b.to_u32().filter(fits).ok_or_else(numbers::too_many_bits)?)
        }
        _ => {
            return calculate_floats(operator, numbers::real(left)?, numbers::real(right)?)
                .map(Value::from);
        }
    };
    budget::spend((result.bits() as usize / 64).pow(2));
    if result.bits() > limits::INTEGER_BITS {
        Err(numbers::too_many_bits())
    } else {
        Ok(result.into())
    }
}

fn calculate_floats(operator: Arithmetic, a: f64, b: f64) -> Result<f64> {
    let overshoots = || a % b != 0.0 && (a % b < 0.0) != (b < 0.0);
    Ok(match operator {
        Arithmetic::Add => a + b,
        Arithmetic::Sub => a - b,
        Arithmetic::Mul => a * b,
        Arithmetic::Div => a / b,
        Arithmetic::FloorDiv => {
            (((a - a % b) / b).round() - f64::from(u8::from(overshoots()))).copysign(a / b)
        }
        Arithmetic::Rem => (a % b + if overshoots() { b } else { 0.0 }).copysign(b),
        Arithmetic::Pow => match a.powf(b) {
            power if !power.is_finite() && a.is_finite() && b.is_finite() => {
                return Err(exception("this power is too large, or is not a real number"));
            }
            power => power,
        },
    })
}

pub fn negate(value: &Value) -> Result<Value> {
    let negative: Value = match (&value.kind, value.as_int().and_then(i64::checked_neg)) {
        (_, Some(number)) => number.into(),
        (Kind::Float(number), _) => (-number).into(),
        (Kind::Unknown(_), _) => value.clone(),
        _ => value
            .as_big_int()
            .map(|number: BigInt| -number)
            .ok_or_else(|| wrong_type("a number", value))?
            .into(),
    };
    Ok(negative.derived_from(value))
}

/// `left ~ right`.
pub fn concat(left: &Value, right: &Value) -> Result<Value> {
    joined([&*yamlex::printed(left)?, &*yamlex::printed(right)?])
}

/// `item in container`: true, false or unknown.
pub fn contains(container: &Value, item: &Value) -> Result<Value> {
    budget::spend(container.text_bytes());
    let mut doubt = container.all_own_marks() | item.marks;
    let answer = match (&container.strictly_defined()?.kind, item.first_unknown()) {
        (Kind::Unknown(_), _) => container.clone(),
        (Kind::Undefined(_), _) => false.into(),
        (Kind::List(list), _) if list.is_empty() => false.into(),
        (Kind::Str(_) | Kind::Bytes(_) | Kind::List(_) | Kind::Map(_), Some(unknown)) => unknown,
        (Kind::Str(text), _) => {
            let part = string(item)?;
            // Only what stands outside the tokens counts.
            let is_known = !container.is_unknown()
                || unknown::known_parts(text).any(|known| known.contains(part));
            container
                .first_unknown()
                .filter(|_| !is_known)
                .unwrap_or_else(|| text.contains(part).into())
        }
        (Kind::Bytes(bytes), _) => match &item.kind {
            Kind::Bytes(part) => memchr::memmem::find(bytes, part).is_some().into(),
            _ => u8::try_from(integer(item)?)
                .map(|byte| bytes.contains(&byte))
                .map_err(|_| wrong_type("a byte", item))?
                .into(),
        },
        (Kind::Map(map), _) => {
            let found = map.get(item.hashable()?);
            doubt |=
                found.as_ref().and_then(|_| map.key(item)).map_or(Marks::empty(), |key| key.marks);
            found.is_some().into()
        }
        (Kind::List(list), _) => {
            let is_hashed = matches!(list.flavour(), Sequence::Set | Sequence::Keys);
            let item = if is_hashed { item.hashable()? } else { item.strictly_defined()? };
            let items = list.read_untracked();
            let position = items
                .iter()
                .position(|member| member == item || member.strictly_defined().is_err());
            if list.flavour() == Sequence::Generator {
                collections::advance(list, position.map_or(usize::MAX, |at| at + 1))?;
            }
            match position {
                Some(at) => {
                    Value::from(true).marked(items[at].strictly_defined()?.marks & Marks::SOFT)
                }
                None => items.iter().find_map(Value::first_unknown).unwrap_or_else(|| false.into()),
            }
        }
        _ => return Err(exception(format!("`in` cannot look into {}", container.type_phrase()))),
    };
    Ok(answer.marked(doubt & Marks::SOFT))
}

/// `owner[start:stop:step]`.
pub fn slice(owner: &Value, bounds: [Option<Value>; 3]) -> Result<Value> {
    let inputs = || std::iter::once(owner).chain(bounds.iter().flatten());
    let result = match (
        &owner.defined()?.kind,
        inputs().find(|input| input.is_unknown()).and_then(Value::first_unknown),
    ) {
        (_, Some(unknown)) => unknown,
        (Kind::Str(text), _) => {
            let characters: Vec<char> = text.chars().collect();
            Value::from(pick(&characters, &bounds)?.collect::<String>())
                .marked(owner.marks & Marks::MARKUP)
        }
        (Kind::Bytes(bytes), _) => {
            pick(bytes, &bounds)?.copied().collect::<Vec<_>>().as_slice().into()
        }
        (Kind::List(list), _) if list.is_indexed() => {
            let flavour = match list.bounds() {
                Some([start, _, step]) => {
                    let [from, to, by] = indices(list.len(), &bounds)?.map(i128::from);
                    Sequence::range([
                        start + from * step,
                        start + to * step,
                        by.saturating_mul(step),
                    ])
                }
                None => list.flavour(),
            };
            Value::sequence(flavour, pick(&list.read(), &bounds)?)
                .marked(owner.all_own_marks() & Marks::CONTAGIOUS)
        }
        _ => {
            return Err(exception(format!(
                "a value of type {} cannot be sliced",
                owner.type_name()
            )));
        }
    };
    Ok(inputs().fold(result, Value::derived_from))
}

fn pick<'a, T>(
    items: &'a [T],
    bounds: &[Option<Value>; 3],
) -> Result<impl Iterator<Item = &'a T> + use<'a, T>> {
    let [start, stop, step] = indices(items.len(), bounds)?;
    let indices = std::iter::successors(Some(start), move |index| index.checked_add(step));
    Ok(indices
        .take_while(move |index| stop.cmp(index) == step.cmp(&0))
        .filter_map(|index| items.get(index as usize)))
}

/// Python's `slice.indices`.
fn indices(length: usize, bounds: &[Option<Value>; 3]) -> Result<[i64; 3]> {
    let [start, stop, step] = bounds.each_ref().map(|bound| match given(bound) {
        Some(Value { kind: Kind::BigInt(huge), .. }) => {
            Ok(Some(if huge.is_negative() { -i64::MAX } else { i64::MAX }))
        }
        bound => bound.map(integer).transpose(),
    });
    let (step, length) = (step?.unwrap_or(1), length as i64);
    if step == 0 {
        return Err(exception("the step of a slice cannot be zero"));
    }
    let (first, last) = if step > 0 { (0, length) } else { (length - 1, -1) };
    let resolve = |index: i64| {
        (if index < 0 { index + length } else { index }).clamp(first.min(last), first.max(last))
    };
    Ok([start?.map_or(first, resolve), stop?.map_or(last, resolve), step])
}
