//! The HTTP side: who is calling, the rate limit, injected faults, the log and the envelope.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{self, Query},
    http::{HeaderMap, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    Call, Effect,
    api::Request,
    state::{AccountState, Refusal, State, Token, refuse},
};

pub const PREFIX: &str = "/client/v4";

/// One call more than this within the window blocks the account for a whole window.
const LIMIT: usize = 1200;
const WINDOW: Duration = Duration::from_secs(300);

pub fn router(state: Arc<Mutex<State>>) -> Router {
    let api = Router::new().fallback(serve).with_state(state);
    Router::new().nest_service(PREFIX, api)
}

async fn serve(
    extract::State(state): extract::State<Arc<Mutex<State>>>,
    Query(query): Query<HashMap<String, String>>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    body: Bytes,
) -> Response {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let bearer = text("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let secret = bearer.or(text("x-auth-key"));
    let token = secret.and_then(|secret| state.lock().tokens.get(secret).cloned());
    let email = text("x-auth-email").filter(|_| bearer.is_none());
    let is_as_issued =
        |token: &Token| token.email.as_deref() == email && email.is_some() != bearer.is_some();
    let Some(token) = token.filter(is_as_issued) else {
        return envelope(refuse(401, 1000, "Invalid API Token"));
    };
    let request = Request {
        method: method.as_str(),
        path: uri.path(),
        query,
        body: serde_json::from_slice(&body).unwrap_or_default(),
        token,
    };
    let account = &request.token.accounts[0];
    let call = Call {
        line: format!("{method} {uri}"),
        body: request.body.clone(),
        status: None,
        at: Instant::now(),
    };
    let (index, effect) = state.lock().account(account).receive(call);
    if let Some(Effect::Before(act)) = &effect {
        act();
    }
    let carry_out = || envelope(state.lock().answer(&request));
    let response = match effect {
        None | Some(Effect::Before(_)) => carry_out(),
        Some(Effect::Outage) => (status(503), "<html>Try again later</html>").into_response(),
        Some(Effect::Answer(code, body)) => (status(code), body).into_response(),
        Some(Effect::Throttle(seconds)) => {
            let refusal = envelope(refuse(429, 971, "Too many requests"));
            ([(header::RETRY_AFTER, seconds.to_string())], refusal).into_response()
        }
        Some(Effect::Hang) => std::future::pending().await,
        Some(Effect::WithholdReply) => {
            carry_out();
            std::future::pending().await
        }
        Some(Effect::LoseReply) => {
            carry_out();
            let broken = Err::<Bytes, _>(std::io::Error::other("lost"));
            return Body::from_stream(futures::stream::iter([broken])).into_response();
        }
    };
    state.lock().account(account).calls[index].status = Some(response.status().as_u16());
    response
}

impl State {
    pub fn account(&mut self, id: &str) -> &mut AccountState {
        self.accounts
            .get_mut(id)
            .expect("accounts are never removed")
    }
}

impl AccountState {
    /// Logs a call, and says where it is in the log and what befalls it.
    fn receive(&mut self, call: Call) -> (usize, Option<Effect>) {
        let now = call.at;
        let recent = self.calls.iter().rev();
        let recent = recent.take_while(|earlier| now - earlier.at < WINDOW);
        let effect = if let Some(until) = self.blocked_until.filter(|until| *until > now) {
            Some(Effect::Throttle((until - now).as_secs() + 1))
        } else {
            let effect = if recent.count() >= LIMIT {
                Some(Effect::Throttle(WINDOW.as_secs()))
            } else {
                let mut faults = self.faults.iter_mut();
                faults.find_map(|fault| fault.strike(&call.line))
            };
            if let Some(Effect::Throttle(seconds)) = effect {
                self.blocked_until = Some(now + Duration::from_secs(seconds));
            }
            effect
        };
        self.calls.push(call);
        (self.calls.len() - 1, effect)
    }
}

fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).expect("a status code")
}

fn envelope(answer: Result<Value, Refusal>) -> Response {
    match answer {
        Ok(mut body) => {
            body["success"] = json!(true);
            (body["errors"], body["messages"]) = (json!([]), json!([]));
            Json(body).into_response()
        }
        Err(refusal) => {
            let error = json!({"code": refusal.code, "message": refusal.message});
            let body = json!({"success": false, "errors": [error], "messages": [], "result": null});
            (status(refusal.status), Json(body)).into_response()
        }
    }
}
