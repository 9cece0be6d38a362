//! What looks like a secret: by the key that it stands under, the function that gave it, or its own shape.

use super::{Entries, Kind, Marks, StrKey, Value};

/// Execution modules whose every answer is a secret.
const SECRET_MODULES: [&str; 4] = ["vault.", "sdb.", "nacl.", "gpg."];
/// A key that ends in one of these holds a credential, whatever comes before: `dbpassword`, `authToken`.
const ENDINGS: [&str; 19] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "privatekey",
    "privkey",
    "secretkey",
    "accesskey",
    "authkey",
    "credential",
    "bindpw",
    "dbpass",
    "adminpass",
    "rootpass",
    "storepass",
    "requirepass",
    "masterauth",
];
/// These do so only as words of their own: `db_pass`, but not `bypass`.
const WORDS: [&str; 7] = ["pass", "pw", "pwd", "psk", "rootpw", "community", "keytab"];
/// Words that make `key` a credential: `api_key`, but not `sort_key` or `public_key`.
const KEY_KINDS: [&str; 24] = [
    "api",
    "private",
    "priv",
    "secret",
    "access",
    "auth",
    "encrypt",
    "encryption",
    "signing",
    "license",
    "licence",
    "master",
    "shared",
    "preshared",
    "session",
    "app",
    "application",
    "client",
    "consumer",
    "hmac",
    "unseal",
    "tsig",
    "account",
    "integration",
];
/// Under these a `key` is a credential unless it is a path or a public one: `ssl_key`, `tls: {key: …}`.
const KEY_OWNERS: [&str; 28] = [
    "aws",
    "s3",
    "ssl",
    "tls",
    "https",
    "ssh",
    "rsa",
    "dsa",
    "ecdsa",
    "ed25519",
    "ca",
    "cert",
    "certificate",
    "server",
    "host",
    "deploy",
    "dkim",
    "rndc",
    "jwt",
    "cookie",
    "crypt",
    "crypto",
    "cipher",
    "aes",
    "luks",
    "wg",
    "wireguard",
    "vpn",
];
/// After these, even a `key` that looks random is no credential.
const PUBLIC_KEYS: [&str; 11] =
    ["public", "pub", "publishable", "gpg", "pgp", "apt", "repo", "authorized", "site", "cache", "peer"];
/// Words that may follow without changing what the value is: `password_hash`, `secret_key_base`.
const TRAILERS: [&str; 10] = ["hash", "hashed", "base", "value", "data", "b64", "base64", "plain", "content", "pem"];
/// Words that make the key a setting about credentials: `enforce_password`, `proxy_pass`.
const SETTINGS: [&str; 13] = [
    "enforce", "empty", "hash", "use", "allow", "permit", "require", "no", "proxy", "fastcgi", "uwsgi", "grpc", "scgi",
];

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

/// Whether all that a function such as `vault.read_secret` gives is secret, known or not.
pub fn answer_is_secret(function: &str) -> bool {
    SECRET_MODULES.iter().any(|module| function.starts_with(module))
}

/// Whether a key such as `db_password` or `apiKey` names a credential. `password_file` does not.
pub fn key_is_secret(key: &str) -> bool {
    if !might_name_a_credential(key) {
        return false;
    }
    // Keys this long, or with these in them, are paths or sentences, as the IDs of states often are.
    let mut buffer = [0; 64];
    let Some(lower) = buffer.get_mut(..key.len()) else { return false };
    for (lower, byte) in lower.iter_mut().zip(key.bytes()) {
        *lower = match byte {
            b'/' => return false,
            _ if byte.is_ascii_alphabetic() => byte.to_ascii_lowercase(),
            b'0'..=b'9' => byte,
            _ => b' ',
        };
    }
    let mut words = str::from_utf8(lower).unwrap_or_default().split_ascii_whitespace().rev();
    let is_trailer = |word: &str| TRAILERS.contains(&word) || word.bytes().all(|byte| byte.is_ascii_digit());
    let Some(last) = words.find(|word| !is_trailer(word)) else { return false };
    let last = last.trim_end_matches(|character: char| character.is_ascii_digit());
    let singular = last.strip_suffix('s').filter(|_| !last.ends_with("ss")).unwrap_or(last);
    let before = words.next().unwrap_or_default();
    match singular {
        "key" => KEY_KINDS.contains(&before),
        "pass" if SETTINGS.contains(&before) => false,
        _ if before != "proxy" && SETTINGS.contains(&before) => false,
        _ => WORDS.contains(&singular) || ENDINGS.iter().any(|ending| singular.ends_with(ending)),
    }
}

/// Every key of every file is asked about, so most are turned away by two letters that each telling word has.
fn might_name_a_credential(key: &str) -> bool {
    const PAIRS: [&[u8; 2]; 8] = [b"ss", b"pw", b"sk", b"ey", b"cr", b"ok", b"mm", b"au"];
    // For each letter of either case, a bit for each letter that makes a pair with it.
    const SECONDS: [u32; 32] = {
        let (mut seconds, mut index) = ([0; 32], 0);
        while index < PAIRS.len() {
            seconds[PAIRS[index][0] as usize % 32] |= 1 << (PAIRS[index][1] % 32);
            index += 1;
        }
        seconds
    };
    key.as_bytes().windows(2).any(|pair| SECONDS[pair[0] as usize % 32] >> (pair[1] % 32) & 1 == 1)
}

/// Whether text is, or holds, a private key, a password hash, a token, or a URL or an assignment with a password.
pub fn looks_secret(text: &str) -> bool {
    let has_telling_byte = || text.bytes().any(|byte| matches!(byte, b'$' | b'@' | b'=' | b'B'));
    text.len() >= 12
        && (is_service_token(text) || has_telling_byte() && (has_secret_shape(text) || spells_out_credential(text)))
}

fn is_service_token(text: &str) -> bool {
    TOKEN_STARTS.iter().any(|start| text.strip_prefix(start).is_some_and(starts_with_token))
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

/// Whether its key says that a value is a credential.
pub fn is_credential(key: &Value, value: &Value) -> bool {
    key.as_str()
        .is_some_and(|name| key_is_secret(name) || value.as_str().is_some_and(|text| is_key_material(name, text)))
}

/// Marks `value` if `key` says that it is a credential. Null and booleans are settings, not secrets.
pub fn under_key(key: &Value, value: Value) -> Value {
    match (key.as_str(), &value.kind) {
        _ if is_credential(key, &value) => conceal(&value),
        // A copy would part a mapping from its aliases, so only one that has the key is copied.
        (Some(name), Kind::Map(map))
            if may_own_key(name) && map.get_str("key").is_some_and(|key| is_credential_under(name, &key.to_text())) =>
        {
            let hide = |(key, inner): (Value, Value)| {
                if key.as_str() == Some("key") { (key, conceal(&inner)) } else { (key, inner) }
            };
            Value {
                kind: Kind::Map(super::Map::new(map.flavour(), map.pairs().into_iter().map(hide).collect())),
                ..value
            }
        }
        _ => value,
    }
}

/// Whether a plain `key` beneath this name can be a credential.
pub fn may_own_key(name: &str) -> bool {
    is_kind_of_key(name) || KEY_OWNERS.contains(&name)
}

/// Whether `text` is a credential as the plain `key` beneath such a name.
pub fn is_credential_under(owner: &str, text: &str) -> bool {
    is_kind_of_key(owner) || may_be_private(text)
}

fn is_kind_of_key(name: &str) -> bool {
    matches!(name, "encryption" | "encrypt" | "api" | "signing" | "hmac" | "tsig" | "license" | "licence")
}

/// Whether `text` is a credential under a name that may as well hold something else, such as the path of one.
pub fn is_key_material(name: &str, text: &str) -> bool {
    if matches!(name, "private" | "priv") {
        return text.len() >= 16 && !text.contains(['.', ':']) && !text.starts_with('/');
    }
    let Some(start) = ["key", "Key", "KEY"].iter().find_map(|ending| name.strip_suffix(ending)) else { return false };
    let start = start.trim_end_matches(['_', '-', '.']).to_ascii_lowercase();
    let owner = start.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let is_public = owner.is_empty() || start.contains('/') || PUBLIC_KEYS.iter().any(|word| owner.ends_with(word));
    !is_public && may_be_private(text) && (KEY_OWNERS.contains(&owner) || looks_random(text))
}

/// It is not a path, a URL, a switch or a public key.
fn may_be_private(text: &str) -> bool {
    const PUBLIC_STARTS: [&str; 7] = ["ssh-", "ecdsa-", "sk-ssh-", "sk-ecdsa-", "AAAAB3", "AAAAC3", "AAAAE2"];
    const FILE_ENDINGS: [&str; 9] = [".key", ".pem", ".crt", ".pub", ".p12", ".asc", ".gpg", "_rsa", "_ed25519"];
    let text = text.trim();
    // Base64 can start with a slash too.
    let is_path =
        text.starts_with(['/', '~']) && !text.contains(['+', '=']) || text.starts_with("./") || text.contains(":\\");
    let is_public = text.starts_with("-----BEGIN ") && !looks_secret(text)
        || PUBLIC_STARTS.iter().any(|start| text.starts_with(start));
    let is_switch = ["", "yes", "no", "on", "off", "none", "auto"].iter().any(|word| text.eq_ignore_ascii_case(word));
    !(is_path
        || is_public
        || is_switch
        || text.contains("://")
        || FILE_ENDINGS.iter().any(|ending| text.ends_with(ending)))
}

/// Long, in the alphabet of hex or base64, and with digits all through it.
fn looks_random(text: &str) -> bool {
    let digit_runs = text.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    text.len() >= 20
        && digit_runs >= 3
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-".contains(&byte))
}

/// Marks the default of a look-up if the key, or the last step of its path, names a credential.
pub fn default_for(key: &Value, default: Value) -> Value {
    let last = key.as_str().and_then(|path| path.rsplit(':').next());
    // A list or mapping must stay the same object.
    if !default.is_container() && last.is_some_and(|last| is_credential(&last.into(), &default)) {
        conceal(&default)
    } else {
        default
    }
}

/// Marks the value of `{name: DB_PASSWORD, value: abc}`, which is how lists of variables are written.
pub fn beside_name(entries: &Entries, key: &Value, value: Value) -> Value {
    let name = (key.as_str() == Some("value")).then(|| entries.get(&StrKey("name"))).flatten();
    match name {
        Some(name) => under_key(name, value),
        None => value,
    }
}

/// Under `passwords:` every value is one. Under `secrets:` or `token:`, a key such as `file` or `user` is not.
fn conceal(value: &Value) -> Value {
    const PLAIN: [&str; 12] =
        ["file", "path", "dir", "name", "user", "username", "owner", "group", "mode", "type", "host", "port"];
    let kind = match &value.kind {
        Kind::None | Kind::Bool(_) => return value.clone(),
        Kind::Str(text) if text.is_empty() => return value.clone(),
        Kind::List(list) => Kind::List(super::List::new(list.flavour(), list.read().iter().map(conceal).collect())),
        Kind::Map(map) => {
            let hide = |(key, value): (&Value, &Value)| match key.as_str() {
                // The ID of a state, such as `deploy-token`, says nothing about the arguments of its function.
                Some(name) if PLAIN.contains(&name) || name.contains('.') && value.as_list().is_some() => {
                    (key.clone(), value.clone())
                }
                _ => (key.clone(), conceal(value)),
            };
            Kind::Map(super::Map::new(map.flavour(), map.read().iter().map(hide).collect()))
        }
        _ => return value.clone().marked(Marks::SECRET),
    };
    Value { kind, ..*value }
}

/// Marks all that looks secret in data that did not come through the YAML loader, which does so as it reads.
pub fn mark_by_look(value: &Value) -> Value {
    value.transformed(&mut |value| match &value.kind {
        Kind::Str(text) if looks_secret(text) => value.marked(Marks::SECRET),
        Kind::Map(map) => {
            map.write(|entries| {
                entries.iter_mut().for_each(|(key, value)| *value = under_key(key, std::mem::take(value)))
            });
            value
        }
        _ => value,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_of_credentials() {
        for key in
            ["password", "DB_PASS", "apiKey", "api_key", "authToken", "secret_key_base", "passwords", "proxy_password"]
        {
            assert!(key_is_secret(key), "{key}");
        }
        for key in [
            "password_file",
            "ssh_key_type",
            "proxy_pass",
            "bypass",
            "public_key",
            "key",
            "enforce_password",
            "/etc/passwd",
        ] {
            assert!(!key_is_secret(key), "{key}");
        }
    }

    #[test]
    fn every_listed_word_is_a_credential() {
        assert_eq!(ENDINGS.iter().chain(&WORDS).find(|word| !key_is_secret(word)), None);
    }

    #[test]
    fn keys_that_are_credentials_only_in_their_place() {
        let under = |key: &str, value: Value| under_key(&key.into(), value).deep_marks().contains(Marks::SECRET);
        assert!(under("encryption", Value::map([("key", "abc")])) && !under("sort", Value::map([("key", "abc")])));
        assert!(
            under("private", "bm90IGEgcmVhbCBrZXk=".into()) && !under("private", "db1.internal.example.org".into())
        );
    }

    #[test]
    fn a_key_is_a_credential_unless_it_is_a_path_or_public() {
        let random = "4eC39HqLyjWDarjtT1zdp7dc";
        for (name, text) in
            [("ssl_key", "abc"), ("tlsKey", "/9j+AQ=="), ("SSH_HOST_KEY", "abc"), ("stripe_key", random)]
        {
            assert!(is_key_material(name, text), "{name}");
        }
        for (name, text) in [
            ("ssl_key", "/etc/ssl/private/site"),
            ("ssl_key", "site.key"),
            ("tls_key", "salt://certs/site"),
            ("ssh_key", "ssh-ed25519 AAAAC3 ada"),
            ("ca_key", "-----BEGIN PUBLIC KEY-----"),
            ("sort_key", "name"),
            ("gpg_key", random),
            ("ssh_pubkey", random),
        ] {
            assert!(!is_key_material(name, text), "{name}: {text}");
        }
    }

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
