//! A test's hold on one account of the fake: seeds it, looks into it and disturbs it.
//!
//! Nothing done here is logged as a call or checked against the rules.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Error, Result, anyhow};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde_json::{Value, json};

use super::{
    FakeRoute53,
    state::{Account, Call, Cloud, Fault, Limits, Role, Zone},
    syntax, zones,
};
use crate::{Manifest, Site, namespace};

/// The role that leads into a new account.
pub const ROLE: &str = "zonewarden";

#[derive(Clone)]
pub struct Route53Account {
    pub id: String,
    cloud: Arc<Mutex<Cloud>>,
}

impl Route53Account {
    pub(super) fn new(cloud: Arc<Mutex<Cloud>>, id: String) -> Self {
        Self { id, cloud }
    }

    /// An identity that reaches this account from the rig's keys.
    pub fn identity(&self, site: &Site) -> Value {
        let chain = (self.id != FakeRoute53::HOME).then(|| json!([{"roleARN": self.arn(ROLE)}]));
        site.route53_identity(&self.id)
            .with_spec(json!({"assumeRoleChain": chain}))
    }

    /// All that a Zone in this account stands on: namespace, identity and class.
    pub fn platform(&self, site: &Site) -> [Value; 3] {
        [
            namespace(&site.namespace),
            self.identity(site),
            site.class(),
        ]
    }

    /// Adds a role that principals of the account `trusts` may assume, and gives its ARN.
    pub fn add_role(&self, name: &str, trusts: &str, external_id: Option<&str>) -> String {
        let role = Role {
            account: self.id.clone(),
            trusts: trusts.into(),
            external_id: external_id.map(Into::into),
        };
        self.cloud.lock().roles.insert(self.arn(name), role);
        self.arn(name)
    }

    pub fn add_health_check(&self, id: &str) {
        self.state().health_checks.insert(id.into());
    }

    /// Gives the zone's ID.
    pub fn create_zone(&self, domain: &str) -> String {
        zones::add(&mut self.state(), &format!("{domain}."), "by-hand", false)
    }

    pub fn create_private_zone(&self, domain: &str) -> String {
        zones::add(&mut self.state(), &format!("{domain}."), "by-hand", true)
    }

    /// Removes a zone, whatever it holds.
    pub fn remove_zone(&self, zone: &str) {
        self.state().zones.remove(zone);
    }

    /// The IDs of the zones of a domain.
    pub fn zones_of(&self, domain: &str) -> Vec<String> {
        let (name, state) = (format!("{domain}."), self.state());
        let zones = state.zones.iter().filter(|(_, zone)| zone.name == name);
        zones.map(|(id, _)| id.clone()).collect()
    }

    pub fn name_servers(&self, zone: &str) -> Result<Vec<String>> {
        Ok(self.zone(zone)?.name_servers.clone())
    }

    pub fn tags(&self, zone: &str) -> Result<BTreeMap<String, String>> {
        Ok(self.zone(zone)?.tags.clone())
    }

    pub fn set_tag(&self, zone: &str, key: &str, value: &str) -> Result<()> {
        self.zone(zone)?.tags.insert(key.into(), value.into());
        Ok(())
    }

    /// A zone's record sets in listing order, in the shape that the AWS command line prints.
    pub fn sets(&self, zone: &str) -> Result<Vec<Value>> {
        Ok(self.zone(zone)?.sets.all().cloned().collect())
    }

    /// The sets at a full name.
    pub fn sets_at(&self, zone: &str, name: &str) -> Result<Vec<Value>> {
        let name = syntax::name(name).map_err(Error::msg)?;
        Ok(self.zone(zone)?.sets.at(&name).cloned().collect())
    }

    /// Adds a set, or replaces the one with its name, type and identifier.
    pub fn put(&self, zone: &str, set: &Value) -> Result<()> {
        self.zone(zone)?
            .sets
            .insert(syntax::listed(set).map_err(Error::msg)?);
        Ok(())
    }

    /// Removes the set with this one's name, type and identifier.
    pub fn remove(&self, zone: &str, like: &Value) -> Result<()> {
        self.zone(zone)?
            .sets
            .remove(&syntax::listed(like).map_err(Error::msg)?);
        Ok(())
    }

    /// Every call so far. `AssumeRole` counts for the account of the role.
    pub fn calls(&self) -> Vec<Call> {
        self.state().calls.clone()
    }

    pub fn calls_of(&self, action: &str) -> Vec<Call> {
        self.state()
            .calls
            .iter()
            .filter(|call| call.action == action)
            .cloned()
            .collect()
    }

    pub fn count(&self, action: &str) -> usize {
        self.state()
            .calls
            .iter()
            .filter(|call| call.action == action)
            .count()
    }

    pub fn forget_calls(&self) {
        self.state().calls.clear();
    }

    /// Hits the next `times` calls of `action`, or of any action if that is `*`.
    pub fn inject(&self, action: &'static str, fault: Fault, times: usize) {
        self.state().faults.push((action, fault, times));
    }

    /// Has IAM deny any batch that touches a name that starts with `start`.
    pub fn forbid(&self, start: &str) {
        self.state().forbidden.push(start.into());
    }

    /// Ends all that was injected or forbidden.
    pub fn heal(&self) {
        let mut state = self.state();
        state.faults.clear();
        state.forbidden.clear();
    }

    /// Throttles at the documented rates from now on.
    pub fn enforce_rate_limits(&self) {
        self.state().limits = Some(Limits::default());
    }

    /// How long any change, past or future, stays `PENDING`. At first that is until it is asked about.
    pub fn set_sync_delay(&self, delay: Duration) {
        self.state().sync_delay = delay;
    }

    /// How long the sessions of this account's roles last from now on, in place of an hour.
    pub fn set_session_life(&self, life: Duration) {
        self.state().session_life = Some(life);
    }

    fn arn(&self, role: &str) -> String {
        format!("arn:aws:iam::{}:role/{role}", self.id)
    }

    fn state(&self) -> MappedMutexGuard<'_, Account> {
        MutexGuard::map(self.cloud.lock(), |cloud| cloud.account(&self.id))
    }

    fn zone(&self, id: &str) -> Result<MappedMutexGuard<'_, Zone>> {
        MappedMutexGuard::try_map(self.state(), |account| account.zones.get_mut(id))
            .map_err(|_| anyhow!("the account has no zone {id:?}"))
    }
}
