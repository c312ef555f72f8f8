//! The AWS environment of every program that the rig starts. It leads nowhere but to loopback.

use std::{
    env,
    ffi::OsString,
    net::{Ipv4Addr, SocketAddr},
    sync::OnceLock,
};

use anyhow::Result;
use tokio::net::TcpSocket;

pub(crate) const ACCESS_KEY: &str = "AKIARIGRUNTIME";
pub const AWS_SECRET_KEY: &str = "dummy-secret-of-the-rig";

/// The variables of this process that could name real credentials or endpoints.
pub(crate) fn inherited() -> impl Iterator<Item = OsString> {
    let names = env::vars_os().map(|(name, _)| name);
    names.filter(|name| name.as_encoded_bytes().starts_with(b"AWS_"))
}

/// Dummy keys, no files, no metadata service, and an endpoint that refuses every connection.
pub(crate) fn sealed() -> Result<[(&'static str, String); 6]> {
    // Bound, so that no other program can have the port, and never listening.
    static DEAD_END: OnceLock<TcpSocket> = OnceLock::new();
    let socket = TcpSocket::new_v4()?;
    socket.bind(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)))?;
    let dead_end = DEAD_END.get_or_init(|| socket).local_addr()?;
    Ok([
        ("AWS_ACCESS_KEY_ID", ACCESS_KEY.into()),
        ("AWS_SECRET_ACCESS_KEY", AWS_SECRET_KEY.into()),
        ("AWS_CONFIG_FILE", "/dev/null".into()),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null".into()),
        ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ("AWS_ENDPOINT_URL", format!("http://{dead_end}")),
    ])
}
