//! The dashboard: a thin view of `inspect` that draws masked rows and turns keys into requests.
//! It does not know how anything is computed.
//!
//! One loop waits on keys, signals and results. Compiling happens on other threads, so no key waits for it.

mod actions;
mod app;
mod cursor;
mod draw;
mod editor;
mod headless;
mod input;
mod keys;
mod picker;
mod terminal;
mod tree;
mod worker;

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::inspect::outline::Outline;
use crate::inspect::{History, Scene, Session};
use crate::source::{Problem, Result, fault};
use app::{App, Effect};
pub use headless::Headless;
use terminal::Screen;
use worker::{Job, Workers};

/// A dropped connection does not always send a signal, so the terminal is asked this often whether it is still there.
const HANG_UP_CHECK: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Settings {
    pub poll: bool,
    pub ascii: bool,
    pub no_colour: bool,
    /// Words to show under the header until the first save.
    pub welcome: Option<String>,
}

enum Event {
    /// No more are read until the loop says so, which leaves the keyboard to an editor.
    Input(Vec<crossterm::event::Event>),
    Scene(Arc<Scene>),
    History(History),
    /// The fleet so far, with how many minions of how many are done.
    Fleet(Arc<Outline>, (usize, usize)),
    Trouble(String),
    Polling,
    Suspend,
    Quit,
}

/// Fails unless there is a terminal to draw on.
pub fn require_terminal() -> Result<()> {
    if io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
    {
        return Ok(());
    }
    let help = "`saltscope pillar MINION`, `saltscope highstate MINION` and `saltscope check` print the same answers";
    Err(Problem::error("no-terminal", "the dashboard needs a terminal").with_help(help))
}

/// Runs until the user quits. However it ends, the terminal is left as it was found.
pub fn run(session: Session, settings: Settings) -> Result<()> {
    let ended = fault::guarded(|| {
        let (events, received) = mpsc::channel();
        let poll = settings.poll;
        let mut app = App::new(session.scene().clone(), settings);
        let mut screen = Screen::open(&events)?;
        screen.draw(&mut app)?;
        let workers = Workers::start(session, poll, &events)?;
        let ended = event_loop(&mut app, &mut screen, &workers, &received);
        // Freeing a large tree takes time, and the process is about to end.
        std::mem::forget(app);
        ended
    })?;
    match ended {
        Err(error) if io::stdin().is_terminal() => Err(Problem::error("system", error.to_string())),
        _ => Ok(()),
    }
}

fn event_loop(app: &mut App, screen: &mut Screen, workers: &Workers, events: &Receiver<Event>) -> io::Result<()> {
    loop {
        let first = match events.recv_timeout(HANG_UP_CHECK) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) if io::stdin().is_terminal() => continue,
            Err(_) => return Ok(()),
        };
        // All that is waiting goes into one frame. The scene that it replaces is freed after the frame, not before.
        let (_replaced, mut took_input) = (app.scene.clone(), false);
        for event in std::iter::once(first).chain(events.try_iter()) {
            match event {
                Event::Input(inputs) => {
                    inputs.iter().for_each(|input| app.handle(input));
                    took_input = true;
                }
                Event::Scene(scene) => app.show(scene),
                Event::History(history) => app.show_history(history),
                Event::Fleet(outline, progress) => app.show_fleet(outline, progress),
                Event::Trouble(message) => app.complain(message),
                Event::Polling => app.settings.poll = true,
                Event::Suspend => app.effects.push(Effect::Suspend),
                Event::Quit => return Ok(()),
            }
        }
        for effect in std::mem::take(&mut app.effects) {
            match effect {
                Effect::Ask(request) => workers.send(Job::Request(request)),
                Effect::Pause(is_paused) => workers.send(Job::Pause(is_paused)),
                Effect::Look(sheet) => workers.send(Job::Look(sheet)),
                Effect::Survey(aim) => workers.survey(aim),
                Effect::Copy(text) => screen.copy(&text)?,
                Effect::Edit(place) => screen.lend(|| editor::open(place))?.unwrap_or_else(|why| app.complain(why)),
                Effect::Suspend => screen.suspend()?,
                Effect::Repaint => screen.lend(|| ())?,
                Effect::Quit => return Ok(()),
            }
        }
        screen.draw(app)?;
        if took_input {
            screen.read_more();
        }
    }
}
