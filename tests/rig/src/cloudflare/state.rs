//! What the fake holds: accounts, tokens and zones.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::Instant,
};

use super::{Call, Fault, zone::Zone};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plan {
    /// No tags, short comments, and 200 records in a zone or operations in a batch.
    Free,
    Pro,
    /// Also zones for subdomains, TTLs from 30, and any number of records.
    Enterprise,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    /// A user's, for the whole account.
    User,
    /// The account's own, which `/user/tokens/verify` does not know.
    Account,
    /// A user's, for the zones with these IDs. It sees no account and creates no zone.
    UserForZones(Vec<String>),
    /// The account's own, for these zones. It is refused the list of accounts.
    AccountForZones(Vec<String>),
}

#[derive(Default)]
pub struct State {
    pub accounts: HashMap<String, AccountState>,
    /// By their secret.
    pub tokens: HashMap<String, Token>,
    pub zones: BTreeMap<String, Zone>,
    /// The IDs of the zones that once were.
    pub deleted: HashSet<String>,
}

pub struct AccountState {
    pub plan: Plan,
    pub calls: Vec<Call>,
    pub faults: Vec<Fault>,
    pub blocked_until: Option<Instant>,
    pub page_limit: usize,
    pub forced_ttl: Option<u32>,
}

#[derive(Clone)]
pub struct Token {
    pub id: String,
    pub kind: TokenKind,
    /// Its calls count against the first.
    pub accounts: Vec<String>,
    pub status: &'static str,
    pub may_write: bool,
    /// The user, if it is a global API key.
    pub email: Option<String>,
}

/// An answer with `success: false`.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub code: u32,
    pub message: String,
}

impl Token {
    pub fn is_users(&self) -> bool {
        matches!(self.kind, TokenKind::User | TokenKind::UserForZones(_))
    }

    /// The zones that it is limited to, if it is.
    pub fn scope(&self) -> Option<&[String]> {
        match &self.kind {
            TokenKind::UserForZones(ids) | TokenKind::AccountForZones(ids) => Some(ids),
            TokenKind::User | TokenKind::Account => None,
        }
    }

    pub fn reaches(&self, zone: &Zone) -> bool {
        self.accounts.contains(&zone.account)
            && self.scope().is_none_or(|ids| ids.contains(&zone.id))
    }
}

pub fn refuse<T>(status: u16, code: u32, message: &str) -> Result<T, Refusal> {
    Err(Refusal {
        status,
        code,
        message: message.to_owned(),
    })
}

/// A 400 unless the rule holds.
pub fn require(holds: bool, code: u32, message: &str) -> Result<(), Refusal> {
    if holds {
        Ok(())
    } else {
        refuse(400, code, message)
    }
}

pub fn new_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}
