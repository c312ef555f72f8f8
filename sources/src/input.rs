//! One object on its way in: its metadata, its annotations and the JSON that the rest is read from.

use std::cell::OnceCell;
use std::sync::Arc;

use serde::Deserialize;
use zonewarden_rules::object::{Bare, Meta};
use zonewarden_rules::source::{Note, Output};

use crate::annotations::Annotations;
use crate::draft::Draft;
use crate::flags::{Flags, Source};
use crate::object::Content;
use crate::resource::Role;
use crate::template::{Data, Rendered, Template, Templates};
use crate::{Sources, note};

pub struct Input<'a> {
    pub flags: &'a Flags,
    pub templates: &'a Templates,
    pub role: Role,
    pub kind: &'a str,
    pub api_version: &'a str,
    pub json: &'a str,
    pub metadata: Meta,
    pub annotations: Annotations<'a>,
    /// Made only if a template runs.
    data: OnceCell<serde_json::Result<Data>>,
}

impl<'a> Input<'a> {
    pub fn new(
        sources: &'a Sources,
        role: Role,
        kind: &'a str,
        api_version: &'a str,
        json: &'a str,
    ) -> serde_json::Result<Self> {
        let Bare { mut metadata } = serde_json::from_str(json)?;
        let annotations = std::mem::take(&mut metadata.annotations);
        Ok(Self {
            flags: &sources.flags,
            templates: &sources.templates,
            role,
            kind,
            api_version,
            json,
            metadata,
            annotations: Annotations::new(&sources.flags, annotations),
            data: OnceCell::new(),
        })
    }

    pub fn parse<T: Deserialize<'a>>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.json)
    }

    /// Whether the object passes the filters that all sources share.
    pub fn is_selected(&self, source: Source) -> bool {
        self.is_watched()
            && self.flags.label_filter.matches(&self.metadata.labels)
            && self.flags.annotation_filter.matches(&self.annotations.all)
            && (source == Source::Crd || !self.annotations.is_for_another_controller())
    }

    fn is_watched(&self) -> bool {
        let own = &*self.metadata.namespace;
        own.is_empty()
            || self
                .flags
                .namespace
                .as_deref()
                .is_none_or(|only| only == own)
    }

    pub fn draft(&self) -> Draft {
        Draft::new(&self.annotations).with_ttl(&self.annotations)
    }

    /// The items that one flag's templates give for this object.
    pub fn render(&self, template: &Template) -> Result<Vec<String>, Note> {
        if template.is_empty() {
            return Ok(Vec::new());
        }
        match self.data.get_or_init(|| Data::new(self)) {
            Ok(data) => template.render(data),
            Err(why) => Err(note(
                "InvalidObject",
                format!("Templates cannot read the object: {why}"),
            )),
        }
    }

    /// The hosts from `--fqdn-template`. They give way to `own` hosts that have the same targets.
    pub fn template_hosts(&self, own: &[String]) -> Result<Vec<String>, Note> {
        if own.is_empty() || self.flags.combine_fqdn_annotation {
            self.render(&self.templates.hosts)
        } else {
            Ok(Vec::new())
        }
    }

    /// [`Input::template_hosts`], and the pairs from `--fqdn-target-template`.
    pub fn rendered(&self, own: &[String]) -> Rendered {
        Rendered {
            pairs: self.render(&self.templates.pairs),
            hosts: self.template_hosts(own),
        }
    }

    /// The cached form of an object that depends on no other, if it has anything to say.
    pub fn finish(&self, draft: Draft) -> Option<Content> {
        let output = draft.finish(self.flags);
        let silent = Output {
            zone: output.zone.clone(),
            ..Output::default()
        };
        (output != silent).then(|| Content::Output(Arc::new(output)))
    }
}

/// As much as can be told of an object whose metadata does not parse.
pub fn identity(json: &str) -> Meta {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Object {
        metadata: serde_json::Value,
    }
    let Object { metadata } = serde_json::from_str(json).unwrap_or_default();
    let text = |field: &str| metadata[field].as_str().unwrap_or_default();
    Meta {
        namespace: text("namespace").into(),
        name: text("name").into(),
        uid: text("uid").into(),
        resource_version: text("resourceVersion").parse().unwrap_or_default(),
        ..Meta::default()
    }
}
