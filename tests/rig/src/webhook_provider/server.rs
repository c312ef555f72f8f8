//! The protocol's four calls, and the faults that can take their place.

use std::{io::Write, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    extract,
    http::{
        HeaderMap, Method, StatusCode, Uri,
        header::{ACCEPT, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER},
    },
    response::{IntoResponse, Redirect, Response},
};
use flate2::{Compression, write::GzEncoder};
use parking_lot::Mutex;
use serde_json::Value;

use super::{Call, Fault, State};

const MEDIA_TYPE: &str = "application/external.dns.webhook+json;version=1";

pub fn router(state: Arc<Mutex<State>>) -> Router {
    Router::new().fallback(serve).with_state(state)
}

async fn serve(
    extract::State(state): extract::State<Arc<Mutex<State>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let call = match (method.as_str(), uri.path()) {
        ("GET", "/") => Call::Negotiate,
        ("GET", "/records") => Call::List,
        ("POST", "/adjustendpoints") => Call::Adjust,
        ("POST", "/records") => Call::Change,
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let has = |name| headers.get_all(name).iter().eq([MEDIA_TYPE].iter());
    if method == Method::POST && !has(CONTENT_TYPE) {
        return StatusCode::UNSUPPORTED_MEDIA_TYPE.into_response();
    } else if call != Call::Change && !has(ACCEPT) {
        return StatusCode::NOT_ACCEPTABLE.into_response();
    }
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let fault = {
        let mut state = state.lock();
        state.calls.push((call, body.clone()));
        state.faults.get(&call).cloned()
    };
    match fault {
        Some(fault) => fail(fault).await,
        None => carry_out(&mut state.lock(), call, &body),
    }
}

fn carry_out(state: &mut State, call: Call, body: &Value) -> Response {
    let json = |reply: Value| answer(200, reply.to_string());
    let reply = match call {
        Call::Negotiate => Ok(json(state.filter.clone())),
        Call::List => Ok(json(state.list())),
        Call::Adjust => state.adjust(body).map(json),
        Call::Change => state.change(body).map(|()| answer(204, "")),
    };
    reply.unwrap_or_else(|error| {
        eprintln!("the webhook provider fails a call: {error}");
        answer(500, error.to_string())
    })
}

async fn fail(fault: Fault) -> Response {
    match fault {
        Fault::Hang => std::future::pending().await,
        Fault::Throttle(seconds) => {
            ([(RETRY_AFTER, seconds.to_string())], answer(429, "")).into_response()
        }
        Fault::Answer(status, body) => answer(status, body),
        Fault::Gzip(body) => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            let packed = encoder.write_all(body.as_bytes()).and(encoder.finish());
            let reply = answer(200, packed.expect("memory takes any write"));
            ([(CONTENT_ENCODING, "gzip")], reply).into_response()
        }
        Fault::OtherService(body) => ([(CONTENT_TYPE, "application/json")], body).into_response(),
        Fault::Redirect => Redirect::temporary("/records").into_response(),
    }
}

fn answer(status: u16, body: impl IntoResponse) -> Response {
    let status = StatusCode::from_u16(status).expect("a status code");
    (status, [(CONTENT_TYPE, MEDIA_TYPE)], body).into_response()
}
