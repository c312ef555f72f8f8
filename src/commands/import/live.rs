//! A zone from its provider, through the adapter that the controller uses.

use anyhow::{Context, Result, bail, ensure};
use zonewarden_crds::RecordType;
use zonewarden_providers::{Account, ExternalZone, export};
use zonewarden_rules::domain_filter::DomainFilter;
use zonewarden_rules::import::Listing;
use zonewarden_rules::list;
use zonewarden_rules::name::Name;
use zonewarden_rules::shorthand::{Service, Wanted};

use super::{Flags, Job, adapter};

const ASSUMED_TTL: u32 = 300;
const CANNOT_LIST: &str = "this provider cannot list a zone; export it at the vendor, and give --file with --provider=libdns";

pub struct Reading {
    pub zone: ExternalZone,
    pub listing: Listing,
    pub assumed_ttl: Option<u32>,
}

/// With the access that `--provider` and its flags give.
pub async fn by_flags(flags: &Flags, domain: &Name) -> Result<Job> {
    ensure!(
        flags.provider.service() != Some(Service::Libdns),
        CANNOT_LIST
    );
    let filter = DomainFilter::Lists {
        include: vec![domain.as_str().parse()?],
        exclude: Vec::new(),
    };
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let shorthand = flags.provider.shorthand(filter, &variable)?;
    let shorthand = shorthand.context("give --provider")?;
    let (service, selection) = (shorthand.service, &shorthand.selection);
    let adapter = adapter(flags, &service.provider())?;
    let secret = zonewarden_controllers::read_credential(shorthand.credential.as_ref()).await?;
    let identity = adapter.complete(shorthand.identity.clone()).await?;
    let account = adapter.connect(&identity, &secret).await?;

    let found = Some(account.find_zones(domain).await?);
    let mut zones = selection
        .choose(service, found)
        .map_err(anyhow::Error::msg)?;
    if !selection.tags.is_empty() {
        let mut tags = account.tags(&zones).await?.into_iter();
        zones.retain(|_| tags.next().is_some_and(|tags| selection.takes_tags(&tags)));
    }
    let reading = read(flags, &service.provider(), &*account, domain, zones).await?;

    let home = flags.crd_registry_namespace.as_deref().unwrap_or("");
    let (id_field, zones) = (adapter.zone_id_field(), vec![reading.zone.clone()]);
    let wanted = Wanted::new(service, home, Default::default(), identity, id_field, zones);
    let class = flags.class.as_ref().unwrap_or(&wanted.key);
    let mut job = Job::new(
        flags,
        reading.listing,
        adapter,
        class,
        Some(&reading.zone.id),
    );
    job.assumed_ttl = reading.assumed_ttl;
    if let (None, [(key, _)]) = (&flags.class, &wanted.zones[..]) {
        job.zone.metadata.name = key.name.clone();
        job.prints_zone = false;
        job.listing.warnings.push(format!(
            "there is no Zone in the output, since a Zonewarden with these flags makes the Zone \
             {} itself; apply the RecordSets in its namespace, or give --class",
            key.name
        ));
    }
    Ok(job)
}

/// Reads the one of these zones that is meant.
pub async fn read(
    flags: &Flags,
    provider: &str,
    account: &dyn Account,
    domain: &Name,
    mut zones: Vec<ExternalZone>,
) -> Result<Reading> {
    let show = |zone: &ExternalZone| match zone.private {
        true => format!("{} (private)", zone.id),
        false => zone.id.clone(),
    };
    ensure!(
        !zones.is_empty(),
        "the provider has no zone {domain} that these credentials reach"
    );
    let all = list(zones.iter().map(show));
    zones.retain(|zone| flags.zone_id.as_ref().is_none_or(|id| *id == zone.id));
    let Ok([zone]) = <[_; 1]>::try_from(zones) else {
        bail!("give --zone-id with one of the zones of {domain}: {all}");
    };
    let mut records = account.open(&zone);
    let abilities = records.abilities();
    ensure!(abilities.lists, CANNOT_LIST);
    let snapshot = records.list().await;
    let mut listing = Listing {
        domain: domain.clone(),
        snapshot: snapshot.with_context(|| format!("cannot read {domain}"))?,
        ..Listing::default()
    };
    export::find_splits(&mut listing, provider);
    // Every zone has these, though not every adapter lists them.
    listing.snapshot.insert_other(domain.clone(), "SOA");
    let apex = &listing.snapshot.node(domain).sets;
    if apex.iter().all(|set| set.key.kind != RecordType::Ns) {
        listing.snapshot.insert_other(domain.clone(), "NS");
    }
    let assumed_ttl = (!abilities.shows_ttl).then_some(ASSUMED_TTL);
    listing.warnings.extend(assumed_ttl.map(|ttl| {
        format!(
            "this provider need not show TTLs; a RecordSet whose record showed none has {ttl}, \
             which its first edit will write"
        )
    }));
    Ok(Reading {
        zone,
        listing,
        assumed_ttl,
    })
}
