//! The command line: what it refuses, what it watches, and its fingerprint.

use crate::fixture::start;

#[test]
fn a_bad_value_is_refused_with_its_flag() {
    for flag in [
        "--source=istio",
        "--source=service,ingress",
        "--unstructured-resource=configmaps",
        "--unstructured-resource=certificates.cert-manager.io",
        "--unstructured-resource=../pods.v1",
        "--unstructured-resource=secrets.v1",
        "--unstructured-resource=a.v1.example.org --unstructured-resource=a.v2.example.org",
        "--namespace=a,b",
        "--label-filter=a in (b",
        "--label-filter=a,,b",
        "--label-filter=a=b c",
        "--annotation-filter=a>1",
        "--annotation-prefix=example.org",
        "--service-type-filter=Headless",
        "--pod-source-domain=a..b",
        "--managed-record-types=NAPTR",
        "--target-net-filter=192.0.2.1",
        "--exclude-target-net=192.0.2.0/33",
        "--default-targets=192.0.2.1:80",
        "--force-default-targets",
        "--min-ttl=1d",
    ] {
        let error = start(flag)
            .err()
            .unwrap_or_else(|| panic!("{flag} was taken"));
        assert!(error.contains(flag.split('=').next().unwrap()), "{error}");
    }
    let error = start("--source=unstructured").err().unwrap();
    assert!(error.contains("--unstructured-resource"), "{error}");
}

#[test]
fn only_what_the_sources_need_is_watched() {
    for (flags, wanted) in [
        ("", ""),
        ("--source=ingress --source=ingress", "ingresses=ingress"),
        (
            "--source=service",
            "services=service endpointslices pods nodes",
        ),
        (
            "--source=service --service-type-filter=LoadBalancer",
            "services=service",
        ),
        (
            "--source=service --service-type-filter=NodePort",
            "services=service endpointslices nodes",
        ),
        ("--source=pod --source=node", "nodes=node pods=pod nodes"),
        ("--source=crd", "dnsendpoints=crd"),
        (
            "--source=gateway-tcproute --source=gateway-tlsroute",
            "tlsroutes=tlsroute tcproutes=tcproute gateways",
        ),
        (
            "--source=unstructured --unstructured-resource=pods.v1 \
             --unstructured-resource=as.v2.b.c",
            "pods=pods as=as.b.c",
        ),
    ] {
        let sources = start(flags).unwrap();
        let watched = sources.resources().iter().map(|it| match &it.source {
            Some(holder) => format!("{}={holder}", it.plural),
            None => it.plural.clone(),
        });
        assert_eq!(watched.collect::<Vec<_>>().join(" "), wanted);
    }
}

#[test]
fn filters_narrow_only_the_watches_that_publish() {
    let flags = "--source=gateway-httproute --namespace=shop --label-filter=b in (y, x), a==, !c";
    let sources = start(flags).unwrap();
    let [routes, gateways] = sources.resources() else {
        panic!("{:?}", sources.resources());
    };
    assert_eq!(routes.label_selector, "a=,b in (x,y),!c");
    assert_eq!(routes.namespace.as_deref(), Some("shop"));
    assert_eq!(
        (&*gateways.label_selector, &gateways.namespace),
        ("", &None)
    );
    assert!(!routes.built_in);
}

#[test]
fn the_settings_change_only_with_their_meaning() {
    let settings = |flags| start(flags).unwrap().settings();
    for (one, other, same) in [
        (
            "--source=pod --source=node",
            "--source=node --source=pod --source=pod",
            true,
        ),
        ("--label-filter=a=1,b", "--label-filter=b, a in (1)", true),
        (
            "--fqdn-template=a --fqdn-template=b",
            "--fqdn-template=b --fqdn-template=a",
            true,
        ),
        ("--min-ttl=60", "--min-ttl=1m", true),
        ("", "--enable-legacy-annotation-prefix --namespace=", true),
        (
            "",
            "--no-aws-evaluate-target-health --aws-evaluate-target-health",
            true,
        ),
        ("", "--no-aws-evaluate-target-health", false),
        ("", "--annotation-prefix=external-dns.kubernetes.io/", false),
        ("", "--exclude-record-types=AAAA", false),
        ("--fqdn-template=a", "--target-template=a", false),
        ("--label-filter=a", "--label-filter=!a", false),
    ] {
        assert_eq!(settings(one) == settings(other), same, "{one} / {other}");
    }
}
