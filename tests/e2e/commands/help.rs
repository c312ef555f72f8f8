//! `--help`, completions and colour.

use std::path::Path;

use anyhow::Result;
use zonewarden_rig::{Scratch, tools};

use crate::world::{assert_mentions, binary};

pub const ESCAPE: char = '\x1b';

async fn printed(args: &[&str]) -> Result<String> {
    Ok(tools::run(&binary(), args, "").await?.succeeded()?.stdout)
}

/// What a terminal is sent, with only these of the variables that bear on colour.
pub async fn on_terminal(variables: &str, args: &str) -> Result<String> {
    let command = format!(
        "env -u NO_COLOR -u CLICOLOR -u CLICOLOR_FORCE TERM=xterm {variables} '{}' {args}",
        binary().display()
    );
    let args = ["--quiet", "--command", &command, "/dev/null"];
    Ok(tools::run(&tools::find("script")?, &args, "").await?.stdout)
}

async fn commands() -> Result<Vec<String>> {
    let help = printed(&["--help"]).await?;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    let names: Vec<String> = names.filter(|it| *it != "help").map(Into::into).collect();
    assert!(names.contains(&"status".into()), "{help}");
    Ok(names)
}

#[tokio::test]
async fn every_help_has_examples_whose_flags_it_describes() -> Result<()> {
    let commands = commands().await?;
    for command in commands.iter().map(String::as_str).chain([""]) {
        let args: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
        let help = printed(&args).await?;
        let (described, examples) = help.rsplit_once("\nExample").expect(&help);
        let start = format!("zonewarden {command}");
        assert_mentions(examples, &[&start]);
        let own = examples.lines().filter_map(|line| line.split_once(&start));
        for (_, rest) in own.filter(|(_, rest)| !command.is_empty() || rest.starts_with('-')) {
            let words = rest.split([' ', '=']).take_while(|word| *word != "|");
            let flags: Vec<_> = words.filter(|word| word.starts_with('-')).collect();
            assert_mentions(described, &flags);
        }
    }
    Ok(())
}

#[tokio::test]
async fn bash_completes_commands_flags_and_values() -> Result<()> {
    let script = printed(&["completions", "bash"]).await?;
    let dir = Scratch::new("completions")?;
    let script = dir.write("zonewarden.bash", script)?;
    let complete = r#"source "$0"; COMP_WORDS=(zonewarden "$@"); COMP_CWORD=$#
        _zonewarden zonewarden "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("stat", "status"),
        ("status --cont", "--context"),
        ("status --output j", "json"),
        ("--txt-owner", "--txt-owner-id"),
    ] {
        let args = ["-c", complete, &script]
            .into_iter()
            .chain(typed.split(' '));
        let output = tools::run(Path::new("bash"), &Vec::from_iter(args), "").await?;
        assert_eq!(output.succeeded()?.stdout.trim(), offered);
    }
    Ok(())
}

#[tokio::test]
async fn the_other_shells_scripts_name_every_command() -> Result<()> {
    let commands = commands().await?;
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        let script = printed(&["completions", shell]).await?;
        assert_mentions(
            &script,
            &Vec::from_iter(commands.iter().map(String::as_str)),
        );
    }
    let refused = tools::run(&binary(), &["completions", "csh"], "").await?;
    assert!(!refused.success);
    assert_mentions(&refused.stderr, &["csh", "bash"]);
    Ok(())
}

#[tokio::test]
async fn help_has_colour_only_on_a_terminal_and_not_under_no_color() -> Result<()> {
    assert!(on_terminal("", "--help").await?.contains(ESCAPE));
    for help in [
        on_terminal("NO_COLOR=1", "--help").await?,
        on_terminal("", "--help | cat").await?,
    ] {
        assert!(help.contains("Usage:") && !help.contains(ESCAPE), "{help}");
    }
    Ok(())
}
