//! `make demo` as a newcomer runs it, but with no terminal.
//!
//! This is a test binary of its own because it runs cargo, which may replace the `zonewarden` file
//! under any test that runs beside it.

use std::{
    env,
    net::{Ipv4Addr, TcpStream},
    process::{Command, Stdio},
};

use anyhow::{Context, Result};

#[test]
fn the_demo_refuses_then_serves_then_cleans_up() -> Result<()> {
    let mut make = Command::new("make");
    // Build scripts watch the variables that cargo sets for a test, and would run again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            make.env_remove(&name);
        }
    }
    let output = make
        .arg("demo")
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stdin(Stdio::null())
        .output()?;
    let shown = String::from_utf8(output.stdout)?;
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{shown}{errors}");

    let (before_dig, dig) = shown.split_once("$ dig ").context("dig was not run")?;
    for expected in ["not granted", "192.0.2.300", "Programmed"] {
        assert!(before_dig.contains(expected), "no {expected:?} in: {shown}");
    }
    assert!(dig.contains("192.0.2.10"), "{shown}");

    let port = dig
        .split_whitespace()
        .skip_while(|word| *word != "-p")
        .nth(1);
    let port: u16 = port.context("dig was given no port")?.parse()?;
    let still_serving = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok();
    assert!(!still_serving, "BIND outlived the demo");
    Ok(())
}
