//! Ingresses: the hosts of the rules, the TLS section and the annotation, at the load balancer.

use serde::Deserialize;

use super::{Balanced, Body, Reading};
use crate::input::Input;

const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    ingress_class_name: String,
    rules: Vec<Rule>,
    tls: Vec<Tls>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rule {
    host: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tls {
    hosts: Vec<String>,
}

pub fn read(input: &Input) -> Reading {
    let Body::<Spec, Balanced> { spec, status } = input.parse()?;
    let (flags, annotations) = (input.flags, &input.annotations);
    let class = Some(&spec.ingress_class_name)
        .filter(|class| !class.is_empty())
        .or(annotations.all.get(CLASS_ANNOTATION));
    if !flags.ingress_class.is_empty() && !class.is_some_and(|it| flags.ingress_class.contains(it))
    {
        return Ok(None);
    }

    let mut draft = input.draft().with_routing(annotations);
    let from = match annotations.host_sources("ingress-hostname-source") {
        Ok(from) => from,
        Err(why) => {
            draft.lose(why);
            return Ok(input.finish(draft));
        }
    };
    let mut hosts = Vec::new();
    if from.spec && !flags.ignore_ingress_rules_spec {
        hosts.extend(spec.rules.into_iter().map(|rule| rule.host));
    }
    if from.spec && !flags.ignore_ingress_tls_spec {
        hosts.extend(spec.tls.into_iter().flat_map(|tls| tls.hosts));
    }
    if from.annotation {
        hosts.extend(annotations.hosts("hostname"));
    }
    hosts.retain(|host| !host.is_empty());
    match input.template_hosts(&hosts) {
        Ok(more) => hosts.extend(more),
        Err(why) => draft.lose(why),
    }
    crate::flags::as_set(&mut hosts);

    let targets = annotations.targets().unwrap_or_else(|| status.targets());
    draft.point_all(&hosts, &targets, Balanced::BLANK);
    Ok(input.finish(draft))
}
