//! Objects of any kind: hosts and targets come from annotations and templates.

use crate::input::Input;
use crate::object::Content;
use crate::target::Targets;

pub fn read(input: &Input) -> Option<Content> {
    let mut draft = input.draft();
    let annotated = input.annotations.targets().unwrap_or_else(Targets::none);
    let hosts = input.annotations.hosts("hostname");
    draft.point_all(&hosts, &annotated, "there is no target annotation");
    input
        .rendered(&[])
        .apply(input.flags, &mut draft, |draft, hosts| {
            let targets = match input.render(&input.templates.targets) {
                Ok(texts) => Targets::parse(texts),
                Err(why) => Targets(Err(why)),
            };
            draft.point_all(hosts, &targets, "--target-template gave none");
        });
    input.finish(draft)
}
