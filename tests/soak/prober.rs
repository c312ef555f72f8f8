//! Asks for wanted names all along: every other question is for one that was just changed.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::{sleep, timeout};
use zonewarden_rig::Dns;

use crate::churn::{Churn, Kind};

#[derive(Default)]
pub struct Tally {
    pub answers: u64,
    /// Names that had no answer, though they had had one and were wanted ever since.
    pub dark: BTreeSet<String>,
}

pub async fn run(dns: Dns, churn: &Churn, rng: &mut Rng, tally: &mut Tally) -> Infallible {
    loop {
        sleep(Duration::from_millis(1)).await;
        let recent = rng
            .choice(churn.recent.lock().iter().copied())
            .filter(|_| rng.bool());
        let index = recent.unwrap_or_else(|| rng.usize(..churn.hosts.lock().len()));
        let before = churn.hosts.lock()[index].clone();
        let name = churn.site.fqdn(&before.label);
        // A server that is down or still loading says nothing about the zone.
        let Ok(Ok(response)) = timeout(Duration::from_secs(1), dns.ask(&name, "A")).await else {
            continue;
        };
        tally.answers += 1;
        let host = &mut churn.hosts.lock()[index];
        let is_due = host.kind == Kind::Foreign || (before.is_lit && host.life == before.life);
        match response
            .answers
            .first()
            .map(|record| record.data.to_string())
        {
            Some(value) => {
                host.is_lit |= host.wanted.as_deref() == Some(value.trim_end_matches('.'))
            }
            None if is_due => drop(tally.dark.insert(name)),
            None => {}
        }
    }
}
