//! Reads arguments and variables as ExternalDNS does, and rewrites them as clap expects them.
//!
//! No message here shows a value that could be a credential.

use clap::{Arg, ArgAction, Command};

use super::foreign;

const PREFIX: &str = "EXTERNAL_DNS_";
/// The help heading of flags that only one provider reads, before that provider's name.
const ONLY_WITH: &str = "With --provider=";
/// They have no default value, and yet an empty one is a mistake.
const NEVER_EMPTY: [&str; 3] = ["annotation-prefix", "filename", "source"];

/// One use of a flag. A switch has the value `true` or `false`.
struct Given {
    name: String,
    value: String,
    variable: Option<String>,
}

#[derive(Debug, Default)]
pub struct Rewritten {
    /// Each is `--name` or `--name=value`.
    pub arguments: Vec<String>,
    /// The flags and variables that have no effect.
    pub ignored: Vec<String>,
    /// The flags that came from a variable, each with that variable.
    pub variables: Vec<(String, String)>,
}

pub fn rewrite(
    command: &Command,
    arguments: &[String],
    variables: &[(String, String)],
) -> Result<Rewritten, String> {
    let mut rewritten = Rewritten::default();
    let mut all = read_arguments(command, arguments)?;
    let mut more = read_variables(command, variables, &mut rewritten.ignored);
    more.retain(|given| all.iter().all(|flag| flag.name != given.name));
    all.append(&mut more);

    let is_given =
        |name: &str, value: &str| all.iter().any(|it| it.name == name && it.value == value);
    for (index, given) in all.iter().enumerate() {
        let Given { name, value, .. } = given;
        let Some(flag) = find(command, name) else {
            match foreign::verdict(name) {
                // Clap says that it is unknown, and what may have been meant.
                None => rewritten.arguments.push(format!("--{name}")),
                Some(verdict) if !verdict.forbids(value, is_given) => rewritten.ignore(given),
                Some(_) => return Err(given.unimplemented("", "see docs/manual/flags.md")),
            }
            continue;
        };
        if let Some(advice) = foreign::advice(name, value) {
            return Err(given.unimplemented(&format!("={value}"), advice));
        }
        let provider = flag
            .get_help_heading()
            .and_then(|it| it.strip_prefix(ONLY_WITH));
        if provider.is_some_and(|all| !all.split('|').any(|it| is_given("provider", it))) {
            rewritten.ignore(given);
        } else if is_switch(flag) {
            let is_last = all[index + 1..].iter().all(|later| later.name != *name);
            let spelled = match truth(value) {
                Some(true) => name.clone(),
                Some(false) => format!("no-{name}"),
                None => {
                    return Err(format!(
                        "{} is a switch: give true or false",
                        given.origin()
                    ));
                }
            };
            // Only a switch that is on by default has a flag to turn it off.
            if is_last && find(command, &spelled).is_some() {
                rewritten.arguments.push(format!("--{spelled}"));
            }
        } else if !value.is_empty()
            || !flag.get_default_values().is_empty()
            || NEVER_EMPTY.contains(&name.as_str())
        {
            rewritten.arguments.push(format!("--{name}={value}"));
            let variable = given.variable.clone();
            rewritten
                .variables
                .extend(variable.map(|it| (name.clone(), it)));
        }
    }
    Ok(rewritten)
}

fn read_arguments(command: &Command, arguments: &[String]) -> Result<Vec<Given>, String> {
    let mut all = Vec::new();
    let mut words = arguments.iter().enumerate().peekable();
    while let Some((index, word)) = words.next() {
        let spelled_out = spell_out(command, word);
        let word = spelled_out.as_ref().unwrap_or(word);
        let Some(word) = word.strip_prefix("--").filter(|word| !word.is_empty()) else {
            return Err(format!(
                "argument {} is neither a flag nor a flag's value; write --name=value",
                index + 1
            ));
        };
        let is_negatable =
            |name: &&str| find(command, name).map_or(foreign::verdict(name).is_some(), is_switch);
        let (name, value) = match (
            word.split_once('='),
            word.strip_prefix("no-").filter(is_negatable),
        ) {
            (Some(pair), _) => pair,
            (None, Some(name)) => (name, "false"),
            (None, None) if find(command, word).is_some_and(is_switch) => (word, "true"),
            (None, None) => match words.next_if(|(_, next)| !next.starts_with("--")) {
                Some((_, value)) => (word, value.as_str()),
                None if find(command, word).is_some() => {
                    return Err(format!("--{word} needs a value"));
                }
                None => (word, "true"),
            },
        };
        // A flag and its value in one word would be shown whole, as an unknown flag.
        if !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        {
            return Err(format!(
                "argument {} is not a flag's name; write --name=value",
                index + 1
            ));
        }
        all.push(Given {
            name: name.into(),
            value: value.into(),
            variable: None,
        });
    }
    Ok(all)
}

/// `-f`, `-fVALUE` or `-f=VALUE` in its long form.
fn spell_out(command: &Command, word: &str) -> Option<String> {
    let mut rest = word.strip_prefix('-')?.chars();
    let short = rest.next()?;
    let mut flags = command.get_arguments();
    let long = flags.find(|it| it.get_short() == Some(short))?.get_long()?;
    Some(match rest.as_str() {
        "" => format!("--{long}"),
        value => format!("--{long}={}", value.strip_prefix('=').unwrap_or(value)),
    })
}

fn read_variables(
    command: &Command,
    variables: &[(String, String)],
    ignored: &mut Vec<String>,
) -> Vec<Given> {
    let mut all = Vec::new();
    for (variable, value) in variables {
        let Some(rest) = variable.strip_prefix(PREFIX) else {
            continue;
        };
        if value.is_empty() || is_service_link(variable, value) {
            continue;
        }
        let name = rest.to_ascii_lowercase().replace('_', "-");
        let flag = find(command, &name);
        let values: Vec<&str> = match flag.map(Arg::get_action) {
            Some(ArgAction::Append) => value.lines().filter(|line| !line.is_empty()).collect(),
            Some(_) => vec![value],
            None if foreign::verdict(&name).is_none() => {
                ignored.push(format!("{variable} (no such flag)"));
                continue;
            }
            None if truth(value) == Some(false) => vec!["false"],
            None => vec![value],
        };
        all.extend(values.into_iter().map(|value| Given {
            name: name.clone(),
            value: value.into(),
            variable: Some(variable.clone()),
        }));
    }
    all
}

/// Whether Kubernetes set this variable, for a Service whose name starts with `external-dns`.
fn is_service_link(variable: &str, value: &str) -> bool {
    let is_address = ["tcp://", "udp://", "sctp://"]
        .iter()
        .any(|it| value.starts_with(it));
    let mut after_port = variable.split("_PORT_").skip(1);
    variable.ends_with("_SERVICE_HOST")
        || variable.contains("_SERVICE_PORT")
        || (variable.ends_with("_PORT") && is_address)
        || after_port.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn find<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    let mut flags = command.get_arguments();
    flags.find(|flag| flag.get_long() == Some(name))
}

fn is_switch(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::SetTrue)
}

/// Go's spellings.
fn truth(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "1" => Some(true),
        "false" | "f" | "0" => Some(false),
        _ => None,
    }
}

impl Given {
    fn origin(&self) -> String {
        let variable = self.variable.clone();
        variable.unwrap_or_else(|| format!("--{}", self.name))
    }

    fn unimplemented(&self, shown: &str, advice: &str) -> String {
        format!(
            "{}{shown} is an ExternalDNS flag that Zonewarden does not implement, \
             and ignoring it could change records; {advice}",
            self.origin()
        )
    }
}

impl Rewritten {
    fn ignore(&mut self, given: &Given) {
        if !self.ignored.contains(&given.origin()) {
            self.ignored.push(given.origin());
        }
    }
}
