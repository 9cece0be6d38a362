//! Output of `salt` that was saved to a file, with all that a terminal, a script or a paste adds to it.

use std::io;
use std::path::Path;

use super::reader::{unreadable, without_bom};
use crate::source::{FileId, Result, Store, limits};

/// How the lines start that `salt` prints beside its answers, and those that people put around them.
const REMARKS: [&str; 9] =
    ["ERROR: ", "[ERROR ", "[WARNING ", "No minions matched", "jid: ", "Executing run on ", "#", "// ", "```"];

/// Whether text starts with a line that is no part of an answer.
pub fn is_remark(text: &str) -> bool {
    REMARKS.iter().any(|start| text.starts_with(start))
}

/// The text without colours. `unit` names the limit of `most` bytes, as in "MiB of grains".
pub fn read_output(store: &dyn Store, path: &Path, most: usize, unit: &str) -> Result<String> {
    let too_large = || limits::exceeded(most >> 20, unit).at(FileId::of(path).start());
    if store.stamp(path).is_some_and(|stamp| stamp.size > most as u64) {
        return Err(too_large());
    }
    let bytes = store.read_up_to(path, most).map_err(|error| unreadable(path, &error))?;
    if bytes.len() > most {
        return Err(too_large());
    }
    let mut text = String::from_utf8(bytes).map_err(|_| unreadable(path, &io::Error::other("it is not UTF-8 text")))?;
    text.drain(..text.len() - without_bom(&text).len());
    if memchr::memchr(0x1b, text.as_bytes()).is_some() {
        text = anstream::adapter::strip_str(&text).to_string();
    }
    Ok(text)
}
