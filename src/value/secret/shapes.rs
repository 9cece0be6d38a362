//! Text that is a credential under any name.

use super::key_is_secret;

/// How the tokens of well-known services start. A chat hook's address is its own credential.
const TOKEN_STARTS: [&str; 8] = [
    "ghp_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "sk_live_",
    "https://hooks.slack.com/services/",
    "https://discord.com/api/webhooks/",
];

/// Whether text is, or holds, a private key, a password hash, a token, or a URL or an assignment with a password.
#[inline]
pub fn looks_secret(text: &str) -> bool {
    text.len() >= 12 && holds_credential(text)
}

fn holds_credential(text: &str) -> bool {
    const IS_TELLING: [bool; 256] = {
        let mut table = [false; 256];
        [table[b'$' as usize], table[b'@' as usize], table[b'=' as usize], table[b'B' as usize]] = [true; 4];
        table
    };
    let has_telling_byte = || text.bytes().fold(false, |any, byte| any | IS_TELLING[usize::from(byte)]);
    is_service_token(text) || has_telling_byte() && (has_secret_shape(text) || spells_out_credential(text))
}

fn is_service_token(text: &str) -> bool {
    let mut alike = TOKEN_STARTS.iter().filter(|start| start.bytes().next() == text.bytes().next());
    alike.any(|start| text.strip_prefix(start).is_some_and(starts_with_token))
}

/// Whether text starts with something that is no mere word: it is long enough, and has a digit or padding.
pub fn starts_with_token(text: &str) -> bool {
    let token = || text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/=._-".contains(byte)).take(64);
    token().count() >= 8 && token().any(|byte| byte.is_ascii_digit() || byte == b'=')
}

/// `DB_PASSWORD=abc`, `?token=abc` or `Bearer abc`. Text of several lines is instead masked line by line when shown.
fn spells_out_credential(text: &str) -> bool {
    let is_at = |at: usize| match text.split_at(at) {
        (before, rest) if rest.starts_with('=') => assigns_credential(before, &rest[1..]),
        (_, rest) => AUTHORIZATIONS.iter().any(|scheme| rest.strip_prefix(scheme).is_some_and(starts_with_token)),
    };
    memchr::memchr2_iter(b'=', b'B', text.as_bytes()).any(is_at) && !text.trim_end().contains('\n')
}

/// What comes before the credential in an HTTP `Authorization` header.
pub const AUTHORIZATIONS: [&str; 2] = ["Bearer ", "Basic "];

fn assigns_credential(before: &str, after: &str) -> bool {
    let is_name = |character: char| character.is_ascii_alphanumeric() || "_-./".contains(character);
    let name = &before[before.trim_end_matches(is_name).len()..];
    if !key_is_secret(name) {
        return false;
    }
    let mut words = after.trim_start_matches(['\'', '"']).split([' ', '\n', '\'', '"', '&', ';', ',']);
    let value = words.next().unwrap_or_default();
    // A placeholder, a variable, a path or a pattern stands for the credential, and a switch is none.
    value.starts_with(|first: char| first.is_ascii_alphanumeric() || "!@#+".contains(first))
        && !["yes", "no", "true", "false", "none", "0", "1"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

fn has_secret_shape(text: &str) -> bool {
    memchr::memchr3_iter(b'$', b'@', b'-', text.as_bytes()).any(|at| match text.as_bytes()[at] {
        b'$' => is_password_hash(&text[at + 1..]),
        b'@' => ends_in_url_password(&text[..at]),
        _ => text[at..].strip_prefix("-----BEGIN ").is_some_and(|rest| {
            let label = rest.split('-').next().unwrap_or_default();
            label.contains("PRIVATE KEY") || label.contains("Static key")
        }),
    })
}

fn is_password_hash(after_dollar: &str) -> bool {
    const SCHEMES: [&str; 12] = ["1$", "2a$", "2b$", "2y$", "5$", "6$", "7$", "y$", "gy$", "apr1$", "argon2", "pbkdf2"];
    let is_hash_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"./$=,+-".contains(byte);
    SCHEMES.iter().any(|scheme| after_dollar.starts_with(scheme))
        && after_dollar.bytes().take_while(is_hash_byte).take(12).count() == 12
}

fn ends_in_url_password(before_at: &str) -> bool {
    let Some(slash) = before_at.rfind(['/', '@', ' ', '\n']) else { return false };
    let has_password = before_at[slash..].split_once(':').is_some_and(|(_, password)| !password.is_empty());
    has_password && before_at[..=slash].ends_with("://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_inside_a_line() {
        for text in
            ["DB_PASSWORD=abc", "host=x password='abc'", "jdbc:x?u=a&token=abc", "Bearer abcdefg1", "ghp_abcdefg1"]
        {
            assert!(looks_secret(text), "{text}");
        }
        for text in [
            "DB_PASSWORD=$OTHER",
            "--password=%s",
            "^password=.*",
            "password_file=secret.txt",
            "ask-password=no",
            "login --password= x",
            "Basic authentication",
        ] {
            assert!(!looks_secret(text), "{text}");
        }
    }

    #[test]
    fn shapes_of_credentials() {
        for text in ["postgres://app:hunter2@db/app", "$6$salt$abcdefghijkl", "-----BEGIN RSA PRIVATE KEY-----"] {
            assert!(looks_secret(text), "{text}");
        }
        for text in
            ["https://example.org:8443/a@b", "echo $1 $5 costs", "-----BEGIN CERTIFICATE-----", "ssh://git@host/x"]
        {
            assert!(!looks_secret(text), "{text}");
        }
    }
}
