//! A one-member etcd for the API server.

use anyhow::Result;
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
}
