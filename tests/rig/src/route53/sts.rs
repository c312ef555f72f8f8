//! STS: roles, and the sessions that they grant.

use std::time::{Duration, Instant};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::state::{Answer, Cloud, Refusal, Role, Session};
use crate::{AWS_SECRET_KEY, Manifest};

const HOUR: Duration = Duration::from_secs(3600);

pub fn assume_role(cloud: &mut Cloud, caller: &str, input: &Value) -> Answer {
    let name = input.text("/RoleSessionName");
    let fits = |c: char| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c);
    if !(2..=64).contains(&name.len()) || !name.chars().all(fits) {
        return Err(Refusal::new(
            400,
            "ValidationError",
            "roleSessionName is not valid",
        ));
    }
    let is_open = |role: &&Role| {
        role.trusts == caller
            && role
                .external_id
                .as_ref()
                .is_none_or(|id| input["ExternalId"] == **id)
    };
    let role = cloud.roles.get(input.text("/RoleArn")).filter(is_open);
    let account = role
        .ok_or_else(|| Refusal::denied("sts:AssumeRole"))?
        .account
        .clone();
    let life = cloud.account(&account).session_life.unwrap_or(HOUR);
    let key = format!("ASIA{:016}", cloud.sessions.len());
    let credentials = json!({
        "AccessKeyId": key,
        "SecretAccessKey": AWS_SECRET_KEY,
        "SessionToken": token(&key),
        "Expiration": format!("{:.0}", Timestamp::now() + life),
    });
    let expiry = Some(Instant::now() + life);
    cloud.sessions.insert(key, Session { account, expiry });
    Ok(json!({"AssumeRoleResult": {"Credentials": credentials}}))
}

/// It has the secret key in it, so that one search of a log finds either.
pub fn token(key: &str) -> String {
    format!("{AWS_SECRET_KEY}-{key}")
}
