//! The endpoints, and what each kind of token may do at them.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    Plan, TokenKind,
    state::{Refusal, State, Token, refuse, require},
    zone::Zone,
};
use crate::Manifest;

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: HashMap<String, String>,
    pub body: Value,
    pub token: Token,
}

/// The default, the least and the most for `per_page`.
const ZONES_PER_PAGE: [usize; 3] = [20, 5, 50];
const RECORDS_PER_PAGE: [usize; 3] = [100, 1, 5_000_000];

const ZONE_FILTERS: [(&str, &str); 2] = [("name", "/name"), ("account.id", "/account/id")];
const RECORD_FILTERS: [(&str, &str); 3] = [
    ("name", "/name"),
    ("name.exact", "/name"),
    ("type", "/type"),
];

impl State {
    /// The `result` and `result_info` of a success.
    pub fn answer(&mut self, request: &Request) -> Result<Value, Refusal> {
        let token = &request.token;
        let path: Vec<&str> = request.path.split('/').skip(1).collect();
        let verified = json!({"result": {"id": token.id, "status": token.status}});
        match (request.method, &path[..]) {
            ("GET", ["user"]) if token.email.is_some() => {
                Ok(json!({"result": {"id": token.id, "email": token.email}}))
            }
            ("GET", ["user", "tokens", "verify"]) if token.is_users() && token.email.is_none() => {
                Ok(verified)
            }
            ("GET", ["accounts", id, "tokens", "verify"])
                if !token.is_users() && token.accounts[0] == *id =>
            {
                Ok(verified)
            }
            (_, [.., "tokens", "verify"]) => refuse(401, 1000, "Invalid API Token"),
            _ if token.status != "active" => denied(),
            (method, _) if method != "GET" && !token.may_write => denied(),
            ("POST" | "PUT" | "PATCH", _) if !request.body.is_object() => {
                refuse(400, 1001, "Request body is invalid.")
            }
            ("GET", ["accounts"]) => {
                let ids = match token.kind {
                    TokenKind::AccountForZones(_) => return denied(),
                    TokenKind::UserForZones(_) => &[][..],
                    TokenKind::User | TokenKind::Account => &token.accounts,
                };
                let accounts = ids.iter().map(|id| json!({"id": id, "name": "Example"}));
                let accounts: Vec<Value> = accounts.collect();
                request.page(&accounts, &[], ZONES_PER_PAGE, usize::MAX)
            }
            ("GET", ["zones"]) => {
                let zones = self.zones.values().filter(|zone| token.reaches(zone));
                let zones: Vec<Value> = zones.map(Zone::describe).collect();
                request.page(&zones, &ZONE_FILTERS, ZONES_PER_PAGE, usize::MAX)
            }
            ("POST", ["zones"]) => {
                let account = request.body.text("/account/id");
                require(!account.is_empty(), 1067, "An account is required.")?;
                if token.scope().is_some() || !token.accounts.iter().any(|id| id == account) {
                    return denied();
                }
                let zone = self.create_zone(account, request.body.text("/name"))?;
                Ok(json!({"result": zone.describe()}))
            }
            (_, ["zones", id, rest @ ..]) => self.answer_in_zone(request, id, rest),
            _ => no_route(),
        }
    }

    fn answer_in_zone(
        &mut self,
        request: &Request,
        id: &str,
        path: &[&str],
    ) -> Result<Value, Refusal> {
        let Some(zone) = self.zones.get_mut(id) else {
            return if self.deleted.contains(id) {
                refuse(400, 1001, "Invalid zone identifier")
            } else if id.len() == 32 && id.bytes().all(|c| c.is_ascii_hexdigit()) {
                refuse(403, 9109, "Invalid zone identifier")
            } else {
                refuse(
                    404,
                    7003,
                    "Could not route, perhaps your object identifier is invalid?",
                )
            };
        };
        if !request.token.reaches(zone) {
            return denied();
        }
        let (account, body) = (&self.accounts[&zone.account], &request.body);
        let result = match (request.method, path) {
            ("GET", []) => zone.describe(),
            // Cloudflare is not known to spare a zone that has records.
            ("DELETE", []) => json!({"id": self.remove_zone(id)}),
            ("GET", ["dns_records"]) => {
                let (records, limit) = (zone.records(), account.page_limit);
                return request.page(records, &RECORD_FILTERS, RECORDS_PER_PAGE, limit);
            }
            ("POST", ["dns_records"]) => zone.post(account, body)?,
            ("POST", ["dns_records", "batch"]) => zone.batch(account, body)?,
            ("PATCH", ["dns_records", id]) => zone.patch(account, id, body)?,
            ("PUT", ["dns_records", id]) => zone.put(account, id, body)?,
            ("DELETE", ["dns_records", id]) => zone.delete(id)?,
            _ => return no_route(),
        };
        Ok(json!({"result": result}))
    }

    pub fn remove_zone(&mut self, id: &str) -> Option<String> {
        let id = self.zones.remove(id)?.id;
        self.deleted.insert(id.clone());
        Some(id)
    }

    pub fn create_zone(&mut self, account: &str, name: &str) -> Result<&mut Zone, Refusal> {
        let name = name.to_lowercase();
        let dots = name.matches('.').count();
        require(dots > 0, 1099, "That is not a registered domain.")?;
        let is_enterprise = self.accounts[account].plan == Plan::Enterprise;
        let message = "Give the root domain, not a subdomain.";
        require(dots == 1 || is_enterprise, 1116, message)?;
        let mut zones = self.zones.values();
        let is_taken = zones.any(|zone| zone.account == account && zone.name == name);
        require(!is_taken, 1061, &format!("{name} already exists"))?;
        let zone = Zone::new(account, &name);
        Ok(self.zones.entry(zone.id.clone()).or_insert(zone))
    }
}

impl Request<'_> {
    /// One page of the items that pass the filters, in no useful order. A parameter that the fake
    /// does not know is refused, so that no test passes on a filter that was ignored.
    fn page<'a>(
        &self,
        items: impl IntoIterator<Item = &'a Value>,
        filters: &[(&str, &str)],
        [default, least, most]: [usize; 3],
        limit: usize,
    ) -> Result<Value, Refusal> {
        let mut items: Vec<&Value> = items.into_iter().collect();
        let (mut page, mut per_page) = (1, default);
        for (name, value) in &self.query {
            match (name.as_str(), filters.iter().find(|(of, _)| of == name)) {
                ("page", _) => page = value.parse().unwrap_or(0),
                ("per_page", _) => per_page = value.parse().unwrap_or(0),
                (_, Some((_, at))) => items.retain(|i| i.text(at).eq_ignore_ascii_case(value)),
                _ => return refuse(400, 1004, &format!("Unknown parameter {name}")),
            }
        }
        let is_in_range = page > 0 && (least..=most).contains(&per_page);
        require(is_in_range, 1004, "page or per_page is out of range")?;
        let per_page = per_page.min(limit);
        let mut result = items.chunks(per_page).nth(page - 1).unwrap_or(&[]).to_vec();
        fastrand::shuffle(&mut result);
        Ok(json!({"result": result, "result_info": {
            "page": page,
            "per_page": per_page,
            "count": result.len(),
            "total_count": items.len(),
            "total_pages": items.len().div_ceil(per_page),
        }}))
    }
}

fn denied() -> Result<Value, Refusal> {
    refuse(403, 9109, "Unauthorized to access requested resource")
}

fn no_route() -> Result<Value, Refusal> {
    refuse(404, 7000, "No route for that URI")
}
