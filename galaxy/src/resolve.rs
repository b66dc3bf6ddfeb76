//! Chooses one version of each collection, so that every range holds.
//!
//! The search is depth first, in order of preference. A dead end names the choices that caused
//! it, and the search jumps back to the latest of those.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::limits;
use crate::metadata::{Dependencies, Metadata};
use crate::name::Name;
use crate::version::{Range, Version};

#[derive(Clone)]
pub(crate) struct Candidate<T> {
    pub(crate) version: Option<Version>,
    /// A pre-release, which is taken only where a range names exactly it.
    pub(crate) needs_pin: bool,
    pub(crate) origin: T,
}

pub(crate) trait VersionProvider {
    type Origin: Clone;

    /// What is tried before any server is asked.
    fn at_hand(&mut self, name: &Name) -> Vec<Candidate<Self::Origin>>;

    /// What is tried after that, best first.
    fn further(&mut self, name: &Name) -> Result<Vec<Candidate<Self::Origin>>>;

    /// `None` if the candidate turns out to be unusable.
    fn dependencies(
        &mut self,
        name: &Name,
        candidate: &Candidate<Self::Origin>,
    ) -> Result<Option<Dependencies>>;

    /// What the user can do when no candidate fits.
    fn advice(&self, name: &Name) -> String;
}

struct VersionDemand {
    name: Name,
    range: Range,
    /// The choice that depends on it, unless the user asked.
    parent: Option<usize>,
}

/// The choices to blame for a dead end. `None` is success.
type Blame = Option<HashSet<usize>>;

struct VersionSearch<'a, P: VersionProvider> {
    provider: &'a mut P,
    demands: Vec<VersionDemand>,
    chosen: Vec<(Metadata, P::Origin)>,
    pins: HashSet<(Name, Version)>,
    /// How many candidates were examined, and how many of those could be chosen.
    steps: usize,
    usable: usize,
    /// For the error: the first that each collection had, in the order met.
    conflicts: Vec<(Name, String)>,
}

pub(crate) fn resolve<P: VersionProvider>(
    provider: &mut P,
    wanted: Dependencies,
) -> Result<Vec<(Metadata, P::Origin)>> {
    let mut search = VersionSearch {
        provider,
        demands: Vec::new(),
        chosen: Vec::new(),
        pins: HashSet::new(),
        steps: 0,
        usable: 0,
        conflicts: Vec::new(),
    };
    search.demand(wanted, None);
    if search.solve()?.is_none() {
        return Ok(search.chosen);
    }
    let lines = String::from_iter(search.conflicts.iter().map(|(_, lines)| lines.as_str()));
    let advice = search
        .conflicts
        .iter()
        .map(|(name, _)| search.provider.advice(name));
    Err(Error::new(format!(
        "Failed to resolve the requested dependencies map. Could not satisfy the following requirements:{lines}"
    ))
    .with_hint(Vec::from_iter(advice).join(" ")))
}

impl<P: VersionProvider> VersionSearch<'_, P> {
    fn demand(&mut self, ranges: Dependencies, parent: Option<usize>) {
        for (name, range) in ranges {
            self.pins
                .extend(range.pin().map(|pin| (name.clone(), pin.clone())));
            self.demands.push(VersionDemand {
                name,
                range,
                parent,
            });
        }
    }

    fn choice_of(&self, name: &Name) -> Option<usize> {
        self.chosen
            .iter()
            .position(|(metadata, _)| metadata.name == *name)
    }

    fn demands_on<'s>(&'s self, name: &'s Name) -> impl Iterator<Item = &'s VersionDemand> {
        self.demands
            .iter()
            .filter(move |demand| demand.name == *name)
    }

    fn solve(&mut self) -> Result<Blame> {
        let open = self
            .demands
            .iter()
            .find(|it| self.choice_of(&it.name).is_none());
        let Some(name) = open.map(|demand| demand.name.clone()) else {
            return Ok(None);
        };
        let level = self.chosen.len();
        if level == limits::COLLECTIONS {
            return Err(Error::new(format!(
                "more than {level} collections are needed"
            )));
        }
        let mut blamed = HashSet::from_iter(self.demands_on(&name).filter_map(|it| it.parent));
        let tried = self.usable;
        for is_at_hand in [true, false] {
            let mut candidates = if is_at_hand {
                self.provider.at_hand(&name)
            } else {
                self.provider.further(&name)?
            };
            // Last, as the others' dead ends may show that something pins one.
            candidates.sort_by_key(|candidate| candidate.needs_pin);
            for candidate in candidates {
                match self.attempt(&name, candidate)? {
                    Some(causes) if causes.contains(&level) => blamed.extend(causes),
                    outcome => return Ok(outcome),
                }
            }
        }
        if self.usable == tried {
            self.note_conflict(&name);
        }
        blamed.remove(&level);
        Ok(Some(blamed))
    }

    fn attempt(&mut self, name: &Name, candidate: Candidate<P::Origin>) -> Result<Blame> {
        let (level, demanded) = (self.chosen.len(), self.demands.len());
        let version = candidate.version.as_ref();
        let is_pinned = |version: &Version| self.pins.contains(&(name.clone(), version.clone()));
        if (candidate.needs_pin && !version.is_some_and(is_pinned))
            || !self.demands_on(name).all(|it| it.range.contains(version))
        {
            return Ok(Some([level].into()));
        }
        self.steps += 1;
        if self.steps > limits::RESOLVER_STEPS {
            return Err(Error::new(format!(
                "no versions fit together after {} tries",
                limits::RESOLVER_STEPS
            ))
            .with_hint("Narrow the ranges of the collections that you ask for."));
        }
        let Some(dependencies) = self.provider.dependencies(name, &candidate)? else {
            return Ok(Some([level].into()));
        };
        self.usable += 1;
        self.demand(dependencies.clone(), Some(level));
        let metadata = Metadata {
            name: name.clone(),
            version: candidate.version,
            dependencies,
        };
        self.chosen.push((metadata, candidate.origin));

        let clash = self.demands[demanded..].iter().find_map(|demand| {
            let earlier = self.choice_of(&demand.name)?;
            (!demand
                .range
                .contains(self.chosen[earlier].0.version.as_ref()))
            .then_some(earlier)
        });
        let outcome = match clash {
            Some(earlier) => {
                self.note_conflict(&self.chosen[earlier].0.name.clone());
                Some([earlier, level].into())
            }
            None => self.solve()?,
        };
        if outcome.is_some() {
            self.chosen.truncate(level);
            self.demands.truncate(demanded);
        }
        Ok(outcome)
    }

    fn note_conflict(&mut self, name: &Name) {
        let line = |demand: &VersionDemand| {
            let parent = demand.parent.map(|parent| self.chosen[parent].0.label());
            let reason = parent.map_or_else(
                || "direct request".into(),
                |it| format!("dependency of {it}"),
            );
            format!("\n* {name}:{} ({reason})", demand.range)
        };
        if self.conflicts.iter().all(|(known, _)| known != name) {
            let lines = self.demands_on(name).map(line).collect();
            self.conflicts.push((name.clone(), lines));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// For each collection and major version: the collections that it needs, with a comparison.
    type Graph = Vec<Vec<Vec<(usize, &'static str, u64)>>>;

    fn name(index: usize) -> Name {
        format!("t.c{index}").parse().unwrap()
    }

    fn needs(graph: &Graph, index: usize, major: usize) -> Vec<(usize, Range)> {
        let range = |&(other, sign, major): &(usize, &str, u64)| {
            (other, Range::parse(&format!("{sign}{major}")).unwrap())
        };
        graph[index][major].iter().map(range).collect()
    }

    impl VersionProvider for Graph {
        type Origin = (usize, usize);

        fn at_hand(&mut self, _: &Name) -> Vec<Candidate<Self::Origin>> {
            Vec::new()
        }

        fn further(&mut self, name: &Name) -> Result<Vec<Candidate<Self::Origin>>> {
            let index: usize = name.collection[1..].parse().unwrap();
            let each = (0..self[index].len()).rev().map(|major| Candidate {
                version: Some(Version::new(major as u64, 0, 0)),
                needs_pin: false,
                origin: (index, major),
            });
            Ok(each.collect())
        }

        fn dependencies(
            &mut self,
            _: &Name,
            candidate: &Candidate<Self::Origin>,
        ) -> Result<Option<Dependencies>> {
            let needs = needs(self, candidate.origin.0, candidate.origin.1).into_iter();
            Ok(Some(
                needs.map(|(other, range)| (name(other), range)).collect(),
            ))
        }

        fn advice(&self, _: &Name) -> String {
            String::new()
        }
    }

    /// Whether these versions hold together, and include the first two collections.
    fn fits(graph: &Graph, majors: &[Option<usize>]) -> bool {
        let holds = |(other, range): (usize, Range)| {
            majors[other]
                .is_some_and(|major| range.contains(Some(&Version::new(major as u64, 0, 0))))
        };
        let mut each = majors.iter().enumerate();
        majors[..2].iter().all(Option::is_some)
            && each.all(|(index, major)| {
                major.is_none_or(|major| needs(graph, index, major).into_iter().all(holds))
            })
    }

    fn graph() -> impl Strategy<Value = Graph> {
        let need = (
            0..4_usize,
            prop::sample::select(vec!["==", ">=", "<", "!="]),
            0..3_u64,
        );
        prop::collection::vec(
            prop::collection::vec(prop::collection::vec(need, 0..3), 3),
            4,
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn finds_a_solution_exactly_when_trying_everything_does(mut graph in graph()) {
            let majors = |code: usize| [0, 2, 4, 6].map(|shift| ((code >> shift) & 3).checked_sub(1));
            let exists = (0..256).any(|code| fits(&graph, &majors(code)));
            match resolve(&mut graph, vec![(name(0), Range::any()), (name(1), Range::any())]) {
                Ok(chosen) => {
                    let mut majors = [None; 4];
                    for (_, (index, major)) in chosen {
                        majors[index] = Some(major);
                    }
                    prop_assert!(fits(&graph, &majors));
                }
                Err(error) => prop_assert!(!exists && error.cause().contains("\n* t.c"), "{error}"),
            }
        }
    }

    #[test]
    fn a_dead_end_does_not_retry_unrelated_choices() {
        let mut graph: Graph = vec![vec![Vec::new(); 10]; 12];
        graph[0][9] = vec![(11, ">=", 50)];
        let wanted = (0..11).map(|index| (name(index), Range::any())).collect();
        assert_eq!(resolve(&mut graph, wanted).unwrap()[0].1, (0, 8));
    }
}
