//! moto, an outside imitation of AWS, and a client that looks into its Route 53.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{Manifest, Process, Scratch, aws, free_address, route53::xml, tools};

pub struct Moto {
    address: SocketAddr,
    process: Process,
    _dir: Scratch,
}

impl Moto {
    /// The account that any key belongs to.
    pub const ACCOUNT: &str = "123456789012";

    pub async fn start() -> Result<Self> {
        let (address, dir) = (free_address()?, Scratch::new("moto")?);
        let args = [
            "--host",
            &address.ip().to_string(),
            "--port",
            &address.port().to_string(),
        ];
        let mut process = Process::spawn(&tools::find("moto_server")?, args, &[], &dir)?;
        let probe = async || {
            call(address, Method::GET, "hostedzone", String::new())
                .await
                .map(drop)
        };
        process.ready(probe).await?;
        Ok(Self {
            address,
            process,
            _dir: dir,
        })
    }

    /// What `AWS_ENDPOINT_URL` must be.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Creates a public zone whose ID starts with `Z`, as a real one does. moto draws its IDs from
    /// all capitals and digits.
    pub async fn create_zone(&self, domain: &str) -> Result<String> {
        loop {
            let zone = json!({"Name": domain, "CallerReference": fastrand::u64(..).to_string()});
            let body = xml::write("CreateHostedZoneRequest", &zone);
            let answer = call(self.address, Method::POST, "hostedzone", body).await?;
            let id = zone_id(&answer["HostedZone"]);
            if id.starts_with('Z') {
                return Ok(id);
            }
            call(
                self.address,
                Method::DELETE,
                &format!("hostedzone/{id}"),
                String::new(),
            )
            .await?;
        }
    }

    pub async fn zones_of(&self, domain: &str) -> Result<Vec<String>> {
        let answer = self
            .get(&format!("hostedzonesbyname?dnsname={domain}"))
            .await?;
        Ok(xml::items(&answer["HostedZones"])
            .iter()
            .map(zone_id)
            .collect())
    }

    /// A zone's record sets, in the shape that the AWS command line prints.
    pub async fn sets(&self, zone: &str) -> Result<Vec<Value>> {
        let answer = self
            .get(&format!("hostedzone/{zone}/rrset?maxitems=100000"))
            .await?;
        Ok(xml::items(&answer["ResourceRecordSets"]).into())
    }

    /// A zone's tags, as a list of `Key` and `Value`.
    pub async fn tags(&self, zone: &str) -> Result<Vec<Value>> {
        let answer = self.get(&format!("tags/hostedzone/{zone}")).await?;
        Ok(xml::items(&answer["ResourceTagSet"]["Tags"]).into())
    }

    /// `action` is `CREATE`, `UPSERT` or `DELETE`.
    pub async fn change(&self, zone: &str, action: &str, set: &Value) -> Result<()> {
        let batch =
            json!({"ChangeBatch": {"Changes": [{"Action": action, "ResourceRecordSet": set}]}});
        let body = xml::write("ChangeResourceRecordSetsRequest", &batch);
        let path = format!("hostedzone/{zone}/rrset");
        call(self.address, Method::POST, &path, body)
            .await
            .map(drop)
    }

    /// How many requests to change something in Route 53 it has answered.
    pub fn writes_logged(&self) -> usize {
        self.process.log().matches("POST /2013-04-01/").count()
    }

    async fn get(&self, path: &str) -> Result<Value> {
        call(self.address, Method::GET, path, String::new()).await
    }
}

fn zone_id(zone: &Value) -> String {
    zone.text("/Id").trim_start_matches("/hostedzone/").into()
}

async fn call(address: SocketAddr, method: Method, path: &str, body: String) -> Result<Value> {
    // moto checks no signature, but picks the service from its scope.
    let authorization = format!(
        "AWS4-HMAC-SHA256 Credential={}/20260101/us-east-1/route53/aws4_request, \
         SignedHeaders=host, Signature=0",
        aws::ACCESS_KEY
    );
    let client = reqwest::Client::builder().tls_certs_only([]).no_proxy();
    let response = client
        .timeout(Duration::from_secs(30))
        .build()?
        .request(method, format!("http://{address}/2013-04-01/{path}"))
        .header("authorization", authorization)
        .header("content-type", "application/xml")
        .body(body)
        .send()
        .await?;
    let (status, text) = (response.status(), response.text().await?);
    ensure!(status.is_success(), "{path}: {status}: {text}");
    xml::read(&text)
}
