//! Shorthand for connecting and for spelling changes in the zone `example.com`.

use std::net::SocketAddr;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use zonewarden_crds::RecordType;
use zonewarden_providers::rfc2136::Rfc2136;
use zonewarden_providers::{Account, ExternalZone, IdentityError, Provider, Records};
use zonewarden_rig::{Bind, TsigKey};
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Change, Observed, Snapshot};
use zonewarden_rules::record::{Data, Key, Value};

pub const ZONE: &str = "example.com";

/// Asserts that a result is this kind of error, and that its message has this text.
macro_rules! assert_fails {
    ($result:expr, $kind:ident, $text:expr) => {
        match $result.map(drop) {
            Err(zonewarden_providers::Error::$kind(message)) if message.contains($text) => {}
            other => panic!(
                "expected {} with {:?}, got {other:?}",
                stringify!($kind),
                $text
            ),
        }
    };
}
pub(crate) use assert_fails;

pub fn spec(server: SocketAddr, key: &TsigKey) -> Json {
    let secret_ref = json!({"name": "tsig", "key": "secret"});
    let tsig = json!({"keyName": key.name, "algorithm": key.algorithm, "secretRef": secret_ref});
    json!({"server": server.to_string(), "tsig": tsig})
}

pub async fn connect(server: SocketAddr, key: &TsigKey) -> Result<Arc<dyn Account>, IdentityError> {
    Rfc2136
        .connect(&spec(server, key), key.secret.as_bytes())
        .await
}

pub async fn open(server: SocketAddr, key: &TsigKey, zone: &str) -> Box<dyn Records> {
    connect(server, key).await.unwrap().open(&ExternalZone {
        id: zone.to_owned(),
        domain: Name::from_dotted(zone),
        name_servers: Vec::new(),
        ..ExternalZone::default()
    })
}

/// Serves the zone with these lines of a zone file.
pub async fn serve(lines: &str) -> (Bind, Box<dyn Records>) {
    let bind = Bind::builder().zone(ZONE, lines).start().await.unwrap();
    let records = open(bind.address(), bind.key(), ZONE).await;
    (bind, records)
}

/// Passes each request to `server` through `alter`, and hangs up after the first message back.
pub async fn relay(server: SocketAddr, alter: fn(&mut [u8])) -> SocketAddr {
    async fn forward(from: &mut TcpStream, to: &mut TcpStream, alter: fn(&mut [u8])) {
        let length = from.read_u16().await.unwrap();
        let mut message = vec![0; length.into()];
        from.read_exact(&mut message).await.unwrap();
        alter(&mut message);
        to.write_u16(length).await.unwrap();
        to.write_all(&message).await.unwrap();
    }
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut upstream = TcpStream::connect(server).await.unwrap();
            forward(&mut client, &mut upstream, alter).await;
            forward(&mut upstream, &mut client, |_| {}).await;
        }
    });
    address
}

pub fn name(relative: &str) -> Name {
    Name::from_dotted(relative)
        .under(&Name::from_dotted(ZONE))
        .unwrap()
}

pub fn key(relative: &str, kind: RecordType) -> Key {
    Key {
        name: name(relative),
        kind,
        set_id: None,
    }
}

pub fn data(kind: RecordType, ttl: u32, values: &[&str]) -> Data {
    let values = values.iter().map(|text| Value::parse(kind, text).unwrap());
    Data::new(Some(ttl), values.collect(), None)
}

pub fn find<'a>(snapshot: &'a Snapshot, relative: &str, kind: RecordType) -> &'a Observed {
    let key = key(relative, kind);
    snapshot
        .node(&key.name)
        .get(&key)
        .unwrap_or_else(|| panic!("{key} is not listed"))
}

pub fn create(relative: &str, kind: RecordType, values: &[&str]) -> Change {
    Change {
        key: key(relative, kind),
        before: None,
        after: Some(data(kind, 300, values)),
    }
}

pub fn edit(set: &Observed, ttl: u32, values: &[&str]) -> Change {
    Change {
        after: Some(data(set.key.kind, ttl, values)),
        ..delete(set)
    }
}

pub fn delete(set: &Observed) -> Change {
    Change {
        key: set.key.clone(),
        before: Some(set.clone()),
        after: None,
    }
}
