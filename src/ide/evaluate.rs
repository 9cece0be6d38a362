//! The real value of an expression at a place in a file: a copy of the file with a probe in it is
//! rendered.

use std::sync::Arc;

use super::file_context::FileContext;
use crate::base::FileId;
use crate::jinja::{Probe, ProbeResult, Syntax, Template};
use crate::query;
use crate::salt::Minion;
use crate::syntax::jinja_lexer;
use crate::syntax::jinja_lexer::{Tag, TagKind};
use crate::workspace::{CompileRequest, Stage, Workspace};

/// When the place itself is not reached, this many earlier ones are tried.
const MOST_EARLIER: usize = 12;

/// The workspace with a probe in one file.
pub struct Probed {
    workspace: Workspace,
    probe: Arc<Probe>,
    file: FileId,
    request: CompileRequest,
}

pub struct Seen {
    /// One for each time that the render came by; at least one.
    pub turns: Vec<ProbeResult>,
    /// Nothing if the minion does not reach the place, and this is from earlier in the file.
    pub probed: Option<Probed>,
}

impl Probed {
    /// Empty if the minion's compile does not come by.
    pub fn look(&self, minion: Arc<Minion>) -> Vec<ProbeResult> {
        self.workspace.compile(minion, &self.request);
        self.probe.take()
    }

    /// A file that is no part of the minion's compile is rendered by itself.
    fn look_anyhow(&self, minion: Arc<Minion>) -> Vec<ProbeResult> {
        let compiled = self.workspace.compile(minion, &self.request);
        if !compiled.renders().any(|render| render.record.files.contains(&self.file)) {
            query::render_of(&self.workspace, &compiled, &self.file.path().to_string_lossy()).ok();
        }
        self.probe.take()
    }
}

impl FileContext<'_> {
    /// The value of `expression` just before a tag, or with `after` just after it. If it is empty,
    /// the variables.
    pub(super) fn see(&self, tag: &Tag, after: bool, expression: &str) -> Option<Seen> {
        let text = self.text();
        let index = self.tags.partition_point(|other| other.range.start < tag.range.start);
        let earlier = &self.tags[..index + usize::from(after)];
        let at = match (tag.keyword(), jinja_lexer::open_blocks(earlier).last()) {
            ("elif", Some(opener)) => opener.range.start,
            _ if after => tag.range.end,
            _ => tag.range.start,
        };
        let probe = Probe::tag(at, expression);
        // The rest of the file is kept if it can be, since that is where its macros are called.
        let as_it_is = || format!("{}{probe}{}", &text[..at], &text[at..]);
        let without_tag = || {
            format!(
                "{}{probe}{}{}",
                &text[..at],
                blank(&text[at..tag.range.end]),
                &text[tag.range.end..]
            )
        };
        let whole =
            Some(as_it_is()).filter(|text| self.parses(text)).or_else(|| Some(without_tag()));
        let exact =
            whole.into_iter().chain(std::iter::once_with(|| self.cut_short(at, &[at], expression)));
        for probed in exact.filter_map(|text| self.probed(text)) {
            let turns = probed.look_anyhow(self.compiled.minion.clone());
            if !turns.is_empty() {
                return Some(Seen { turns, probed: Some(probed) });
            }
        }
        let probed =
            self.probed(self.cut_short(at, &self.earlier_places(earlier, at), expression))?;
        let mut turns = probed.look_anyhow(self.compiled.minion.clone());
        let latest = turns.iter().filter(|turn| turn.value.is_ok()).map(|turn| turn.label).max()?;
        turns.retain(|turn| turn.label == latest);
        Some(Seen { turns, probed: None })
    }

    /// The text up to `end` with its blocks closed, with probes at `places`, and without what could
    /// only fail.
    fn cut_short(&self, end: usize, places: &[usize], expression: &str) -> String {
        let (text, mut cut, mut done, mut open) =
            (self.text(), String::new(), 0, Vec::<&Tag>::new());
        for tag in self.tags.iter().take_while(|tag| tag.range.start < end) {
            cut += &text[done..tag.range.start];
            cut.extend(
                places.contains(&tag.range.start).then(|| Probe::tag(tag.range.start, expression)),
            );
            let written = &text[tag.range.clone()];
            let is_captured =
                || open.iter().any(|block| !matches!(block.keyword(), "if" | "for" | "with"));
            let is_kept = tag.is_structural()
                || (tag.kind != TagKind::Print || is_captured()) && self.parses(written);
            cut += &if is_kept { written.into() } else { blank(written) };
            done = tag.range.end;
            tag.track(&mut open);
        }
        cut += &text[done..end];
        cut.extend(places.contains(&end).then(|| Probe::tag(end, expression)));
        cut.extend(open.iter().rev().map(|block| block.closer()));
        cut
    }

    /// Before each block around `end`, before the latest statements outside all blocks, and before
    /// the first tag.
    fn earlier_places(&self, earlier: &[Tag], end: usize) -> Vec<usize> {
        let (mut places, mut open) = (vec![], vec![]);
        for tag in earlier {
            places.extend(
                (open.is_empty() && tag.kind == TagKind::Statement).then_some(tag.range.start),
            );
            tag.track(&mut open);
        }
        places.drain(..places.len().saturating_sub(MOST_EARLIER));
        places.extend(
            open.into_iter().chain(earlier.first()).map(|tag| tag.range.start).chain([end]),
        );
        places
    }

    fn probed(&self, text: String) -> Option<Probed> {
        if !self.parses(&text) {
            return None;
        }
        let (probe, file) = (Arc::<Probe>::default(), self.source.id);
        let mut workspace = self.workspace.with_buffer(file, Some(text));
        workspace.engine.probe = Some(probe.clone());
        let request = match self.compiled.minion.is_master {
            true => self.compiled.request.clone(),
            false if self.is_pillar() => CompileRequest::until(Stage::Pillar),
            false => CompileRequest::until(Stage::Files),
        };
        Some(Probed { workspace, probe, file, request })
    }

    fn parses(&self, text: &str) -> bool {
        let exists = |function: String| self.workspace.engine.jinja_extension(&function).is_some();
        let template = Template::parse(text, FileId::default().start(), &Syntax::default());
        template.is_ok_and(|template| template.extensions().all(exists))
    }
}

/// Spaces in place of text, so that all that follows keeps its line and column.
fn blank(text: &str) -> String {
    text.chars().map(|character| if character == '\n' { '\n' } else { ' ' }).collect()
}
