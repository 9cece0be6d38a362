//! Salt's releases. Whatever differs between them is a method here.

use std::fmt;
use std::str::FromStr;

use crate::jinja;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Release {
    V3006,
    /// Follows 3006's rules.
    V3007,
    #[default]
    V3008,
}

impl Release {
    pub const ALL: [Self; 3] = [Self::V3006, Self::V3007, Self::V3008];

    pub fn number(self) -> u32 {
        match self {
            Self::V3006 => 3006,
            Self::V3007 => 3007,
            Self::V3008 => 3008,
        }
    }

    fn is_3008(self) -> bool {
        self >= Self::V3008
    }

    pub fn jinja_settings(self, allow_undefined: bool) -> jinja::Settings {
        let new = self.is_3008();
        jinja::Settings {
            allow_undefined,
            regex_gives_match: new,
            entries_filters: new,
            pads_binary: new,
            wraps_options: new,
        }
    }

    /// Whether requisites are resolved while compiling, and decide the order of the lowstate. Otherwise that is sorted
    /// by `order` alone, and a requisite that names nothing, or a cycle, fails only the states concerned as they run.
    pub fn orders_by_requisites(self) -> bool {
        self.is_3008()
    }

    /// Whether the shape of every kind of requisite is verified, not only that of the four oldest.
    pub fn verifies_states_strictly(self) -> bool {
        self.is_3008()
    }

    /// Whether included states get `__sls_included_from__`, through which an `sls:` requisite reaches them.
    pub fn records_includers(self) -> bool {
        self.is_3008()
    }

    /// Whether the matchers `T@` and `M@` exist.
    pub fn targets_resources(self) -> bool {
        self.is_3008()
    }

    /// Whether `pillar.get` and its kin take `unmask`, and hand a minion's templates copies of its pillar.
    pub fn masks_pillar(self) -> bool {
        self.is_3008()
    }

    /// Whether `salt['pillar.get']` in a pillar file sees what the `pillar` variable holds, and not nothing.
    pub fn functions_see_pillar_in_progress(self) -> bool {
        self.is_3008()
    }

    /// A state file's `pillar` and a managed file's `grains` are always copies, apart from those that functions see.
    /// Whether the `grains` of an SLS is too, and both are under `slsutil.renderer`.
    pub fn copies_inputs_for_templates(self) -> bool {
        !self.is_3008()
    }

    /// Whether a key of `filter_by` such as `a[1]` matches itself, besides what it matches as a glob.
    pub fn filter_by_matches_literally(self) -> bool {
        !self.is_3008()
    }

    /// Whether the serializers `keyvalue`, `python` and `plist` exist.
    pub fn has_older_serializers(self) -> bool {
        !self.is_3008()
    }

    /// Whether the options that `pillar_opts` puts into pillar include the minion's grains.
    pub fn has_grains_in_pillar_opts(self) -> bool {
        self.is_3008()
    }

    /// Whether `salt:///a` is `salt://a`.
    pub fn trims_slashes_in_urls(self) -> bool {
        self.is_3008()
    }

    pub fn pads_binary(self) -> bool {
        self.is_3008()
    }

    /// Whether the default options are those of `assets/options/*-3006.json`.
    pub fn has_older_defaults(self) -> bool {
        !self.is_3008()
    }

    /// Whether Salt itself can manage services on a system of this `os_family`. Where it cannot, there is no
    /// `service` state module either.
    pub fn manages_services_on(self, family: &str) -> bool {
        !self.is_3008() || !matches!(family, "FreeBSD" | "OpenBSD" | "NetBSD")
    }

    /// Whether what pillar files write into the `pillar` variable ends up in the compiled pillar.
    pub fn keeps_writes_to_pillar(self) -> bool {
        self.is_3008()
    }
}

impl FromStr for Release {
    type Err = String;

    /// Takes `3006`, and `3006.29` too.
    fn from_str(text: &str) -> Result<Self, String> {
        let major = text.split('.').next().unwrap_or_default().parse().ok();
        let found = Self::ALL.into_iter().find(|release| Some(release.number()) == major);
        found.ok_or_else(|| format!("`{text}` is not a Salt release that saltscope knows: use 3006, 3007 or 3008"))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.number().fmt(f)
    }
}
