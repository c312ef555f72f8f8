//! One fault at a time, each mended before the next.

use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use tokio::time::sleep;

use crate::fleet::Fleet;

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillLeader,
    KillFollower,
    RestartApiServer,
    RestartBind,
    Compact,
    Cut(Link),
    Delay(Link),
    DropReplies(Link),
}

#[derive(Clone, Copy, Debug)]
enum Link {
    LeaderToApiServer,
    ToBind,
}

/// Goes through every fault in a random order, over and over. Says how many there were.
pub async fn strike_until(fleet: &mut Fleet, rng: &mut Rng, end: Instant) -> Result<usize> {
    use Fault::*;
    let mut count = 0;
    loop {
        let mut deck = vec![
            KillLeader,
            KillLeader,
            KillFollower,
            RestartApiServer,
            RestartBind,
            Compact,
        ];
        for link in [Link::LeaderToApiServer, Link::ToBind] {
            deck.extend([Cut(link), Delay(link), DropReplies(link)]);
        }
        rng.shuffle(&mut deck);
        for fault in deck {
            if Instant::now() >= end {
                return Ok(count);
            }
            println!("{fault:?}");
            strike(fleet, rng, fault).await?;
            count += 1;
            sleep(Duration::from_millis(rng.u64(2000..8000))).await;
        }
    }
}

async fn strike(fleet: &mut Fleet, rng: &mut Rng, fault: Fault) -> Result<()> {
    let leader = usize::from(fleet.leads(1).await);
    let relay = |link| match link {
        Link::LeaderToApiServer => &fleet.to_api[leader],
        Link::ToBind => &fleet.to_bind,
    };
    let seconds =
        |rng: &mut Rng, most: u64| sleep(Duration::from_millis(rng.u64(500..most * 1000)));
    match fault {
        Fault::KillLeader | Fault::KillFollower => {
            let wanted = usize::from(matches!(fault, Fault::KillLeader));
            if leader < wanted {
                // The first replica is spared, so the Lease must pass to the second.
                fleet.to_api[0].cut();
                let limit = Instant::now() + Duration::from_secs(40);
                while !fleet.leads(1).await && Instant::now() < limit {
                    sleep(Duration::from_millis(200)).await;
                }
                fleet.to_api[0].mend();
                seconds(rng, 5).await;
            }
            fleet.replicas[1].kill();
            seconds(rng, 8).await;
            fleet.replicas[1].restart().await?;
        }
        Fault::RestartApiServer => fleet.cluster.restart_api_server().await?,
        Fault::RestartBind => fleet.bind.restart().await?,
        Fault::Compact => fleet.cluster.compact().await?,
        Fault::Cut(link) => {
            relay(link).cut();
            seconds(rng, 20).await;
            relay(link).mend();
        }
        Fault::Delay(link) => {
            relay(link).delay(Duration::from_millis(rng.u64(20..400)));
            seconds(rng, 10).await;
            relay(link).mend();
        }
        // In short spells, since only the first request of each can be a write.
        Fault::DropReplies(link) => {
            for _ in 0..8 {
                relay(link).drop_replies();
                sleep(Duration::from_millis(rng.u64(100..600))).await;
                relay(link).mend();
                seconds(rng, 2).await;
            }
        }
    }
    Ok(())
}
