//! Salt's releases. Whatever differs between them is a method here.

use std::fmt;
use std::str::FromStr;

use crate::base::{Code, Problem};
use crate::jinja;

/// A version such as `3006.9`, or the newest of a series such as `3006`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Release {
    number: u16,
    patch: u16,
    /// Only versions that are named after a month, such as `2019.2.8`, have a third part.
    third: Option<u16>,
}

/// The patch of a release that names none, which sorts after all others.
const NEWEST: u16 = u16::MAX;
/// The first patch with some behaviour, in a series of which none has it.
const NEVER: u16 = u16::MAX;

impl Default for Release {
    fn default() -> Self {
        Self::V3008
    }
}

impl Release {
    pub const V3006: Self = Self::new(3006, NEWEST);
    pub const V3007: Self = Self::new(3007, NEWEST);
    pub const V3008: Self = Self::new(3008, NEWEST);
    /// Each series whose rules are known.
    pub const ALL: [Self; 3] = [Self::V3006, Self::V3007, Self::V3008];
    /// The versions whose answers, signatures and default options are recorded.
    pub const JUDGES: [Self; 4] =
        [Self::new(3006, 29), Self::new(3007, 17), Self::new(3008, 4), Self::new(3008, 7)];

    pub const fn new(number: u16, patch: u16) -> Self {
        Self { number, patch, third: None }
    }

    /// The version at the start of a text such as `3007.1+123.g1a2b3c` or `3008.0rc1`.
    pub(crate) fn of_version(version: &str) -> Option<Self> {
        let digits =
            version.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next()?;
        let mut parts = digits.split('.').map_while(|part| part.parse::<u16>().ok());
        let number = parts.next().filter(|number| *number >= 2014)?;
        let patch = parts.next().unwrap_or(NEWEST);
        Some(Self { number, patch, third: parts.next().filter(|_| number < 3000) })
    }

    pub fn number(self) -> u32 {
        self.number.into()
    }

    /// The version that it stands for: `3008.7` for `3008`.
    pub(crate) fn exact(self) -> Self {
        match self.patch {
            NEWEST if self.is_known() => Self::JUDGES[self.judge()],
            NEWEST => Self::new(self.number, 0),
            _ => self,
        }
    }

    /// As the grain `saltversioninfo` has it.
    pub(crate) fn version_info(self) -> [i64; 2] {
        [self.number.into(), self.exact().patch.into()]
    }

    /// The position in [`Release::JUDGES`] of the version whose signatures and default options it
    /// is taken to have.
    pub fn judge(self) -> usize {
        match (self.number, self.patch) {
            (..=3006, _) => 0,
            (3007, _) => 1,
            (3008, ..7) => 2,
            _ => 3,
        }
    }

    fn is_known(self) -> bool {
        (3006..=3008).contains(&self.number)
    }

    /// The version whose rules it follows: itself, or the nearest that is known.
    pub(crate) fn nearest_known(self) -> Self {
        match self.number {
            ..3006 => Self::new(3006, 0),
            3009.. => Self::V3008.exact(),
            _ => self.exact(),
        }
    }

    /// Says so if its own rules are not known. `whose` is "this minion" or "the master".
    pub(crate) fn caveat(self, whose: &str) -> Option<Box<Problem>> {
        (!self.is_known()).then(|| {
            let message = format!("{whose} has Salt {self}, which saltscope does not know");
            let help = format!(
                "it follows the rules of {}, so Salt's answer may differ",
                self.nearest_known()
            );
            Problem::note(Code::UnknownRelease, message).with_help(help)
        })
    }

    /// Whether it has what came with these patches of 3006, 3007 and 3008. A fix reaches each
    /// series in its own time.
    fn since(self, first_patches: [u16; 3]) -> bool {
        let known = self.nearest_known();
        let first = first_patches[usize::from(known.number - 3006)];
        first != NEVER && known.patch >= first
    }

    fn is_3007(self) -> bool {
        self.number >= 3007
    }

    fn is_3008(self) -> bool {
        self.number >= 3008
    }

    pub(crate) fn jinja_settings(self, allow_undefined: bool) -> jinja::Settings {
        jinja::Settings {
            allow_undefined,
            regex_gives_match: self.since([NEVER, 15, 0]),
            entries_filters: self.is_3007(),
            pads_binary: self.pads_binary(),
            wraps_options: self.is_3008(),
            prints_mappings_by_repr: !self.since([26, 15, 2]),
            serializes_undefined: !self.since([26, 15, 0]),
            is_stock: false,
        }
    }

    /// Whether a masterless minion runs the modules of `master_tops` itself.
    pub(crate) fn runs_master_tops_locally(self) -> bool {
        self.is_3007()
    }

    /// Whether a first line `#jinja2: {...}` sets options, and is not text.
    pub(crate) fn reads_jinja_header(self) -> bool {
        self.since([28, 15, 3])
    }

    /// Whether requisites are resolved while compiling, and decide the order of the lowstate.
    /// Otherwise that is sorted by `order` alone, and a requisite that names nothing, or a cycle,
    /// fails only the states concerned as they run.
    pub(crate) fn orders_by_requisites(self) -> bool {
        self.is_3008()
    }

    /// Whether the shape of every kind of requisite is verified, not only that of the four oldest.
    pub(crate) fn verifies_states_strictly(self) -> bool {
        self.is_3008()
    }

    /// Whether included states get `__sls_included_from__`, through which an `sls:` requisite
    /// reaches them.
    pub(crate) fn records_includers(self) -> bool {
        self.is_3007()
    }

    /// Whether an `sls:` requisite may name a file that gives no state.
    pub(crate) fn requires_empty_files(self) -> bool {
        self.since([26, 15, NEVER])
    }

    /// Whether an `_in` requisite can find a state by its `name` while there is an `exclude`.
    pub(crate) fn searches_names_past_excludes(self) -> bool {
        self.since([NEVER, NEVER, 7])
    }

    /// Whether states cannot name an environment that `env_order` leaves out.
    pub(crate) fn hides_unordered_environments(self) -> bool {
        !self.since([NEVER, NEVER, 7])
    }

    /// Whether `env_order` decides in which order the pillar of several environments is merged.
    pub(crate) fn orders_pillar_environments(self) -> bool {
        self.since([26, 15, 2])
    }

    /// Whether resources exist, and the matchers `T@` and `M@` for them.
    pub(crate) fn targets_resources(self) -> bool {
        self.is_3008()
    }

    /// Whether `pillar.get` and its kin give asterisks outside templates, and hand templates copies
    /// of the pillar.
    pub(crate) fn masks_pillar(self) -> bool {
        self.is_3008() && !self.since([NEVER, NEVER, 7])
    }

    /// Whether `pillar.get` and its kin take `unmask`, even if to no effect.
    pub(crate) fn takes_unmask(self) -> bool {
        self.is_3008()
    }

    /// Whether `pillar.item`, `pillar.items` and `pillar.ls` name their options, and pass them on
    /// to each other.
    pub(crate) fn names_pillar_options(self) -> bool {
        self.is_3007()
    }

    /// Whether `salt['pillar.get']` in a pillar file sees what the `pillar` variable holds, and not
    /// nothing.
    pub(crate) fn functions_see_pillar_in_progress(self, ext_pillar_first: bool) -> bool {
        self.is_3008() || ext_pillar_first && self.since([NEVER, 14, 0])
    }

    /// A state file's `pillar` and a managed file's `grains` are always copies, apart from those
    /// that functions see. Whether the `grains` of an SLS is too, and both are under
    /// `slsutil.renderer`.
    pub(crate) fn copies_inputs_for_templates(self) -> bool {
        !self.is_3008()
    }

    /// Whether the `pillar` of a template under `slsutil.renderer` becomes a copy when it is first
    /// looked into.
    pub(crate) fn copies_pillar_on_first_use(self) -> bool {
        self.since([NEVER, NEVER, 7])
    }

    /// Whether a key of `filter_by` such as `a[1]` matches itself, besides what it matches as a
    /// glob.
    pub(crate) fn filter_by_matches_literally(self) -> bool {
        self.since([28, 15, 7])
    }

    /// Whether `module.run` passes each default by name, even where it is given by position.
    pub(crate) fn repeats_defaults_in_calls(self) -> bool {
        !self.since([NEVER, NEVER, 7])
    }

    /// Whether the serializers `keyvalue`, `python` and `plist` exist.
    pub(crate) fn has_older_serializers(self) -> bool {
        !self.is_3008()
    }

    /// Whether the options that `pillar_opts` puts into pillar include the minion's grains.
    pub(crate) fn has_grains_in_pillar_opts(self) -> bool {
        self.is_3008()
    }

    /// Whether `salt:///a` is `salt://a`.
    pub(crate) fn trims_slashes_in_urls(self) -> bool {
        self.since([NEVER, NEVER, 2])
    }

    /// Whether it can find the file of an SLS name. `/a/b` and `.a.b` lose their first slash in
    /// older patches, as the URL is made, and all leading slashes in newer ones, as it is read. The
    /// patches in between find nothing.
    pub(crate) fn can_find_sls(self, name: &str) -> bool {
        match name.len() - name.trim_start_matches(['/', '.']).len() {
            0 => true,
            1 if !self.since([27, 14, 0]) => true,
            _ => self.trims_slashes_in_urls(),
        }
    }

    pub(crate) fn pads_binary(self) -> bool {
        self.is_3008()
    }

    /// Whether the `grains` file is read as stock YAML, and beats what `_grains` gives.
    pub(crate) fn has_newer_grains_file(self) -> bool {
        self.is_3008()
    }

    /// Whether a master's cache has a folder for each kind of data, and not one for each minion.
    pub(crate) fn caches_by_kind(self) -> bool {
        self.is_3008()
    }

    /// Whether Salt itself can manage services on a system of this `os_family`. Where it cannot,
    /// there is no `service` state module either.
    pub(crate) fn manages_services_on(self, family: &str) -> bool {
        !self.is_3008() || !matches!(family, "FreeBSD" | "OpenBSD" | "NetBSD")
    }

    /// Whether what pillar files write into the `pillar` variable ends up in the compiled pillar.
    pub(crate) fn keeps_writes_to_pillar(self) -> bool {
        self.is_3008()
    }
}

impl FromStr for Release {
    type Err = String;

    /// Takes `3006`, and `3006.29` too.
    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::of_version(text).filter(|release| (3000..3100).contains(&release.number));
        found.ok_or_else(|| {
            format!(
                "`{text}` is not a Salt release: use 3006, 3007 or 3008, or a patch such as 3006.9"
            )
        })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.number)?;
        let mut parts = [self.patch].into_iter().filter(|patch| *patch != NEWEST).chain(self.third);
        parts.try_for_each(|part| write!(f, ".{part}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_named_as_itself() {
        let named = |version| Release::of_version(version).map(|release| release.to_string());
        for version in ["3008", "3006.10", "3004.1", "2019.2.8"] {
            assert_eq!(named(version).as_deref(), Some(version));
        }
        assert_eq!(named("3007.1+123.g1a2b3c").as_deref(), Some("3007.1"));
        assert_eq!(named("3008.0rc1").as_deref(), Some("3008.0"));
        assert_eq!(
            [named(""), named("latest"), named("306"), named("99999999")],
            [None, None, None, None]
        );
    }

    #[test]
    fn a_series_is_its_newest_and_an_unknown_release_is_the_nearest() {
        let reads_header = |version| Release::of_version(version).unwrap().reads_jinja_header();
        assert!(
            ["3006", "3006.28", "3006.40", "3007.15", "3008.3", "3009.0"]
                .into_iter()
                .all(reads_header)
        );
        assert!(!["3005", "3006.27", "3007.14", "3008.2"].into_iter().any(reads_header));
    }
}
