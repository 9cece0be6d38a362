//! Did-you-mean: the known word nearest to a misspelt one.

use super::budget;

/// The candidate that `word` is most likely a slip for, if any is near enough. The first of equals wins.
pub fn nearest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let allowed = match word.chars().count() {
        0..=2 => 0,
        3..=6 => 1,
        7..=14 => 2,
        15..=200 => 3,
        _ => return None,
    };
    let distance = |other: &str| match other {
        _ if other == word || other.len().abs_diff(word.len()) > allowed => None,
        _ if other.eq_ignore_ascii_case(word) => Some(0),
        _ => {
            budget::spend(word.len() * other.len() * budget::CHARACTER);
            Some(strsim::osa_distance(word, other)).filter(|edits| *edits <= allowed)
        }
    };
    let near = candidates.into_iter().filter_map(|candidate| Some((distance(candidate.as_ref())?, candidate)));
    // A word that was cut short is likelier than one with a wrong letter: `content` is `contents`, not `context`.
    near.min_by_key(|(edits, candidate)| (*edits, !candidate.as_ref().starts_with(word)))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn finds_slips_but_not_other_words() {
        assert_eq!(nearest("reqiure", ["watch", "require", "require_in"]), Some("require"));
        assert_eq!(nearest("prot", ["host", "port"]), Some("port"));
        assert_eq!(nearest("user", ["group", "mode"]), None);
    }
}
