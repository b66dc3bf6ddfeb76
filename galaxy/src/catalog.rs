//! The versions that can be had: given by the user, installed, or on a server.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use pep440_rs::VersionSpecifiers;

use crate::api::{Api, Release};
use crate::artifact::Artifact;
use crate::error::Result;
use crate::install::{InstallEvent, InstallOptions, Replace, Report};
use crate::installed::Installed;
use crate::metadata::Dependencies;
use crate::name::Name;
use crate::resolve::{Candidate, VersionProvider};
use crate::version::{self, Version};

const VERSIONS_SHOWN: usize = 8;

#[derive(Clone)]
pub(crate) enum Origin<'a> {
    Installed(&'a Installed),
    Given(&'a Artifact),
    Server(&'a Api<'a>, Version),
}

type Candidates<'a> = Vec<Candidate<Origin<'a>>>;

pub(crate) struct Catalog<'a> {
    options: &'a InstallOptions,
    report: Report<'a>,
    installed: &'a [Installed],
    servers: &'a [Api<'a>],
    pub(crate) requested: HashSet<Name>,
    pub(crate) given: HashMap<Name, &'a Artifact>,
    /// The collections that may come from one server only.
    pub(crate) sources: HashMap<Name, &'a Api<'a>>,
    published: HashMap<Name, Candidates<'a>>,
    releases: HashMap<(Name, Version), Rc<Release>>,
    /// The collections of which a version needs another Ansible.
    incompatible: HashSet<Name>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn new(
        options: &'a InstallOptions,
        report: Report<'a>,
        installed: &'a [Installed],
        servers: &'a [Api<'a>],
    ) -> Self {
        Self {
            options,
            report,
            installed,
            servers,
            requested: HashSet::new(),
            given: HashMap::new(),
            sources: HashMap::new(),
            published: HashMap::new(),
            releases: HashMap::new(),
            incompatible: HashSet::new(),
        }
    }

    pub(crate) fn release(
        &mut self,
        api: &Api<'_>,
        name: &Name,
        version: &Version,
    ) -> Result<Rc<Release>> {
        Ok(Rc::clone(
            match self.releases.entry((name.clone(), version.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(api.release(name, version)?.into()),
            },
        ))
    }

    /// The installed copies that may stay.
    pub(crate) fn keepable(&self, name: &Name) -> Candidates<'a> {
        let is_replaced = match self.options.replace {
            Replace::Nothing => false,
            Replace::Requested => self.requested.contains(name),
            Replace::Everything => true,
        };
        let copies = self
            .installed
            .iter()
            .filter(|it| it.name() == name && !it.is_damaged && !is_replaced);
        Vec::from_iter(copies.map(|installed| Candidate {
            version: installed.metadata.version.clone(),
            needs_pin: false,
            origin: Origin::Installed(installed),
        }))
    }

    fn servers_for(&self, name: &Name) -> &'a [Api<'a>] {
        match self.sources.get(name) {
            _ if self.options.offline => &[],
            Some(api) => std::slice::from_ref(*api),
            None => self.servers,
        }
    }

    /// The versions of all servers together. Where several have one, the first server's counts.
    fn ask_servers(&mut self, name: &Name) -> Result<Candidates<'a>> {
        let (mut found, mut seen, mut failures) = (Candidates::new(), HashSet::new(), Vec::new());
        for api in self.servers_for(name) {
            (self.report)(InstallEvent::Detail(format!(
                "Looking for {name} on {}",
                api.server
            )));
            let versions = api.versions(name).unwrap_or_else(|error| {
                failures.push(error.concerning(format!("Galaxy server '{}'", api.server.name)));
                Vec::new()
            });
            for listed in versions {
                if seen.insert(listed.version.clone())
                    && self.suits(name, listed.requires_ansible.as_deref())
                {
                    found.push(Candidate {
                        version: Some(listed.version.clone()),
                        needs_pin: !listed.version.pre.is_empty() && !self.options.pre_releases,
                        origin: Origin::Server(api, listed.version),
                    });
                }
            }
        }
        let fatal = (seen.is_empty() && !failures.is_empty()).then(|| failures.remove(0));
        for failure in failures {
            (self.report)(InstallEvent::Warning(format!("Skipping {failure}")));
        }
        if seen.iter().all(|version| !version.pre.is_empty()) {
            found.iter_mut().for_each(|it| it.needs_pin = false);
        }
        fatal.map_or(Ok(found), Err)
    }

    /// A `requires_ansible` that cannot be read excludes nothing.
    fn suits(&mut self, name: &Name, requires_ansible: Option<&str>) -> bool {
        let ours = self
            .options
            .ansible_version
            .as_deref()
            .and_then(|it| it.parse().ok());
        let required = requires_ansible.and_then(|it| it.parse::<VersionSpecifiers>().ok());
        let suits = ours
            .zip(required)
            .is_none_or(|(ours, required)| required.contains(&ours));
        if !suits {
            self.incompatible.insert(name.clone());
        }
        suits
    }
}

impl<'a> VersionProvider for Catalog<'a> {
    type Origin = Origin<'a>;

    fn at_hand(&mut self, name: &Name) -> Candidates<'a> {
        match self.given.get(name) {
            Some(artifact) => vec![Candidate {
                version: artifact.metadata().version.clone(),
                needs_pin: false,
                origin: Origin::Given(artifact),
            }],
            None if self.options.upgrade => Vec::new(),
            None => self.keepable(name),
        }
    }

    fn further(&mut self, name: &Name) -> Result<Candidates<'a>> {
        if self.given.contains_key(name) {
            return Ok(Vec::new());
        }
        if !self.published.contains_key(name) {
            let found = self.ask_servers(name)?;
            self.published.insert(name.clone(), found);
        }
        let mut candidates = if self.options.upgrade {
            self.keepable(name)
        } else {
            Vec::new()
        };
        candidates.extend_from_slice(&self.published[name]);
        // The sort is stable, so an installed copy beats the same version on a server.
        candidates.sort_by_key(|it| Reverse(it.version.clone()));
        Ok(candidates)
    }

    fn dependencies(
        &mut self,
        name: &Name,
        candidate: &Candidate<Origin<'a>>,
    ) -> Result<Option<Dependencies>> {
        let dependencies = match &candidate.origin {
            Origin::Installed(installed) => installed.metadata.dependencies.clone(),
            Origin::Given(artifact) => {
                if !self.suits(name, artifact.requires_ansible().as_deref()) {
                    return Ok(None);
                }
                artifact.metadata().dependencies.clone()
            }
            Origin::Server(api, version) => {
                let release = self.release(api, name, version)?;
                if !self.suits(name, release.requires_ansible.as_deref()) {
                    return Ok(None);
                }
                release.dependencies.clone()
            }
        };
        Ok(Some(if self.options.dependencies {
            dependencies
        } else {
            Vec::new()
        }))
    }

    fn advice(&self, name: &Name) -> String {
        if let Some(artifact) = self.given.get(name) {
            let given = artifact.metadata().label();
            return match self.incompatible.contains(name) {
                true => format!(
                    "You gave {given}, whose requires_ansible excludes this Ansible version. To install it anyway, set collections_on_ansible_version_mismatch = ignore."
                ),
                false => format!("You gave {given}."),
            };
        }
        if self.options.offline {
            return format!("With --offline, give an archive of {name} too, or use --no-deps.");
        }
        let mut published = self.published.get(name).cloned().unwrap_or_default();
        published.sort_by_key(|it| Reverse(it.version.clone()));
        let newest = published
            .iter()
            .take(VERSIONS_SHOWN)
            .map(|it| version::shown(it.version.as_ref()));
        let servers = Vec::from_iter(
            self.servers_for(name)
                .iter()
                .map(|api| api.server.to_string()),
        );
        let mut advice = if !published.is_empty() {
            format!(
                "The newest versions of {name} are {}.",
                Vec::from_iter(newest).join(", ")
            )
        } else if self.published.contains_key(name) {
            format!(
                "No version of {name} was found on {}.",
                servers.join(" or ")
            )
        } else {
            format!("Relax a range of {name}.")
        };
        if published.iter().any(|it| it.needs_pin) {
            advice.push_str(" A pre-release needs --pre, or its exact version.");
        }
        if let Some(ours) = self
            .options
            .ansible_version
            .as_ref()
            .filter(|_| self.incompatible.contains(name))
        {
            advice.push_str(&format!(
                " Versions whose requires_ansible excludes {ours} count only with collections_on_ansible_version_mismatch = ignore."
            ));
        }
        advice
    }
}
