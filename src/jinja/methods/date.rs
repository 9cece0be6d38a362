//! The methods and attributes of `date` and `datetime`.

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::Offset;

use super::Call;
use crate::base::Result;
use crate::jinja::python::string;
use crate::value::{Date, Unknown, Value};

/// Python's other methods of a `date`, and those that only a `datetime` has. What they give is unknown.
const OF_DATES: [&str; 10] = [
    "ctime",
    "fromisocalendar",
    "fromisoformat",
    "fromordinal",
    "fromtimestamp",
    "isocalendar",
    "replace",
    "timetuple",
    "today",
    "toordinal",
];
const OF_TIMES: [&str; 13] = [
    "astimezone",
    "combine",
    "dst",
    "now",
    "strptime",
    "time",
    "timestamp",
    "timetz",
    "tzname",
    "utcfromtimestamp",
    "utcnow",
    "utcoffset",
    "utctimetuple",
];

pub fn has_method(date: &Date, name: &str) -> bool {
    matches!(name, "isoformat" | "strftime" | "weekday" | "isoweekday")
        || OF_DATES.contains(&name)
        || date.time.is_some() && (name == "date" || OF_TIMES.contains(&name))
}

pub fn property(date: &Date, name: &str) -> Option<Value> {
    let number: i32 = match name {
        "year" => date.day.year().into(),
        "month" => date.day.month().into(),
        "day" => date.day.day().into(),
        "hour" => date.time?.hour().into(),
        "minute" => date.time?.minute().into(),
        "second" => date.time?.second().into(),
        "microsecond" => date.time?.subsec_nanosecond() / 1000,
        _ => return None,
    };
    Some(number.into())
}

pub(super) fn call(mut call: Call, date: &Date) -> Result<Value> {
    match call.name {
        "strftime" => Ok(strftime(date, string(&call.bind(["format"], [])?.0[0])?)),
        "isoformat" if date.time.is_some() => {
            let ([], [separator]) = call.bind([], ["sep"])?;
            Ok(date.iso_format(separator.as_ref().map_or(Ok("T"), string)?).into())
        }
        name if OF_DATES.contains(&name) || OF_TIMES.contains(&name) => {
            Ok(Unknown::new(&format!("`{name}` of a date")).into())
        }
        name => call.positional([], []).map(|_| match name {
            "isoformat" => date.iso_format("").into(),
            "date" => Value::object(Date { time: None, offset: None, ..*date }),
            _ => (i32::from(date.day.weekday().to_monday_zero_offset())
                + i32::from(name == "isoweekday"))
            .into(),
        }),
    }
}

fn strftime(date: &Date, format: &str) -> Value {
    let mut time = BrokenDownTime::from(date.civil());
    time.set_offset(date.offset.and_then(|minutes| Offset::from_seconds(minutes * 60).ok()));
    // Python's `%f` has six digits, and a time without a zone prints none.
    let respelt = |part: &str| match part.replace("%f", "%6f") {
        part if date.offset.is_none() => part.replace("%z", "").replace("%Z", ""),
        part => part,
    };
    let format = format.split("%%").map(respelt).collect::<Vec<_>>().join("%%");
    let text = time.to_string_with_config(&Config::new().custom(PosixCustom::new()), &format);
    text.map_or_else(|_| Unknown::new("a date in this format").into(), Value::from)
}
