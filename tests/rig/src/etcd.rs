//! A one-member etcd for the API server.

use anyhow::Result;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::{Process, Scratch, free_address, tools};

pub struct Etcd {
    pub url: String,
    _process: Process,
}

impl Etcd {
    pub async fn start(dir: &Scratch) -> Result<Self> {
        let address = free_address()?;
        let url = format!("http://{address}");
        let peer = format!("http://{}", free_address()?);
        let args = [
            format!("--data-dir={}", dir.file("etcd")),
            format!("--listen-client-urls={url}"),
            format!("--advertise-client-urls={url}"),
            format!("--listen-peer-urls={peer}"),
            format!("--initial-advertise-peer-urls={peer}"),
            format!("--initial-cluster=default={peer}"),
        ];
        let mut process = Process::spawn(&tools::find("etcd")?, args, &[], dir)?;
        process
            .ready(async || Ok(TcpStream::connect(address).await.map(drop)?))
            .await?;
        Ok(Self {
            url,
            _process: process,
        })
    }

    pub async fn compact(&self) -> Result<()> {
        let client = reqwest::Client::builder()
            .tls_certs_only([])
            .no_proxy()
            .build()?;
        let call = async |method: &str, body: Value| {
            let request = client
                .post(format!("{}/v3/kv/{method}", self.url))
                .json(&body);
            request
                .send()
                .await?
                .error_for_status()?
                .json::<Value>()
                .await
        };
        let latest = call("range", json!({"key": "AA=="})).await?;
        let revision = &latest["header"]["revision"];
        call(
            "compaction",
            json!({"revision": revision, "physical": true}),
        )
        .await?;
        Ok(())
    }
}
