//! An API token: whether it works, and which account it reaches.
//!
//! A user's token and an account's are verified at different paths, and nothing in a token says
//! which it is. One that is limited to zones may not list accounts, but its zones name theirs.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use zonewarden_crds::Reason;

use super::client::Client;
use super::is_id;
use crate::{Error, IdentityError};

const USER_VERIFY: &str = "user/tokens/verify";
/// A global API key has no status, and is good if it can read its user.
const KEY_VERIFY: &str = "user";

/// What is known of a working token.
pub struct Reach {
    /// The path at which it is verified.
    pub verify: String,
    /// The account in which zones are created: the one that was given, or else its only one.
    pub home: Option<String>,
    /// An account that it was seen to reach.
    pub proven: Option<String>,
}

#[derive(Deserialize)]
struct Verification {
    status: String,
}

impl Reach {
    pub fn is_users(&self) -> bool {
        [USER_VERIFY, KEY_VERIFY].contains(&self.verify.as_str())
    }
}

/// The token in a Secret, without the line break that an editor or `echo` leaves.
/// `EMAIL:KEY` is a global API key, and gives its user too.
pub fn read(secret: &[u8]) -> Result<(Option<&str>, &str), IdentityError> {
    str::from_utf8(secret.trim_ascii())
        .ok()
        .filter(|token| !token.is_empty() && token.bytes().all(|c| c.is_ascii_graphic()))
        .map(|text| match text.rsplit_once(':') {
            Some((email, key)) if email.contains('@') && !key.is_empty() => (Some(email), key),
            _ => (None, text),
        })
        .ok_or_else(|| IdentityError {
            reason: Reason::CredentialUnavailable,
            message: "the Secret's key must hold the API token alone, with no spaces".into(),
        })
}

pub async fn discover(client: &Client, given: Option<&str>) -> Result<Reach, IdentityError> {
    let user_verify = client.email.as_ref().map_or(USER_VERIFY, |_| KEY_VERIFY);
    let is_users = is_known_at(client, user_verify).await?;
    let (reached, is_all) = match given {
        Some(_) if !is_users => Default::default(),
        _ => accounts(client).await?,
    };
    let first = reached.first().map(String::as_str);
    if is_users {
        let sole = first.filter(|_| is_all && reached.len() == 1);
        let proven = given.filter(|id| reached.contains(*id)).or(first);
        return Ok(Reach {
            verify: user_verify.into(),
            home: given.or(sole).map(Into::into),
            proven: proven.map(Into::into),
        });
    }
    let account = given.or(first).ok_or_else(unknown)?;
    let verify = format!("accounts/{account}/tokens/verify");
    check(client, &verify).await?;
    Ok(Reach {
        verify,
        home: Some(account.into()),
        proven: Some(account.into()),
    })
}

pub async fn check(client: &Client, verify: &str) -> Result<(), IdentityError> {
    let is_known = is_known_at(client, verify).await?;
    is_known.then_some(()).ok_or_else(unknown)
}

/// A token that is known but not active is an error.
async fn is_known_at(client: &Client, verify: &str) -> Result<bool, IdentityError> {
    if client.email.is_some() {
        let user = unless_refused(client.get::<IgnoredAny>(KEY_VERIFY, &[]).await)?;
        return user.map(|_| true).ok_or_else(|| IdentityError {
            reason: Reason::AccessTokenInvalid,
            message: "Cloudflare does not accept the API key; check it and its user's address"
                .into(),
        });
    }
    let Some(reply) = unless_refused(client.get::<Verification>(verify, &[]).await)? else {
        return Ok(false);
    };
    match reply.result.status.as_str() {
        "active" => Ok(true),
        status => Err(IdentityError {
            reason: Reason::AccessTokenInvalid,
            message: format!("the token is {status}; put an active one in the Secret"),
        }),
    }
}

/// Accounts that the token reaches, and whether those are all.
async fn accounts(client: &Client) -> Result<(BTreeSet<String>, bool), IdentityError> {
    for (path, pointer) in [("accounts", "/id"), ("zones", "/account/id")] {
        let reply = client.get::<Vec<Json>>(path, &[("per_page", "50")]).await;
        let Some(reply) = unless_refused(reply)? else {
            continue;
        };
        let items = reply.result.iter();
        let ids = items.filter_map(|item| item.pointer(pointer)?.as_str());
        let ids: BTreeSet<String> = ids.filter(|id| is_id(id)).map(Into::into).collect();
        if !ids.is_empty() {
            let is_all = reply.result_info.is_some_and(|info| info.total_pages <= 1);
            return Ok((ids, is_all));
        }
    }
    Ok(Default::default())
}

/// A refusal says something about the token. An outage does not.
fn unless_refused<T>(result: Result<T, Error>) -> Result<Option<T>, IdentityError> {
    match result {
        Err(Error::Unreachable(message) | Error::Unavailable(message)) => Err(IdentityError {
            reason: Reason::ProviderUnavailable,
            message,
        }),
        other => Ok(other.ok()),
    }
}

fn unknown() -> IdentityError {
    IdentityError {
        reason: Reason::AccessTokenInvalid,
        message: "Cloudflare does not accept the token; put a valid API token in the Secret, \
                  and if an account owns it, give that account in spec.accountID"
            .into(),
    }
}
