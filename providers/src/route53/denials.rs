//! Bounds the requests that go into changes which IAM denies.
//!
//! IAM denies one record in the same words as all of them, so only a try tells whether a name is
//! allowed. Once many have failed, the names of denied batches queue for their tries. Other names
//! never wait, and one success ends the waiting for all.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::time::Instant;
use zonewarden_rules::name::Name;

/// The queue starts once so many names were denied, each alone, with no success in between.
const STREAK: usize = 32;
/// The time between two turns.
const SPACING: Duration = Duration::from_secs(1);
/// Everything is forgotten after so long without a denial.
const MEMORY: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Denials {
    streak: HashSet<Name>,
    /// The names of denied batches, each with its turn if it has asked for one.
    suspects: HashMap<Name, Option<Instant>>,
    next_turn: Option<Instant>,
    last: Option<Instant>,
}

impl Denials {
    /// Whether a batch for these names is worth a request now.
    pub fn admits(&mut self, names: &HashSet<&Name>) -> bool {
        if self.streak.len() < STREAK || names.iter().any(|name| !self.suspects.contains_key(*name))
        {
            return true;
        }
        let (now, mut is_due) = (Instant::now(), true);
        for name in names {
            let turn = self.suspects.entry((*name).clone()).or_default();
            let turn = turn.get_or_insert_with(|| {
                let turn = self.next_turn.map_or(now, |next| next.max(now));
                self.next_turn = Some(turn + SPACING);
                turn
            });
            is_due &= *turn <= now;
        }
        is_due
    }

    pub fn denied(&mut self, names: &HashSet<&Name>) {
        let now = Instant::now();
        self.last = Some(now);
        for &name in names {
            let turn = self.suspects.entry(name.clone()).or_default();
            turn.take_if(|turn| *turn <= now);
            if names.len() == 1 {
                self.streak.insert(name.clone());
            }
        }
    }

    pub fn allowed(&mut self, names: &HashSet<&Name>) {
        self.streak.clear();
        for name in names {
            self.suspects.remove(*name);
        }
        if self.suspects.is_empty() || self.last.is_some_and(|last| last.elapsed() > MEMORY) {
            *self = Self::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Halves a batch as the controller does, with every name denied. Gives the number of requests.
    fn search(denials: &mut Denials, names: &[Name]) -> usize {
        let batch = names.iter().collect();
        let is_sent = denials.admits(&batch);
        if is_sent {
            denials.denied(&batch);
        }
        let below = match names.split_at(names.len() / 2) {
            ([], _) => 0,
            (first, second) => search(denials, first) + search(denials, second),
        };
        usize::from(is_sent) + below
    }

    #[tokio::test(start_paused = true)]
    async fn a_revoked_policy_costs_few_requests_and_starves_no_name() {
        let name = |n| Name::from_dotted(&format!("host-{n}.test"));
        let names: Vec<Name> = (0..1000).map(name).collect();
        let mut denials = Denials::default();
        assert!(search(&mut denials, &names) < 80);
        assert!(denials.admits(&[&name(1000)].into()));

        let mut tried = HashSet::new();
        for _ in 0..11 {
            tokio::time::advance(100 * SPACING).await;
            let is_sent = |name: &&Name| search(&mut denials, std::slice::from_ref(name)) == 1;
            let sent: Vec<&Name> = names.iter().filter(is_sent).collect();
            assert!(sent.len() <= 101, "{}", sent.len());
            tried.extend(sent);
        }
        assert_eq!(tried.len(), names.len());

        denials.allowed(&[&names[0]].into());
        assert!(names.iter().all(|name| denials.admits(&[name].into())));
    }
}
