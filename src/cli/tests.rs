//! The command line as ExternalDNS's users write it.

use serde_json::json;
use zonewarden_rules::shorthand::Shorthand;
use zonewarden_sources::Sources;

use super::{Cli, Serve};

const SECRET: &str = "c2VjcmV0";
const BIND: &str = "--provider=rfc2136 --rfc2136-host=ns --rfc2136-zone=a.test \
                    --rfc2136-tsig-keyname=k --rfc2136-tsig-secret=c2VjcmV0";

/// Words in capitals are variables, with `ED_` for the prefix.
fn split(line: &str) -> (Vec<String>, Vec<(String, String)>) {
    let words = line.split(' ').filter(|word| !word.is_empty());
    let (variables, arguments): (Vec<_>, Vec<_>) =
        words.partition(|word| word.starts_with(char::is_uppercase) && word.contains('='));
    let pairs = variables.iter().filter_map(|word| word.split_once('='));
    let pairs = pairs.map(|(name, value)| (name.replacen("ED_", "EXTERNAL_DNS_", 1), value.into()));
    let arguments = arguments.into_iter().map(Into::into);
    (arguments.collect(), pairs.collect())
}

fn read(line: &str) -> Result<Serve, String> {
    let (arguments, variables) = split(line);
    let cli = Cli::read_from(&arguments, &variables);
    Ok(cli.map_err(|error| error.to_string())?.serve)
}

fn shorthand(line: &str) -> Result<Option<Shorthand>, String> {
    let (flags, variables) = (read(line)?, split(line).1);
    let variable = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.clone());
    let shorthand = flags.provider.shorthand(flags.shaping.filter(), &variable);
    shorthand.map_err(|error| format!("{error:#}"))
}

fn settings(line: &str) -> String {
    let flags = read(line).unwrap();
    let sources = Sources::new(&flags.sources).unwrap();
    sources.shaped_by(&flags.shaping).settings()
}

#[test]
fn plan_reads_its_own_flags_beside_those_of_a_run() {
    let read = |line| {
        let (arguments, variables) = split(line);
        format!(
            "{:?}",
            Cli::read_from(&arguments, &variables).unwrap().command
        )
    };
    assert_eq!(
        read("plan -f - -fa -o=json --txt-suffix -own --no-once ED_SOURCE=ingress"),
        read("plan --filename=- --filename=a --output=json --txt-suffix=-own --source=ingress")
    );
}

#[test]
fn every_spelling_means_the_plain_form() {
    for (written, plain) in [
        (
            "--source ingress --txt-suffix -own",
            "--source=ingress --txt-suffix=-own",
        ),
        (
            "ED_SOURCE=ingress\r\nservice\n",
            "--source=ingress --source=service",
        ),
        ("ED_SOURCE=ingress --source=pod", "--source=pod"),
        ("ED_NAMESPACE=shop --namespace=", ""),
        ("ED_DRY_RUN=1 ED_ONCE=False", "--dry-run"),
        ("ED_DRY_RUN=true --no-dry-run", ""),
        ("--once --no-once --dry-run=true", "--dry-run"),
        (
            "ED_EXCLUDE_UNSCHEDULABLE=false",
            "--no-exclude-unschedulable",
        ),
        (
            "ED_AWS_EVALUATE_TARGET_HEALTH=0 --aws-evaluate-target-health",
            "--aws-evaluate-target-health",
        ),
        (
            "--domain-filter= --regex-domain-filter= --policy= ED_TXT_OWNER_ID=",
            "",
        ),
        (
            "--provider=aws --aws-zone-type= --aws-zone-tags=",
            "--provider=aws",
        ),
        ("--log-level=warning --interval=1m0s", "--log-level=warn"),
        ("ED_LOG_LEVEL=panic", "--log-level=error"),
        (
            "ED_PORT=tcp://192.0.2.1:7979 ED_SERVICE_HOST=192.0.2.1 ED_SERVICE_PORT_HTTP=7979 \
             ED_PORT_7979_TCP_ADDR=192.0.2.1 ED_RFC2136_PORT=tcp://192.0.2.1:53 --provider=rfc2136",
            "--provider=rfc2136",
        ),
    ] {
        let [written, plain] = [written, plain].map(|line| format!("{:?}", read(line).unwrap()));
        assert_eq!(written, plain);
    }
}

#[test]
fn what_cannot_change_a_record_is_ignored_and_listed_once() {
    for (line, ignored) in [
        (
            "--events --events --kube-api-qps 20",
            "--events, --kube-api-qps",
        ),
        (
            "--no-create-ptr --server= ED_PREFER_ALIAS=0",
            "--create-ptr, --server, EXTERNAL_DNS_PREFER_ALIAS",
        ),
        (
            "--source=crd --crd-source-kind=DNSEndpoint",
            "--crd-source-kind",
        ),
        ("--source=ingress --compatibility=mate", "--compatibility"),
        (
            "--provider=aws --rfc2136-insecure --rfc2136-port=x",
            "--rfc2136-insecure, --rfc2136-port",
        ),
        (
            "--provider=webhook --zone-id-filter=Z1 --google-project p",
            "--zone-id-filter, --google-project",
        ),
        (
            "ED_DOMAIN_FILTR=a.test",
            "EXTERNAL_DNS_DOMAIN_FILTR (no such flag)",
        ),
        (
            "--provider=aws --zone-id-filter=Z1 --aws-prefer-cname --registry=crd",
            "",
        ),
    ] {
        assert_eq!(read(line).unwrap().ignored.join(", "), ignored);
    }
}

#[test]
fn what_could_change_a_record_stops_the_start() {
    for (line, culprit) in [
        ("--create-ptr", "--create-ptr"),
        (
            "ED_NAT64_NETWORKS=2001:db8::/96",
            "EXTERNAL_DNS_NAT64_NETWORKS",
        ),
        ("ED_SOURCE=crd --crd-source-kind Other", "--crd-source-kind"),
        (
            "--rfc2136-insecure --provider rfc2136",
            "--rfc2136-insecure",
        ),
        (
            "--provider=cloudflare --cloudflare-custom-hostnames",
            "--cloudflare-custom-hostnames",
        ),
        ("--provider=google", "--provider=google"),
        (
            "ED_SOURCE=ingress\nistio-gateway",
            "EXTERNAL_DNS_SOURCE=istio-gateway",
        ),
    ] {
        let error = read(line).unwrap_err();
        let said = format!("{culprit} is an ExternalDNS flag that Zonewarden does not implement");
        assert!(error.contains(&said), "{error}");
    }
}

#[test]
fn a_mistake_is_named_and_no_credential_is_shown() {
    for (more, said) in [
        ("--domain-filtr=a.test", "'--domain-filter'"),
        ("--no-policy", "unexpected argument '--no-policy'"),
        ("--rfc2136-tsig-secrt=c2VjcmV0", "unexpected argument"),
        (
            "--rfc2136-tsig-secret c2VjcmV0",
            "cannot be used multiple times",
        ),
        ("--txt-encrypt-aes-key= c2VjcmV0", "argument 7 is neither"),
        ("--policy --once", "--policy needs a value"),
        ("--txt-owner-id=", "--txt-owner-id"),
        ("--annotation-prefix=", "--annotation-prefix"),
        ("ED_DRY_RUN=yes", "EXTERNAL_DNS_DRY_RUN is a switch"),
        ("ED_INTERVAL=soon", "'soon' for 'EXTERNAL_DNS_INTERVAL'"),
        ("--domain-filter=a.test,b.test", "has the character ','"),
        ("--regex-domain-filter=(", "the expression"),
        ("--rfc2136-tsig-secret-alg=hmac-md5", "only hmac-sha256"),
        ("ED_TXT_ENCRYPT_AES_KEY=c2VjcmV0 --help", "Usage:"),
    ] {
        let error = read(&format!("{BIND} {more}")).unwrap_err();
        assert!(error.contains(said) && !error.contains(SECRET), "{error}");
    }
    let joined = [format!("--txt-encrypt-aes-key {SECRET}")];
    let error = Cli::read_from(&joined, &[]).unwrap_err().to_string();
    assert!(
        error.contains("argument 1") && !error.contains(SECRET),
        "{error}"
    );
    assert!(!format!("{:?}", shorthand(BIND)).contains(SECRET));
}

#[test]
fn a_provider_says_what_it_lacks() {
    for (line, said) in [
        (
            "--domain-filter=a.test",
            "limit only the Zones of --provider",
        ),
        ("--provider=rfc2136", "needs --rfc2136-host"),
        (
            "--provider=libdns --libdns-provider=acme ED_LIBDNS_CONFIG={}",
            "acme",
        ),
        (
            "--provider=libdns --libdns-provider=hetzner ED_LIBDNS_CONFIG=c2VjcmV0",
            "the configuration",
        ),
        (
            r#"--provider=libdns --libdns-provider=hetzner ED_LIBDNS_CONFIG={"api_token":"t"}"#,
            "needs --domain-filter",
        ),
        (
            &BIND.replace("--rfc2136-zone=a.test", ""),
            "needs --rfc2136-zone",
        ),
        (&BIND.replace(SECRET, ""), "needs --rfc2136-tsig-secret"),
        ("--provider=cloudflare CF_API_KEY=k", "CF_API_EMAIL"),
        (
            "--provider=cloudflare CF_API_TOKEN=file:no-such-file",
            "names no-such-file",
        ),
        (
            "--provider=libdns --libdns-provider=hetzner",
            "EXTERNAL_DNS_LIBDNS_CONFIG",
        ),
    ] {
        let error = shorthand(line).unwrap_err();
        assert!(error.contains(said) && !error.contains(SECRET), "{error}");
    }
}

#[test]
fn the_flags_become_an_identity() {
    let identity = |line: &str| shorthand(line).unwrap().unwrap().identity;
    let line = BIND.replace("=ns", "=::1 --rfc2136-host=spare");
    let bind = identity(&format!("{line} --rfc2136-tsig-secret-alg=hmac-sha512."));
    assert_eq!(bind["server"], "[::1]:53");
    assert_eq!(bind["tsig"]["algorithm"], "hmac-sha512");
    let aws = identity("--provider=aws AWS_DEFAULT_REGION=cn-north-1");
    assert_eq!(aws["region"], "cn-north-1");
    let webhook = identity("--provider=webhook");
    assert_eq!(webhook, json!({"url": "http://localhost:8888"}));
}

#[test]
fn the_fingerprint_follows_the_meaning_of_the_filter() {
    let plain = Sources::new(&read("").unwrap().sources).unwrap().settings();
    assert_eq!(settings("--rfc2136-min-ttl=0s --exclude-domains="), plain);
    let both = settings("--domain-filter=a.test --domain-filter=b.test");
    assert_eq!(settings("ED_DOMAIN_FILTER=B.test.\na.test"), both);
    for other in [
        "",
        "--domain-filter=a.test",
        "ED_DOMAIN_FILTER=.a.test\nb.test",
    ] {
        assert_ne!(settings(other), both);
    }
    assert_ne!(
        settings("--regex-domain-exclusion=a"),
        settings("--regex-domain-exclusion=b")
    );
}
