//! Decides which certificate this replica serves, and whether it is ready.
//!
//! A certificate that still works gives way only to one that every webhook has trusted for a while.

use std::time::{Duration, SystemTime};

use crate::bundle::Bundle;
use crate::credential::{Certificate, Credential};

/// How long API servers get to notice a new bundle, before a working certificate is replaced.
const SWITCH_DELAY: Duration = Duration::from_secs(2);

/// The same before first being ready. It is shorter, because every start pays it.
const READY_DELAY: Duration = Duration::from_millis(250);

/// This close to its end, a certificate is no safer than one that is not trusted yet.
const LAST_MOMENT: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub struct Rotation {
    served: Option<Credential>,
    /// What is in the bundle of every webhook, and since when this replica has seen it there.
    trusted: Vec<(Certificate, SystemTime)>,
    was_ready: bool,
}

impl Rotation {
    pub fn served(&self) -> Option<&Credential> {
        self.served.as_ref()
    }

    /// Takes note of each webhook's bundle. With no webhook, nothing is trusted.
    pub fn observe(&mut self, bundles: &[Bundle], now: SystemTime) {
        let everywhere = |anchor: &&Certificate| bundles.iter().all(|b| b.contains(anchor));
        let anchors = bundles.first().into_iter().flatten().filter(everywhere);
        // A clock that was set back must not put the moment in the future.
        let since = |anchor| self.trusted_since(anchor).map_or(now, |t| t.min(now));
        self.trusted = anchors.map(|a| (a.clone(), since(a))).collect();
    }

    /// Serves `stored` if it is time to. Returns when to ask again, if time alone can matter.
    pub fn advance(&mut self, stored: Option<&Credential>, now: SystemTime) -> Option<SystemTime> {
        let mut switch_at = None;
        if let Some(next) = stored.filter(|next| self.served() != Some(next)) {
            let settled = self.trusted_since(&next.anchor).map(|t| t + SWITCH_DELAY);
            let forced = self.served().map_or(now, |s| s.expires - LAST_MOMENT);
            let due = settled.map_or(forced, |settled| settled.min(forced));
            if due <= now {
                self.was_ready &= settled.is_some();
                self.served = Some(next.clone());
            } else {
                switch_at = Some(due);
            }
        }
        let since = self.served().and_then(|s| self.trusted_since(&s.anchor));
        let ready_at = since.map(|since| since + READY_DELAY);
        self.was_ready |= ready_at.is_some_and(|ready_at| ready_at <= now);
        let ready_at = ready_at.filter(|_| !self.was_ready);
        switch_at.into_iter().chain(ready_at).min()
    }

    pub fn readiness(&self, now: SystemTime) -> Result<(), &'static str> {
        match &self.served {
            None => Err("the webhook has no certificate yet"),
            Some(served) if now >= served.expires => Err("the webhook's certificate has expired"),
            Some(_) if !self.was_ready => Err("the webhook's CA bundle is not in place yet"),
            Some(_) => Ok(()),
        }
    }

    fn trusted_since(&self, anchor: &Certificate) -> Option<SystemTime> {
        let (_, since) = self.trusted.iter().find(|(known, _)| known == anchor)?;
        Some(*since)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{at, credential};

    fn bundle(credentials: &[&Credential]) -> Bundle {
        credentials.iter().map(|c| c.anchor.clone()).collect()
    }

    fn ready_with(served: &Credential) -> Rotation {
        let mut rotation = Rotation::default();
        rotation.observe(&[bundle(&[served])], at(0));
        rotation.advance(Some(served), at(1));
        assert_eq!(rotation.readiness(at(1)), Ok(()));
        rotation
    }

    #[test]
    fn the_first_certificate_is_served_at_once_and_ready_once_trusted() {
        let (first, mut rotation) = (credential(0), Rotation::default());
        rotation.observe(&[], at(0));
        assert_eq!(rotation.advance(Some(&first), at(0)), None);
        assert_eq!(rotation.served(), Some(&first));

        rotation.observe(&[bundle(&[&first])], at(5));
        let ready_at = rotation.advance(Some(&first), at(5)).unwrap();
        assert!(rotation.readiness(at(5)).unwrap_err().contains("bundle"));
        assert_eq!(rotation.advance(Some(&first), ready_at), None);
        assert_eq!(rotation.readiness(ready_at), Ok(()));
    }

    #[test]
    fn the_next_certificate_waits_until_every_webhook_has_trusted_it_for_a_while() {
        let (old, new) = (credential(0), credential(60));
        let (only_old, both) = (bundle(&[&old]), bundle(&[&old, &new]));
        let mut rotation = ready_with(&old);
        for (second, second_webhook, served) in [
            (60, &only_old, &old),
            (70, &both, &old),
            (71, &only_old, &old),
            (72, &both, &old),
            (73, &both, &old),
            (74, &both, &new),
        ] {
            rotation.observe(&[both.clone(), second_webhook.clone()], at(second));
            rotation.advance(Some(&new), at(second));
            assert_eq!(rotation.served(), Some(served), "at {second}");
            assert_eq!(rotation.readiness(at(second)), Ok(()));
        }
    }

    #[test]
    fn readiness_outlasts_the_secret_and_the_configuration_but_not_the_certificate() {
        let mut rotation = ready_with(&credential(0));
        rotation.observe(&[], at(10));
        rotation.advance(None, at(10));
        assert_eq!(rotation.readiness(at(89)), Ok(()));
        assert!(rotation.readiness(at(90)).unwrap_err().contains("expired"));
    }

    #[test]
    fn an_expiring_certificate_gives_way_to_an_untrusted_one_which_is_not_ready() {
        let (old, new) = (credential(0), credential(60));
        let mut rotation = ready_with(&old);
        let due = rotation.advance(Some(&new), at(60)).unwrap();
        assert_eq!(due, old.expires - LAST_MOMENT);
        rotation.advance(Some(&new), due);
        assert_eq!(rotation.served(), Some(&new));
        assert!(rotation.readiness(due).unwrap_err().contains("bundle"));
    }
}
