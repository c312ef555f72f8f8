//! The Headlamp plugin's scripts, which drive it in Chromium.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{Manifest, tools};

/// Runs Node in the plugin's folder, and returns what it prints. `rig` has what the script needs to
/// know: at least `kubeconfigs`, the administrator's first. The plugin must be built: `make plugin`.
pub async fn run(node_args: &[&str], rig: Value) -> Result<String> {
    let rig = rig.with(json!({
        "chromium": tools::find("chromium")?,
        "kubectl": tools::find("kubectl")?,
        "nsupdate": tools::find("nsupdate")?,
    }));
    let variable = format!("ZONEWARDEN_RIG={rig}");
    let args = [&["--chdir=headlamp", &variable, "node"], node_args].concat();
    let output = tools::run(&tools::find("env")?, &args, "").await?;
    Ok(output.succeeded()?.stdout)
}
