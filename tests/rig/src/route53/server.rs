//! The fake's HTTP side: tells who calls what, applies faults and rate limits, and logs the call.

use std::{collections::HashMap, sync::Arc, time::Instant};

use axum::{
    Router,
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    batch,
    state::{Answer, Call, Cloud, Fault, Refusal},
    sts, xml, zones,
};
use crate::Manifest;

pub fn router(cloud: Arc<Mutex<Cloud>>) -> Router {
    Router::new().fallback(handle).with_state(cloud)
}

async fn handle(
    State(cloud): State<Arc<Mutex<Cloud>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let Some(mut call) = parse(&method, &uri, &body) else {
        return refuse(Refusal::invalid(format!(
            "{method} {uri} is not a known, well-formed call"
        )));
    };
    let (fault, answer) = {
        let mut cloud = cloud.lock();
        let caller = match authenticate(&cloud, &headers) {
            Ok(caller) => caller,
            Err(refusal) => return refuse(refusal),
        };
        // A role's own account is where a test looks for its use.
        let role = cloud.roles.get(call.input.text("/RoleArn"));
        let account = role.map_or(&caller, |role| &role.account).clone();
        let fault = cloud.account(&account).take_fault(call.action);
        let answer = match fault {
            Some(Fault::Throttle | Fault::ThrottleFor(_)) => Err(Refusal::throttled()),
            Some(Fault::Busy | Fault::BusyFor(_)) => Err(Refusal::new(
                400,
                "PriorRequestNotComplete",
                "The zone is busy",
            )),
            Some(Fault::Deny) => Err(Refusal::denied(call.action)),
            Some(Fault::Outage | Fault::Hang) => {
                Err(Refusal::new(503, "ServiceUnavailable", "Try later"))
            }
            Some(Fault::Spare | Fault::LoseReply | Fault::HangAfter) | None => {
                perform(&mut cloud, &caller, &call)
            }
        };
        call.error = answer.as_ref().err().map(|refusal| refusal.code);
        let answer =
            answer.map(|content| xml::write(&format!("{}Response", call.action), &content));
        cloud.account(&account).calls.push(call);
        (fault, answer)
    };
    match (fault, answer) {
        (Some(Fault::Hang | Fault::HangAfter), _) => std::future::pending().await,
        (Some(Fault::LoseReply), _) => {
            refuse(Refusal::new(500, "InternalFailure", "Something broke"))
        }
        (Some(Fault::ThrottleFor(seconds) | Fault::BusyFor(seconds)), Err(refusal)) => {
            ([("retry-after", seconds.to_string())], refuse(refusal)).into_response()
        }
        (_, Ok(document)) => ([("content-type", "text/xml")], document).into_response(),
        (_, Err(refusal)) => refuse(refusal),
    }
}

fn parse(method: &Method, uri: &Uri, body: &str) -> Option<Call> {
    let parameters = |uri: &Uri| {
        Some(json!(
            Query::<HashMap<String, String>>::try_from_uri(uri).ok()?.0
        ))
    };
    let path: Vec<&str> = uri
        .path()
        .split('/')
        .filter(|part| !part.is_empty())
        .collect();
    let input = match (method, path.is_empty()) {
        (&Method::POST, true) => parameters(&format!("/?{body}").parse().ok()?)?,
        (&Method::POST, false) => xml::read(body).ok()?,
        _ => parameters(uri)?,
    };
    let (action, resource) = match (method.as_str(), &path[..]) {
        ("POST", []) => {
            let mut known = ["AssumeRole", "GetCallerIdentity"].into_iter();
            (known.find(|action| input["Action"] == *action)?, "")
        }
        (method, ["2013-04-01", rest @ ..]) => match (method, rest) {
            ("POST", ["hostedzone"]) => ("CreateHostedZone", ""),
            ("GET", ["hostedzone"]) => ("ListHostedZones", ""),
            ("POST", ["tags", "hostedzone"]) => ("ListTagsForResources", ""),
            ("GET", ["hostedzonesbyname"]) => ("ListHostedZonesByName", ""),
            ("GET", ["hostedzone", id]) => ("GetHostedZone", *id),
            ("DELETE", ["hostedzone", id]) => ("DeleteHostedZone", *id),
            ("GET", ["hostedzone", id, "rrset"]) => ("ListResourceRecordSets", *id),
            ("POST", ["hostedzone", id, "rrset"]) => ("ChangeResourceRecordSets", *id),
            ("GET", ["change", id]) => ("GetChange", *id),
            ("GET", ["tags", "hostedzone", id]) => ("ListTagsForResource", *id),
            ("POST", ["tags", "hostedzone", id]) => ("ChangeTagsForResource", *id),
            _ => return None,
        },
        _ => return None,
    };
    Some(Call {
        action,
        resource: resource.into(),
        input,
        error: None,
    })
}

/// The caller's account.
fn authenticate(cloud: &Cloud, headers: &HeaderMap) -> Result<String, Refusal> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let key = header("authorization")
        .and_then(|text| text.split_once("Credential=")?.1.split('/').next());
    let unknown = || Refusal::new(403, "InvalidClientTokenId", "The security token is invalid");
    let (key, session) = cloud
        .sessions
        .get_key_value(key.unwrap_or_default())
        .ok_or_else(unknown)?;
    match session.expiry {
        Some(_) if header("x-amz-security-token") != Some(&sts::token(key)) => Err(unknown()),
        Some(expiry) if expiry <= Instant::now() => Err(Refusal::new(
            403,
            "ExpiredToken",
            "The security token is expired",
        )),
        _ => Ok(session.account.clone()),
    }
}

fn perform(cloud: &mut Cloud, caller: &str, call: &Call) -> Answer {
    let (id, input) = (call.resource.as_str(), &call.input);
    match call.action {
        "AssumeRole" => return sts::assume_role(cloud, caller, input),
        "GetCallerIdentity" => return Ok(json!({"GetCallerIdentityResult": {"Account": caller}})),
        _ => {}
    }
    let account = cloud.account(caller);
    if let Some(limits) = &mut account.limits {
        limits.requests.take(1)?;
    }
    match call.action {
        "CreateHostedZone" => zones::create(account, input),
        "ListHostedZonesByName" => Ok(zones::list_by_name(account, input)),
        "ListHostedZones" => Ok(zones::list(account, input)),
        "ListTagsForResources" => zones::list_tags_of_many(account, input),
        "GetHostedZone" => zones::get(account, id),
        "DeleteHostedZone" => zones::delete(account, id),
        "ListResourceRecordSets" => account.zone(id)?.sets.page(input),
        "ChangeResourceRecordSets" => batch::apply(account, id, input),
        "GetChange" => batch::status(account, id),
        "ListTagsForResource" => Ok(zones::list_tags(account.zone(id)?)),
        _ => zones::change_tags(account.zone(id)?, input),
    }
}

fn refuse(
    Refusal {
        status,
        code,
        messages,
    }: Refusal,
) -> Response {
    let request = format!("request-{:x}", fastrand::u64(..));
    let envelope = |message: String| -> (&str, Value) {
        let error = json!({"Type": "Sender", "Code": code, "Message": message});
        (
            "ErrorResponse",
            json!({"Error": error, "RequestId": request}),
        )
    };
    // A refused batch comes in either of two shapes. Which one follows from the text, so that a
    // suite meets both while a retry gets the same answer.
    let (root, content) = match code {
        "InvalidChangeBatch" if messages.concat().len() % 2 == 0 => {
            (code, json!({"Messages": messages, "RequestId": request}))
        }
        "InvalidChangeBatch" => envelope(format!("[{}]", messages.join(", "))),
        _ => envelope(messages.concat()),
    };
    let status = StatusCode::from_u16(status).unwrap_or_default();
    (
        status,
        [("x-amzn-requestid", request.clone())],
        xml::write(root, &content),
    )
        .into_response()
}
