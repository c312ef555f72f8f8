//! A strict fake of Cloudflare's API, in this process and on loopback.
//!
//! It follows Cloudflare's documentation and shares no code with the adapter. One server holds any
//! number of accounts, each with its own zones, faults and call log, so tests do not meet.

mod account;
mod api;
mod faults;
mod manifests;
mod record;
mod server;
mod state;
mod zone;

use std::{
    net::{Ipv4Addr, TcpListener},
    sync::{Arc, LazyLock},
};

use parking_lot::Mutex;

pub use account::Account;
pub use faults::{Call, Effect, Fault};
pub use state::{Plan, TokenKind};

use state::State;

pub struct Cloudflare {
    url: String,
    state: Arc<Mutex<State>>,
}

impl Cloudflare {
    /// The fake that every Zonewarden of this process talks to. It has a thread of its own, because
    /// each test's runtime ends with that test.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cloudflare> =
            LazyLock::new(|| Cloudflare::start().expect("the Cloudflare fake starts"));
        &SHARED
    }

    fn start() -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}{}", listener.local_addr()?, server::PREFIX);
        let state = Arc::<Mutex<State>>::default();
        let router = server::router(state.clone());
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
            })
        });
        Ok(Self { url, state })
    }

    /// The value for `CLOUDFLARE_BASE_URL`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A new account with no zones.
    pub fn account(&self, plan: Plan) -> Account {
        Account::new(self.state.clone(), plan)
    }
}
