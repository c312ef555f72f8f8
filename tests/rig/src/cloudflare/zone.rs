//! One zone's records: what may stand beside what, the quota, and the atomic batch.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Plan, record,
    state::{AccountState, Refusal, new_id, refuse, require},
};
use crate::Manifest;

#[derive(Clone)]
pub struct Zone {
    pub id: String,
    pub account: String,
    pub name: String,
    pub status: &'static str,
    created: Timestamp,
    /// By name, then ID.
    records: BTreeMap<(String, String), Value>,
}

impl Zone {
    pub fn new(account: &str, name: &str) -> Self {
        Self {
            id: new_id(),
            account: account.to_owned(),
            name: name.to_owned(),
            status: "pending",
            created: Timestamp::now(),
            records: BTreeMap::new(),
        }
    }

    pub fn describe(&self) -> Value {
        let server = |name| format!("{name}-{}.ns.cloudflare.test", &self.id[..4]);
        json!({
            "id": self.id,
            "name": self.name,
            "status": self.status,
            "type": "full",
            "paused": false,
            "created_on": self.created.to_string(),
            "name_servers": [server("ada"), server("bob")],
            "original_name_servers": null,
            "account": {"id": self.account, "name": "Example"},
        })
    }

    pub fn records(&self) -> impl Iterator<Item = &Value> {
        self.records.values()
    }

    pub fn post(&mut self, account: &AccountState, body: &Value) -> Result<Value, Refusal> {
        let quota = match account.plan {
            Plan::Free => 200,
            Plan::Pro => 3500,
            Plan::Enterprise => usize::MAX,
        };
        require(self.records.len() < quota, 81045, "Record quota exceeded.")?;
        self.store(account, &new_id(), body)
    }

    pub fn patch(
        &mut self,
        account: &AccountState,
        id: &str,
        body: &Value,
    ) -> Result<Value, Refusal> {
        let merged = self.records[&self.key(id)?].with(body.clone());
        self.put(account, id, &merged)
    }

    pub fn put(
        &mut self,
        account: &AccountState,
        id: &str,
        body: &Value,
    ) -> Result<Value, Refusal> {
        let old = self.key(id)?;
        let is_same_type = self.records[&old]["type"] == body["type"];
        require(is_same_type, 9000, "A record's type cannot be changed.")?;
        let record = self.store(account, id, body)?;
        if record["name"] != old.0 {
            self.records.remove(&old);
        }
        Ok(record)
    }

    /// Goes by the ID alone, whatever the record holds.
    pub fn delete(&mut self, id: &str) -> Result<Value, Refusal> {
        Ok(self.records.remove(&self.key(id)?).unwrap_or_default())
    }

    /// All or nothing, in this order, and only the first error is told.
    pub fn batch(&mut self, account: &AccountState, body: &Value) -> Result<Value, Refusal> {
        let verbs = ["deletes", "patches", "puts", "posts"];
        let operations = |verb: &str| body[verb].as_array().into_iter().flatten();
        let count = verbs.into_iter().flat_map(operations).count();
        let limit = if account.plan == Plan::Free {
            200
        } else {
            3500
        };
        require(count > 0, 1004, "The batch is empty.")?;
        require(count <= limit, 1004, "The batch is too large.")?;
        let mut draft = self.clone();
        let mut result = json!({});
        for verb in verbs {
            let done = operations(verb).map(|operation| match (verb, operation.text("/id")) {
                ("deletes", id) => draft.delete(id),
                ("patches", id) => draft.patch(account, id, operation),
                ("puts", id) => draft.put(account, id, operation),
                _ => draft.post(account, operation),
            });
            let done: Vec<Value> = done.collect::<Result<_, _>>()?;
            result[verb] = json!((!done.is_empty()).then_some(done));
        }
        *self = draft;
        Ok(result)
    }

    fn key(&self, id: &str) -> Result<(String, String), Refusal> {
        let key = self.records.keys().find(|(_, other)| other == id).cloned();
        key.map_or_else(|| refuse(404, 81044, "Record does not exist."), Ok)
    }

    fn store(&mut self, account: &AccountState, id: &str, body: &Value) -> Result<Value, Refusal> {
        let mut record = record::admit(&self.name, account.plan, body)?;
        record["id"] = json!(id);
        if let Some(ttl) = account.forced_ttl {
            record["ttl"] = json!(ttl);
        }
        let name = record.text("/name").to_owned();
        let from_here = self.records.range((name.clone(), String::new())..);
        for ((_, other_id), other) in from_here.take_while(|((at, _), _)| *at == name) {
            if other_id != id {
                check_beside(&record, other, name == self.name)?;
            }
        }
        self.records.insert((name, id.to_owned()), record.clone());
        Ok(record)
    }
}

fn check_beside(new: &Value, old: &Value, is_apex: bool) -> Result<(), Refusal> {
    let fields = ["type", "content", "priority"];
    let is_identical = fields.iter().all(|field| new[field] == old[field]);
    require(!is_identical, 81058, "An identical record already exists.")?;
    match [new.text("/type"), old.text("/type")] {
        ["CNAME", "A" | "AAAA" | "CNAME"] | ["A" | "AAAA", "CNAME"] => {
            refuse(400, 81053, "An A, AAAA or CNAME record has that name.")
        }
        ["NS", "NS"] => Ok(()),
        ["NS", _] | [_, "NS"] if !is_apex => refuse(400, 81056, "NS records stand alone."),
        _ => Ok(()),
    }
}
