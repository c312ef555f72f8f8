//! The credential that came with the flags. It stays in memory, and serves one identity.

use tokio::fs::File;
use tokio::io::AsyncReadExt;
use zonewarden_crds::Reason;
use zonewarden_providers::IdentityError;
use zonewarden_rules::object::Identity;
use zonewarden_rules::shorthand::{Credential, made_for};

use crate::engine::Engine;

const MAX_FILE: u64 = 64 << 10;

impl Engine {
    /// Only the identity as the flags describe it gets the credential, or an edit to that object
    /// could send it elsewhere.
    pub async fn credential_from_flags(
        &self,
        identity: &Identity,
    ) -> Result<Vec<u8>, IdentityError> {
        let meta = &identity.metadata;
        let flags = self.settings.shorthand.as_ref().filter(|flags| {
            made_for(meta, &self.settings.namespace).is_some()
                && *meta.name == flags.service.object_name()
                && identity.spec == flags.identity
        });
        let flags = flags.ok_or_else(|| {
            unavailable(
                "Zonewarden's flags do not describe this identity, so their credential is not \
                 for it; give those flags again, or name a Secret"
                    .into(),
            )
        })?;
        read(flags.credential.as_ref()).await
    }
}

pub async fn read(credential: Option<&Credential>) -> Result<Vec<u8>, IdentityError> {
    let mut content = Vec::new();
    match credential {
        None => {}
        Some(Credential::Text(text)) => content.extend(text.bytes()),
        Some(Credential::File(path)) => {
            let read = async {
                let mut file = File::open(path).await?.take(MAX_FILE);
                file.read_to_end(&mut content).await
            };
            let failed = |error| unavailable(format!("cannot read {}: {error}", path.display()));
            read.await.map_err(failed)?;
        }
    }
    Ok(content)
}

fn unavailable(message: String) -> IdentityError {
    IdentityError {
        reason: Reason::CredentialUnavailable,
        message,
    }
}
