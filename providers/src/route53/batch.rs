//! Turns conditional changes into one Route 53 change batch.

use std::collections::HashSet;

use aws_sdk_route53::error::BuildError;
use aws_sdk_route53::types::{self as sdk, ChangeAction};
use zonewarden_rules::observed::Change;

use super::set::Set;
use crate::Error;

/// The characters and the values that one batch may have.
pub const CAPACITY: [usize; 2] = [32_000, 1000];

#[derive(Clone)]
pub struct Batch {
    deletes: Vec<Set>,
    creates: Vec<Set>,
}

impl Batch {
    pub fn new(changes: &[Change]) -> Result<Self, Error> {
        let deletes = changes
            .iter()
            .filter_map(|change| change.before.as_ref().map(Set::as_read));
        let creates = changes
            .iter()
            .filter_map(|change| Some(Set::wanted(&change.key, change.after.as_ref()?)));
        Ok(Self {
            deletes: deletes.collect::<Result<_, _>>()?,
            creates: targets_first(creates.collect::<Result<_, _>>()?),
        })
    }

    pub fn weight(&self) -> [usize; 2] {
        let weights = self.deletes.iter().chain(&self.creates).map(Set::weight);
        weights.fold([0, 0], |[a, b], [x, y]| [a + x, b + y])
    }

    pub fn plain(self) -> Result<sdk::ChangeBatch, Error> {
        self.build(|set| vec![(ChangeAction::Create, set)])
    }

    /// The same for moto, which refuses any CREATE that it has ever seen. Each set is created with
    /// a TTL picked at random and then put right. The CREATE still fails if the set exists, so the
    /// UPSERT can only ever replace this batch's own data.
    pub fn never_seen(self) -> Result<sdk::ChangeBatch, Error> {
        self.build(|set| {
            let ttl = Some(fastrand::i32(1..).into());
            let mut first = set.clone();
            first.ttl = ttl;
            vec![(ChangeAction::Create, first), (ChangeAction::Upsert, set)]
        })
    }

    fn build(
        self,
        create: impl Fn(Set) -> Vec<(ChangeAction, Set)>,
    ) -> Result<sdk::ChangeBatch, Error> {
        let change = |(action, set): (ChangeAction, Set)| {
            sdk::Change::builder()
                .action(action)
                .resource_record_set(set.try_into()?)
                .build()
        };
        let deletes = self
            .deletes
            .into_iter()
            .map(|set| (ChangeAction::Delete, set));
        let steps = deletes.chain(self.creates.into_iter().flat_map(create));
        let changes: Result<Vec<_>, BuildError> = steps.map(change).collect();
        changes
            .and_then(|changes| {
                sdk::ChangeBatch::builder()
                    .set_changes(Some(changes))
                    .build()
            })
            .map_err(|error| Error::Refused(error.to_string()))
    }
}

/// An alias to a record of its own zone is refused unless that record exists by then.
fn targets_first(mut waiting: Vec<Set>) -> Vec<Set> {
    let mut ordered = Vec::with_capacity(waiting.len());
    while !waiting.is_empty() {
        let missing: HashSet<(String, String)> = waiting
            .iter()
            .map(|set| (set.name.clone(), set.kind.clone()))
            .collect();
        let is_free = |set: &mut Set| {
            let alias = set.options.alias.as_ref();
            alias.is_none_or(|alias| !missing.contains(&(alias.dns_name.clone(), set.kind.clone())))
        };
        let before = ordered.len();
        ordered.extend(waiting.extract_if(.., is_free));
        // What is left is a loop, and Route 53 has the words for that.
        if ordered.len() == before {
            ordered.append(&mut waiting);
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::super::options::Alias;
    use super::*;

    #[test]
    fn an_alias_follows_its_target_and_a_loop_comes_last() {
        let sets = [
            ("loop.", "loop."),
            ("a.", "b."),
            ("b.", "c."),
            ("c.", "elsewhere."),
        ]
        .map(|(name, target)| {
            let mut set = Set {
                name: name.into(),
                ..Set::default()
            };
            set.options.alias = Some(Alias {
                dns_name: target.into(),
                hosted_zone_id: "Z1".into(),
                evaluate_target_health: false,
            });
            set
        });
        let names: Vec<_> = targets_first(sets.into())
            .into_iter()
            .map(|set| set.name)
            .collect();
        assert_eq!(names, ["c.", "b.", "a.", "loop."]);
    }
}
