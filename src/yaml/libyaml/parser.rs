//! libyaml's parser, which turns text into events.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;

/// What libyaml could not read. Offsets are bytes of the input.
#[derive(Clone, Copy, Debug)]
pub struct SyntaxError {
    pub problem: &'static str,
    pub at: usize,
    /// What it was reading, and where that starts.
    pub context: Option<(&'static str, usize)>,
}

pub struct Parser<'input> {
    /// On the heap and behind a raw pointer, because it points to itself.
    raw: *mut sys::yaml_parser_t,
    /// libyaml's marks do not count a byte order mark.
    skipped: usize,
    input: PhantomData<&'input str>,
}

pub struct Event {
    raw: sys::yaml_event_t,
    skipped: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    StreamStart,
    StreamEnd,
    DocumentStart,
    DocumentEnd,
    Alias,
    Scalar,
    SequenceStart,
    SequenceEnd,
    MappingStart,
    MappingEnd,
}

impl<'input> Parser<'input> {
    pub fn new(input: &'input str) -> Self {
        let raw = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `raw` has room for a parser, which initializing fills in; it cannot fail, since libyaml-rs aborts
        // when memory runs out. The input outlives the parser.
        unsafe {
            let _ = sys::yaml_parser_initialize(raw);
            sys::yaml_parser_set_input_string(raw, input.as_ptr(), input.len() as u64);
        }
        Self { raw, skipped: if input.starts_with('\u{feff}') { 3 } else { 0 }, input: PhantomData }
    }

    pub fn next(&mut self) -> Result<Event, SyntaxError> {
        let mut event = MaybeUninit::uninit();
        // SAFETY: the parser is initialized, and parsing fills in the whole event when it succeeds.
        unsafe {
            if sys::yaml_parser_parse(self.raw, event.as_mut_ptr()).ok {
                return Ok(Event { raw: event.assume_init(), skipped: self.skipped });
            }
        }
        Err(self.error())
    }

    #[cold]
    fn error(&self) -> SyntaxError {
        // SAFETY: the parser is initialized and idle, and its messages are null or string constants.
        let (parser, problem, context) = unsafe {
            let parser = &*self.raw;
            (parser, c_text(parser.problem.cast()), c_text(parser.context.cast()))
        };
        let offset = |mark: sys::yaml_mark_t| mark.index as usize + self.skipped;
        let by_reader = parser.error == sys::YAML_READER_ERROR;
        SyntaxError {
            problem: problem.unwrap_or("this is not YAML"),
            at: if by_reader { parser.problem_offset as usize } else { offset(parser.problem_mark) },
            context: context.map(|context| (context, offset(parser.context_mark))),
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `raw` came from a box in `new`, was initialized there, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

impl Event {
    pub fn kind(&self) -> EventKind {
        match self.raw.type_ {
            sys::YAML_SCALAR_EVENT => EventKind::Scalar,
            sys::YAML_MAPPING_START_EVENT => EventKind::MappingStart,
            sys::YAML_MAPPING_END_EVENT => EventKind::MappingEnd,
            sys::YAML_SEQUENCE_START_EVENT => EventKind::SequenceStart,
            sys::YAML_SEQUENCE_END_EVENT => EventKind::SequenceEnd,
            sys::YAML_ALIAS_EVENT => EventKind::Alias,
            sys::YAML_DOCUMENT_START_EVENT => EventKind::DocumentStart,
            sys::YAML_DOCUMENT_END_EVENT => EventKind::DocumentEnd,
            sys::YAML_STREAM_START_EVENT => EventKind::StreamStart,
            _ => EventKind::StreamEnd,
        }
    }

    pub fn span(&self) -> Range<usize> {
        self.raw.start_mark.index as usize + self.skipped..self.raw.end_mark.index as usize + self.skipped
    }

    /// The anchor that a node defines or an alias names, and the node's tag.
    #[inline]
    pub fn anchor_and_tag(&self) -> (Option<&str>, Option<&str>) {
        let data = &self.raw.data;
        // SAFETY: the kind says which member of the union is set. Its strings are null or live as long as the event.
        unsafe {
            let (anchor, tag) = match self.kind() {
                EventKind::Scalar => (data.scalar.anchor, data.scalar.tag),
                EventKind::MappingStart => (data.mapping_start.anchor, data.mapping_start.tag),
                EventKind::SequenceStart => (data.sequence_start.anchor, data.sequence_start.tag),
                EventKind::Alias => (data.alias.anchor, std::ptr::null_mut()),
                _ => return (None, None),
            };
            (c_text(anchor.cast()), c_text(tag.cast()))
        }
    }

    /// The text of a scalar, and whether its type is to be told from its look.
    pub fn scalar(&self) -> (&str, bool) {
        let (bytes, is_plain) = self.scalar_bytes();
        (str::from_utf8(bytes).unwrap_or_default(), is_plain)
    }

    /// Whether it is a `<<` without quotes.
    pub fn is_merge_key(&self) -> bool {
        self.scalar_bytes() == (b"<<", true)
    }

    fn scalar_bytes(&self) -> (&[u8], bool) {
        if self.kind() != EventKind::Scalar {
            return (b"", false);
        }
        // SAFETY: this is a scalar, so that member is set, and its `length` bytes live as long as the event.
        unsafe {
            let scalar = &self.raw.data.scalar;
            (std::slice::from_raw_parts(scalar.value, scalar.length as usize), scalar.plain_implicit)
        }
    }

    /// Whether it starts a list or mapping in brackets.
    pub fn is_flow(&self) -> bool {
        // SAFETY: the kind says which member of the union is set.
        unsafe {
            match self.kind() {
                EventKind::MappingStart => self.raw.data.mapping_start.style == sys::YAML_FLOW_MAPPING_STYLE,
                EventKind::SequenceStart => self.raw.data.sequence_start.style == sys::YAML_FLOW_SEQUENCE_STYLE,
                _ => false,
            }
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the parser made the event, and nothing else frees it.
        unsafe { sys::yaml_event_delete(&raw mut self.raw) }
    }
}

/// # Safety
/// `text` is null, or ends in a zero byte and lives for `'a`.
unsafe fn c_text<'a>(text: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller promises it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str().unwrap_or("\u{fffd}"))
}
