//! A test's hold on one account: seeds it, inspects it and disrupts it, all without the API.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use serde_json::Value;

use super::{
    Call, Fault, Plan, TokenKind,
    state::{AccountState, Refusal, State, Token, new_id},
    zone::Zone,
};
use crate::Manifest;

#[derive(Clone)]
pub struct Account {
    pub id: String,
    state: Arc<Mutex<State>>,
}

impl Account {
    pub(super) fn new(state: Arc<Mutex<State>>, plan: Plan) -> Self {
        let id = new_id();
        let account = AccountState {
            plan,
            calls: Vec::new(),
            faults: Vec::new(),
            blocked_until: None,
            page_limit: usize::MAX,
            forced_ttl: None,
        };
        state.lock().accounts.insert(id.clone(), account);
        Self { id, state }
    }

    /// Issues a token that may read and write.
    pub fn token(&self, kind: TokenKind) -> String {
        let secret: String = (0..40).map(|_| fastrand::alphanumeric()).collect();
        let token = Token {
            id: new_id(),
            kind,
            accounts: vec![self.id.clone()],
            status: "active",
            may_write: true,
            email: None,
        };
        self.state.lock().tokens.insert(secret.clone(), token);
        secret
    }

    /// Issues a user's global API key.
    pub fn api_key(&self, email: &str) -> String {
        let key = self.token(TokenKind::User);
        self.edit_token(&key, |token| token.email = Some(email.into()));
        key
    }

    /// Lets another account's user token reach this account too.
    pub fn welcome(&self, token: &str) {
        self.edit_token(token, |token| token.accounts.push(self.id.clone()));
    }

    /// `active`, `disabled` or `expired`.
    pub fn set_token_status(&self, token: &str, status: &'static str) {
        self.edit_token(token, |token| token.status = status);
    }

    pub fn make_read_only(&self, token: &str) {
        self.edit_token(token, |token| token.may_write = false);
    }

    fn edit_token(&self, secret: &str, edit: impl FnOnce(&mut Token)) {
        edit(self.state.lock().tokens.get_mut(secret).expect("a token"));
    }

    /// Adds an active zone, and returns its ID.
    pub fn add_zone(&self, domain: &str) -> Result<String> {
        let mut state = self.state.lock();
        let zone = state.create_zone(&self.id, domain).map_err(explain)?;
        zone.status = "active";
        Ok(zone.id.clone())
    }

    pub fn remove_zone(&self, id: &str) {
        self.state.lock().remove_zone(id);
    }

    /// The account's zones, as the API describes them.
    pub fn zones(&self) -> Vec<Value> {
        let state = self.state.lock();
        let zones = state.zones.values().filter(|zone| zone.account == self.id);
        zones.map(Zone::describe).collect()
    }

    /// Adds a record given as the API takes it, and returns its ID. Its name may be relative.
    pub fn add_record(&self, domain: &str, record: Value) -> Result<String> {
        let stored = self.in_zone(domain, |zone, account| zone.post(account, &record))?;
        Ok(stored.text("/id").to_owned())
    }

    pub fn edit_record(&self, domain: &str, id: &str, patch: Value) -> Result<()> {
        self.in_zone(domain, |zone, account| zone.patch(account, id, &patch))
            .map(drop)
    }

    pub fn remove_record(&self, domain: &str, id: &str) -> Result<()> {
        self.in_zone(domain, |zone, _| zone.delete(id)).map(drop)
    }

    /// A zone's records as the API describes them, by name and then ID.
    pub fn records(&self, domain: &str) -> Result<Vec<Value>> {
        self.in_zone(domain, |zone, _| Ok(zone.records().cloned().collect()))
    }

    /// Those of one full name and type.
    pub fn record_set(&self, domain: &str, name: &str, kind: &str) -> Result<Vec<Value>> {
        let is_member = |record: &&Value| record["name"] == name && record["type"] == kind;
        self.in_zone(domain, |zone, _| {
            Ok(zone.records().filter(is_member).cloned().collect())
        })
    }

    /// Their data, sorted, as in a zone file but with no final dots.
    pub fn values(&self, domain: &str, name: &str, kind: &str) -> Result<Vec<String>> {
        let value = |record: &Value| match record.get("priority") {
            Some(priority) => format!("{priority} {}", record.text("/content")),
            None => record.text("/content").to_owned(),
        };
        let records = self.record_set(domain, name, kind)?;
        let mut values: Vec<String> = records.iter().map(value).collect();
        values.sort();
        Ok(values)
    }

    fn in_zone<T>(
        &self,
        domain: &str,
        act: impl FnOnce(&mut Zone, &AccountState) -> Result<T, Refusal>,
    ) -> Result<T> {
        let state = &mut *self.state.lock();
        let mut zones = state.zones.values_mut();
        let zone = zones.find(|zone| zone.account == self.id && zone.name == domain);
        let zone = zone.with_context(|| format!("the account has no zone {domain}"))?;
        act(zone, &state.accounts[&self.id]).map_err(explain)
    }

    /// Every call made with the account's tokens, oldest first.
    pub fn calls(&self) -> Vec<Call> {
        self.state.lock().account(&self.id).calls.clone()
    }

    /// Those that were not a GET, whether or not they succeeded.
    pub fn writes(&self) -> Vec<Call> {
        self.calls().into_iter().filter(Call::is_write).collect()
    }

    pub fn inject(&self, fault: Fault) {
        self.state.lock().account(&self.id).faults.push(fault);
    }

    /// Removes the injected faults. A block after a 429 runs its course.
    pub fn heal(&self) {
        self.state.lock().account(&self.id).faults.clear();
    }

    /// Gives at most so many records on a page, however many are asked for.
    pub fn limit_pages(&self, records: usize) {
        self.state.lock().account(&self.id).page_limit = records;
    }

    /// Stores this TTL in place of the one that is written.
    pub fn force_ttl(&self, ttl: Option<u32>) {
        self.state.lock().account(&self.id).forced_ttl = ttl;
    }
}

fn explain(refusal: Refusal) -> anyhow::Error {
    anyhow!("{} (code {})", refusal.message, refusal.code)
}
