//! Asks the provider what it would make of wanted records, and remembers its answers.
//!
//! It may change a record's TTL, properties and targets. Ownership and grants go by name, type and
//! set identifier, so a record that it drops or turns into another is refused.

use std::collections::{HashMap, HashSet};

use zonewarden_rules::record::{Data, Key};

use super::endpoint::{Endpoint, Sets};
use super::server::Server;
use crate::Error;

const PER_REQUEST: usize = 500;
/// An answer about an RRset that does not exist goes once so many listings pass with no use of it.
const MAX_IDLE: u32 = 16;

/// At most one answer for each RRset.
#[derive(Default)]
pub struct Adjustments(HashMap<Key, Answer>);

struct Answer {
    wanted: Data,
    /// What to send, or why nothing may be.
    adjusted: Result<Endpoint, String>,
    idle: u32,
}

impl Adjustments {
    pub async fn prepare(
        &mut self,
        server: &Server,
        wanted: &[(&Key, &Data)],
    ) -> Result<(), Error> {
        let mut unknown = Vec::new();
        for &(key, data) in wanted {
            match self.0.get_mut(key).filter(|answer| answer.wanted == *data) {
                Some(answer) => answer.idle = 0,
                None => unknown.push((key, data)),
            }
        }
        self.ask(server, &unknown).await
    }

    /// Wanted data as the provider would list it.
    pub fn normalize(&self, key: &Key, data: &Data) -> Data {
        match self.0.get(key).filter(|answer| answer.wanted == *data) {
            Some(Answer {
                adjusted: Ok(endpoint),
                ..
            }) => endpoint.data(key.kind),
            _ => plain(key, data),
        }
    }

    /// What to send for normalized data, in the provider's own spelling where that is known.
    pub async fn endpoint(
        &mut self,
        server: &Server,
        key: &Key,
        data: &Data,
    ) -> Result<Endpoint, Error> {
        let wanted = self.0.get(key).map(|answer| answer.wanted.clone());
        let Some(wanted) = wanted.filter(|wanted| self.normalize(key, wanted) == *data) else {
            return Ok(Endpoint::new(key, data));
        };
        // A refusal may have come of a passing failure.
        if self.0[key].adjusted.is_err() {
            self.ask(server, &[(key, &wanted)]).await?;
        }
        self.0[key].adjusted.clone().map_err(Error::Refused)
    }

    pub fn age(&mut self, listed: &Sets) {
        self.0.retain(|key, answer| {
            answer.idle = answer.idle.saturating_add(1);
            answer.idle <= MAX_IDLE || listed.contains_key(key)
        });
    }

    /// An answer does not say which endpoint came of which, so an unclear one is asked in halves.
    async fn ask(&mut self, server: &Server, wanted: &[(&Key, &Data)]) -> Result<(), Error> {
        let mut groups: Vec<_> = wanted.chunks(PER_REQUEST).collect();
        while let Some(group) = groups.pop() {
            match (adjust(server, group).await, group) {
                (Ok(sets), _) => group
                    .iter()
                    .for_each(|(key, data)| self.note(key, data, kept(key, &sets))),
                (Err(Error::Refused(why)), [(key, data)]) => self.note(key, data, Err(why)),
                (Err(Error::Refused(_)), _) => groups.extend(group.chunks(group.len().div_ceil(2))),
                (Err(error), _) => return Err(error),
            }
        }
        Ok(())
    }

    fn note(&mut self, key: &Key, wanted: &Data, adjusted: Result<Endpoint, String>) {
        let answer = Answer {
            wanted: wanted.clone(),
            adjusted,
            idle: 0,
        };
        self.0.insert(key.clone(), answer);
    }
}

/// Properties in order, and none in place of an empty list.
fn plain(key: &Key, data: &Data) -> Data {
    Endpoint::new(key, data).data(key.kind)
}

fn kept(key: &Key, sets: &Sets) -> Result<Endpoint, String> {
    let endpoint = sets.get(key).map(|set| set.merged());
    endpoint
        .filter(|endpoint| !endpoint.data(key.kind).values().is_empty())
        .ok_or_else(|| format!("the webhook provider drops {key} as unsupported; see its log"))
}

/// `Refused` if the group has a member at fault.
async fn adjust(server: &Server, group: &[(&Key, &Data)]) -> Result<Sets, Error> {
    let endpoint = |(key, data): &(&Key, &Data)| Endpoint::new(key, data);
    let request: Vec<Endpoint> = group.iter().map(endpoint).collect();
    let turn = server.turn().await;
    let answer = match turn.client.adjust(&request).await {
        // A provider that fails on an empty list too has nothing against these records.
        Err(Error::Refused(why)) if turn.client.adjust(&[]).await.is_err() => {
            return Err(Error::Unavailable(why));
        }
        answer => answer?,
    };
    let altered = || {
        Error::Refused(
            "the webhook provider would publish this record under another name, type or set \
            identifier; ask for that record instead"
                .into(),
        )
    };
    let asked: HashSet<&Key> = group.iter().map(|(key, _)| *key).collect();
    let mut sets = Sets::new();
    for endpoint in answer {
        let key = endpoint.key().filter(|key| asked.contains(key));
        endpoint.add_to(key.ok_or_else(altered)?, &mut sets);
    }
    // A second endpoint for one key may be another member's, renamed.
    if group.len() > 1 && !sets.values().all(|set| set.is_one_endpoint()) {
        return Err(altered());
    }
    Ok(sets)
}
