//! `hashutil.*`, and the `random.*` functions that leave nothing to chance.

use super::{Needs, Table, text_or};
use crate::salt::Scope;
use crate::source::Result;
use crate::value::digest::{self, base64, bytes_of, from_base64, hex, hmac_sha256};
use crate::value::{Args, Value, exception};

pub const HASHUTIL: Table = &[
    ("digest", by_checksum, Needs::All),
    ("md5_digest", |_, args| hashed("md5", &input(args)?), Needs::All),
    ("sha256_digest", |_, args| hashed("sha256", &input(args)?), Needs::All),
    ("sha512_digest", |_, args| hashed("sha512", &input(args)?), Needs::All),
    ("base64_b64encode", |_, args| Ok(base64(bytes_of(&input(args)?)?).into()), Needs::All),
    ("base64_encodestring", encode_lines, Needs::All),
    ("base64_b64decode", decode, Needs::All),
    ("base64_decodestring", decode, Needs::All),
    ("hmac_compute", hmac_compute, Needs::All),
    ("hmac_signature", hmac_signature, Needs::All),
];

pub const RANDOM: Table = &[("hash", hash, Needs::All), ("str_encode", str_encode, Needs::All)];

/// The bytes that make one line of MIME's base 64.
const BYTES_PER_LINE: usize = 57;
/// Python has these too, and we do not.
const OTHER_HASHES: [&str; 6] = ["blake2b", "blake2s", "sha3_224", "sha3_256", "sha3_384", "sha3_512"];

fn input(args: Args) -> Result<Value> {
    args.bind("hashutil", ["instr"], []).map(|([input], [])| input)
}

fn hashed(algorithm: &str, value: &Value) -> Result<Value> {
    let hash = digest::digest(algorithm, bytes_of(value)?);
    Ok(hex(&hash.ok_or_else(|| exception(format!("there is no hash called `{algorithm}`")))?).into())
}

fn by_checksum(_: &mut Scope, args: Args) -> Result<Value> {
    let ([input], [checksum]) = args.bind("hashutil.digest", ["instr"], ["checksum"])?;
    match text_or(&checksum, "checksum", "md5")? {
        algorithm @ ("md5" | "sha256" | "sha512") => hashed(algorithm, &input),
        other => Err(exception(format!("`hashutil.digest` knows md5, sha256 and sha512, but not `{other}`"))),
    }
}

fn encode_lines(_: &mut Scope, args: Args) -> Result<Value> {
    Ok(bytes_of(&input(args)?)?.chunks(BYTES_PER_LINE).map(|line| base64(line) + "\n").collect::<String>().into())
}

fn decode(_: &mut Scope, args: Args) -> Result<Value> {
    from_base64(&input(args)?)
}

fn hmac_compute(_: &mut Scope, args: Args) -> Result<Value> {
    let ([message, key], []) = args.bind("hashutil.hmac_compute", ["string", "shared_secret"], [])?;
    Ok(hex(&hmac_sha256(&message, &key)?).into())
}

fn hmac_signature(_: &mut Scope, args: Args) -> Result<Value> {
    let ([message, key, challenge], []) =
        args.bind("hashutil.hmac_signature", ["string", "shared_secret", "challenge_hmac"], [])?;
    Ok((base64(&hmac_sha256(&message, &key)?).as_bytes() == bytes_of(&challenge)?).into())
}

fn hash(scope: &mut Scope, args: Args) -> Result<Value> {
    let ([value], [algorithm]) = args.clone().bind("random.hash", ["value"], ["algorithm"])?;
    match text_or(&algorithm, "algorithm", "sha512")? {
        algorithm if OTHER_HASHES.contains(&algorithm) => Ok(scope.unknown("random.hash", &args, scope.site())),
        algorithm => hashed(algorithm, &value),
    }
}

fn str_encode(_: &mut Scope, args: Args) -> Result<Value> {
    let ([value], [encoder]) = args.bind("random.str_encode", ["value"], ["encoder"])?;
    match text_or(&encoder, "encoder", "base64")? {
        "base64" => Ok(base64(bytes_of(&value)?).into()),
        other => Err(exception(format!("`random.str_encode` fails with any encoder but base64, such as `{other}`"))),
    }
}
