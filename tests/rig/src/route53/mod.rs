//! A strict fake of Route 53 and STS, written from their documented rules.
//!
//! It enforces what moto lets pass: atomic batches, exact deletes, conflicts, limits, sort order
//! and paging. It identifies a caller by the access key, and checks no signature.

mod account;
mod batch;
mod manifests;
mod server;
mod sets;
mod state;
mod sts;
mod syntax;
pub(crate) mod xml;
mod zones;

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::Arc,
    thread,
};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::oneshot;

pub use account::Route53Account;
pub use manifests::{record_set, values};
pub use state::{Call, Fault};

pub struct FakeRoute53 {
    address: SocketAddr,
    cloud: Arc<Mutex<state::Cloud>>,
    _stop: oneshot::Sender<()>,
}

impl FakeRoute53 {
    /// The account of the keys that the rig gives every program.
    pub const HOME: &str = "111111111111";
    /// The ID of those keys.
    pub const ACCESS_KEY: &str = crate::aws::ACCESS_KEY;

    /// It serves from a thread of its own, so tests with separate runtimes can share it.
    pub fn start() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let cloud = Arc::new(Mutex::new(state::Cloud::new()));
        let router = server::router(cloud.clone());
        let (stop, stopped) = oneshot::channel();
        thread::spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener)?;
                tokio::select! {
                    result = axum::serve(listener, router) => result,
                    _ = stopped => Ok(()),
                }
            })
        });
        Ok(Self {
            address,
            cloud,
            _stop: stop,
        })
    }

    /// What `AWS_ENDPOINT_URL` must be.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The account [`Self::HOME`].
    pub fn home(&self) -> Route53Account {
        Route53Account::new(self.cloud.clone(), Self::HOME.into())
    }

    /// A new, empty account, with a role that the rig's keys may assume.
    pub fn new_account(&self) -> Route53Account {
        let id = self.cloud.lock().add_account();
        let account = Route53Account::new(self.cloud.clone(), id);
        account.add_role(account::ROLE, Self::HOME, None);
        account
    }
}
