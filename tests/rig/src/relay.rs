//! Forwards TCP connections, and can play a network that fails.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use tokio::{
    io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::{JoinHandle, JoinSet},
    time::sleep,
};

use crate::free_address;

#[derive(Clone, Copy, Default)]
struct State {
    is_cut: bool,
    is_hanging_up: bool,
    delay: Duration,
    drops_replies: bool,
    open: usize,
    accepted: usize,
}

/// It runs on the runtime that started it.
pub struct Relay {
    address: SocketAddr,
    state: Arc<watch::Sender<State>>,
    task: JoinHandle<()>,
}

impl Relay {
    pub async fn to(server: SocketAddr) -> Result<Self> {
        Self::start(free_address()?, move || async move { Some(server) }).await
    }

    /// Each connection goes to the first of these servers that takes it, as through a Service.
    pub async fn to_any(servers: Vec<SocketAddr>) -> Result<Self> {
        let first = async |servers: Vec<SocketAddr>| {
            for server in servers {
                if TcpStream::connect(server).await.is_ok() {
                    return Some(server);
                }
            }
            None
        };
        Self::start(free_address()?, move || first(servers.clone())).await
    }

    /// `choose` names the server for each new connection. With none, the connection is closed.
    pub(crate) async fn start<F>(
        address: SocketAddr,
        choose: impl Fn() -> F + Send + 'static,
    ) -> Result<Self>
    where
        F: Future<Output = Option<SocketAddr>> + Send + 'static,
    {
        let listener = TcpListener::bind(address).await?;
        let state = Arc::new(watch::Sender::new(State::default()));
        let shared = state.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let (state, server) = (shared.clone(), choose());
                state.send_modify(|s| (s.open, s.accepted) = (s.open + 1, s.accepted + 1));
                connections.spawn(async move {
                    if let Some(server) = server.await {
                        carry(client, server, &state).await.ok();
                    }
                    state.send_modify(|state| state.open -= 1);
                });
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self {
            address,
            state,
            task,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// How many connections it has had.
    pub fn accepted(&self) -> usize {
        self.state.borrow().accepted
    }

    /// From now on nothing gets through, and neither side is told.
    pub fn cut(&self) {
        self.state.send_modify(|state| state.is_cut = true);
    }

    /// Holds up all data for this long, in each direction.
    pub fn delay(&self, delay: Duration) {
        self.state.send_modify(|state| state.delay = delay);
    }

    /// Requests get through, and a connection is closed in place of its reply.
    pub fn drop_replies(&self) {
        self.state.send_modify(|state| state.drops_replies = true);
    }

    /// Ends every fault, and closes the connections that were cut.
    pub fn mend(&self) {
        self.state.send_modify(|state| {
            (state.is_cut, state.drops_replies, state.delay) = (false, false, Duration::ZERO);
        });
    }

    /// Closes every connection, and returns once its client has noticed.
    pub async fn hang_up(&self) {
        self.state.send_modify(|state| state.is_hanging_up = true);
        until(&self.state, |state| state.open == 0).await;
        self.state.send_modify(|state| state.is_hanging_up = false);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn carry(mut client: TcpStream, to: SocketAddr, state: &watch::Sender<State>) -> Result<()> {
    let mut server = TcpStream::connect(to).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let both_ways = async {
        let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
        tokio::try_join!(
            pump(from_client, to_server, state, false),
            pump(from_server, to_client, state, true),
        )
    };
    tokio::select! {
        biased;
        () = until(state, |state| state.is_cut) => until(state, |state| !state.is_cut).await,
        () = until(state, |state| state.is_hanging_up) => {
            client.shutdown().await?;
            io::copy(&mut client, &mut io::sink()).await?;
        }
        copied = both_ways => drop(copied?),
    }
    Ok(())
}

async fn pump(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    state: &watch::Sender<State>,
    is_reply: bool,
) -> Result<()> {
    let mut buffer = vec![0; 256 << 10];
    while let length @ 1.. = from.read(&mut buffer).await? {
        let State {
            delay,
            drops_replies,
            ..
        } = *state.borrow();
        ensure!(!(is_reply && drops_replies), "the reply is dropped");
        if !delay.is_zero() {
            sleep(delay).await;
        }
        to.write_all(&buffer[..length]).await?;
    }
    Ok(to.shutdown().await?)
}

async fn until(state: &watch::Sender<State>, test: impl Fn(&State) -> bool) {
    state.subscribe().wait_for(test).await.ok();
}
