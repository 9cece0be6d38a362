//! `saltscope [MINION]`: the dashboard.

use super::args::Arguments;
use super::{Outcome, Status};
use crate::inspect::Session;
use crate::site::Choices;
use crate::tui::{self, Settings};

pub fn open(arguments: &Arguments, choices: Choices, minion: Option<&str>, welcome: Option<String>) -> Outcome {
    tui::require_terminal()?;
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    // Many ssh sessions set no locale at all, though their terminal can show anything.
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
    let lacks_unicode = locale.is_some_and(|locale| !locale.to_lowercase().replace('-', "").contains("utf8"));
    let (ascii, no_colour) = (arguments.screen.ascii || lacks_unicode, variable("NO_COLOR").is_some());
    let session = Session::open(choices, arguments.options.mask(), minion)?;
    tui::run(session, Settings { poll: arguments.screen.poll, ascii, no_colour, welcome })?;
    Ok(Status::Clean)
}
