//! PowerDNS on SQLite, with one zone that its HTTP API may change.

use std::{fs, net::SocketAddr, time::Duration};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{Dns, Manifest, Process, Scratch, Site, free_address, namespace, object, tools};

/// Where Debian's pdns-backend-sqlite3 keeps it.
const SCHEMA: &str = "/usr/share/pdns-backend-sqlite3/schema/schema.sqlite3.sql";
const DEADLINE: Duration = Duration::from_secs(30);

pub struct PowerDns {
    process: Process,
    address: SocketAddr,
    api: Api,
    zone: String,
    _dir: Scratch,
}

struct Api {
    address: SocketAddr,
    key: String,
}

impl PowerDns {
    pub const NAME_SERVER: &str = "ns.zonewarden.invalid";

    pub async fn start(zone: &str) -> Result<Self> {
        let dir = Scratch::new("powerdns")?;
        let server = tools::find("pdns_server")?;
        let schema = fs::read_to_string(SCHEMA).with_context(|| format!("reading {SCHEMA}"))?;
        let sqlite = tools::find("sqlite3")?;
        let created = tools::run(&sqlite, &[&dir.file("zones.db")], &schema).await?;
        created.succeeded()?;
        let (address, key) = (free_address()?, format!("{:032x}", fastrand::u128(..)));
        let api = Api {
            address: free_address()?,
            key,
        };
        dir.write("pdns.conf", config(address, &api, &dir))?;
        let args = [format!("--config-dir={}", dir.path().display())];
        let mut process = Process::spawn(&server, args, &[], &dir)?;
        let answers = async || api.call(Method::GET, "", None).await.map(drop);
        process.ready(answers).await?;
        let new = json!({
            "name": format!("{zone}."),
            "kind": "Native",
            "nameservers": [format!("{}.", Self::NAME_SERVER)],
        });
        api.call(Method::POST, "", Some(new)).await?;
        let serves = async || Dns::new(address).serial(zone).await.map(drop);
        process.ready(serves).await?;
        Ok(Self {
            process,
            address,
            api,
            zone: zone.to_owned(),
            _dir: dir,
        })
    }

    /// Where it answers DNS queries.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What the libdns vendor `powerdns` needs to reach it.
    pub fn libdns_config(&self) -> Value {
        json!({"server_url": format!("http://{}", self.api.address), "api_token": self.api.key})
    }

    /// Replaces the RRset at a relative name with values in zone-file form. None removes it.
    pub async fn set(&self, name: &str, record_type: &str, values: &[&str]) -> Result<()> {
        let zone = &self.zone;
        let record = |value| json!({"content": value, "disabled": false});
        let change = json!({"rrsets": [{
            "name": format!("{name}.{zone}.").trim_start_matches("@."),
            "type": record_type,
            "ttl": 300,
            "changetype": "REPLACE",
            "records": values.iter().map(record).collect::<Value>(),
        }]});
        let path = format!("/{zone}.");
        let reply = self.api.call(Method::PATCH, &path, Some(change)).await;
        reply.map(drop)
    }

    /// Every record but the SOA, as sorted lines of a zone file.
    pub async fn dump(&self) -> Result<Vec<String>> {
        let path = format!("/{}./export", self.zone);
        let text = self.api.call(Method::GET, &path, None).await?;
        let lines = text.lines().filter(|line| !line.contains("\tSOA\t"));
        let mut lines: Vec<String> = lines.map(String::from).collect();
        lines.sort();
        Ok(lines)
    }

    /// How many writes its API was sent, including those that it refused or that changed nothing.
    pub fn writes_logged(&self) -> usize {
        self.process.log().matches("\"PATCH /api/").count()
    }
}

impl Api {
    /// `path` goes on from the collection of zones.
    async fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<String> {
        let client = reqwest::Client::builder().tls_certs_only([]).no_proxy();
        let url = format!(
            "http://{}/api/v1/servers/localhost/zones{path}",
            self.address
        );
        let mut request = client.timeout(DEADLINE).build()?.request(method, url);
        if let Some(body) = body {
            request = request.json(&body);
        }
        let reply = request.header("X-API-Key", &self.key).send().await?;
        let (status, text) = (reply.status(), reply.text().await?);
        ensure!(status.is_success(), "PowerDNS answered {status}: {text}");
        Ok(text)
    }
}

impl Site {
    /// The domain `<namespace>.test`, on the libdns provider.
    pub fn on_libdns(namespace: &str) -> Self {
        Self {
            provider: "libdns.dns.appthrust.io".to_owned(),
            ..Self::new(namespace)
        }
    }

    /// All that a Zone on PowerDNS stands on: namespace, Secret, identity and class.
    pub fn powerdns_platform(&self, config: &Value) -> [Value; 4] {
        let class = self.class();
        let name = class.text("/spec/identityRef/name");
        let secret = object("v1", "Secret", &self.namespace, name)
            .with(json!({"stringData": {"config": config.to_string()}}));
        let api_version = "libdns.dns.appthrust.io/v1alpha1";
        let identity = object(api_version, "LibdnsIdentity", &self.namespace, name).with_spec(
            json!({"vendor": "powerdns", "configSecretRef": {"name": name, "key": "config"}}),
        );
        [namespace(&self.namespace), secret, identity, class]
    }
}

/// The empty suffix switches off the security poll, which is a query to the internet. Nothing is
/// cached, so an answer shows the last write.
fn config(address: SocketAddr, api: &Api, dir: &Scratch) -> String {
    let (ip, port, key) = (api.address.ip(), api.address.port(), &api.key);
    let dir = dir.path().display();
    format!(
        "launch=gsqlite3
gsqlite3-database={dir}/zones.db
socket-dir={dir}
local-address={address}
security-poll-suffix=
api=yes
api-key={key}
webserver-address={ip}
webserver-port={port}
webserver-allow-from={ip}
webserver-loglevel=normal
loglevel=5
disable-syslog=yes
distributor-threads=1
cache-ttl=0
query-cache-ttl=0
negquery-cache-ttl=0
zone-cache-refresh-interval=0
"
    )
}
