//! What the path of a request to the API server names.

use zonewarden_rules::object::ObjectKey;

use super::objects::Kind;

pub struct Target {
    pub kind: Kind,
    /// With no name for a collection.
    pub key: ObjectKey,
    pub is_status: bool,
}

impl Target {
    pub fn parse(path: &str) -> Option<Self> {
        let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
        let (group, rest) = match &parts[..] {
            ["api", _, rest @ ..] => ("", rest),
            ["apis", group, _, rest @ ..] => (*group, rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            _ => ("", rest),
        };
        let (plural, name, is_status) = match rest {
            [plural] => (plural, "", false),
            [plural, name] => (plural, *name, false),
            [plural, name, "status"] => (plural, *name, true),
            _ => return None,
        };
        Some(Self {
            kind: Kind::new(group, plural),
            key: ObjectKey::new(namespace, name),
            is_status,
        })
    }
}
