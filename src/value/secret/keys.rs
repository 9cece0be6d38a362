//! The names under which a credential stands.

use super::looks_secret;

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
}
