//! An identity's credentials: the SDK's default chain, then each role in turn.
//!
//! Every renewal asks STS whose they are, so credentials of another account never sign a request.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_config::identity::IdentityCache;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::ProvideCredentials;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};
use zonewarden_crds::Reason;
use zonewarden_crds::route53::{Role, Route53IdentitySpec};

use super::failure::Failure;
use crate::IdentityError;

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const CALL_DEADLINE: Duration = Duration::from_secs(20);
/// Credentials are replaced this long before they expire.
const MARGIN: Duration = Duration::from_secs(120);
/// Credentials that last this long are used while another caller renews them.
const SLACK: Duration = Duration::from_secs(5);
/// How long after a failed renewal no request tries another.
const COOLDOWN: Duration = Duration::from_secs(15);

pub struct Keys {
    source: Source,
    current: Arc<Mutex<Credentials>>,
    /// Lets one caller renew for all. Holds when and how the last renewal failed, if it did.
    renewing: tokio::sync::Mutex<Option<(Instant, IdentityError)>>,
}

struct Source {
    spec: Route53IdentitySpec,
    config: SdkConfig,
}

impl Keys {
    pub async fn obtain(spec: Route53IdentitySpec) -> Result<Self, IdentityError> {
        let config = configure(&spec).await;
        Self::with_config(spec, config).await
    }

    /// The account that a spec leads to, whichever it names.
    pub async fn account_of(spec: Route53IdentitySpec) -> Result<String, IdentityError> {
        let config = configure(&spec).await;
        let source = Source { spec, config };
        source.account(source.unchecked().await?).await
    }

    pub async fn with_config(
        spec: Route53IdentitySpec,
        config: SdkConfig,
    ) -> Result<Self, IdentityError> {
        let source = Source { spec, config };
        Ok(Self {
            current: Arc::new(source.credentials().await?.into()),
            source,
            renewing: tokio::sync::Mutex::default(),
        })
    }

    pub fn account(&self) -> &str {
        &self.source.spec.account_id
    }

    /// A client that signs with whatever credentials are current.
    pub fn client(&self) -> aws_sdk_route53::Client {
        let current = self.current.clone();
        let provider =
            provide_credentials_fn(move || std::future::ready(Ok(current.lock().clone())));
        let config = aws_sdk_route53::config::Builder::from(&self.source.config);
        aws_sdk_route53::Client::from_conf(config.credentials_provider(provider).build())
    }

    pub async fn renew(&self) -> Result<(), IdentityError> {
        let credentials = self.source.credentials().await?;
        *self.current.lock() = credentials;
        Ok(())
    }

    /// Renews credentials that are about to expire. Fails only once they have.
    pub async fn keep_fresh(&self) -> Result<(), IdentityError> {
        let mut failed = match self.renewing.try_lock() {
            Ok(turn) => turn,
            Err(_) if self.last_for(SLACK) => return Ok(()),
            Err(_) => self.renewing.lock().await,
        };
        if self.last_for(MARGIN) {
            return Ok(());
        }
        let result = match &*failed {
            Some((at, error)) if at.elapsed() < COOLDOWN => Err(error.clone()),
            _ => {
                let result = self.renew().await;
                *failed = result.clone().err().map(|error| (Instant::now(), error));
                result
            }
        };
        match result {
            Err(_) if self.last_for(Duration::ZERO) => Ok(()),
            result => result,
        }
    }

    fn last_for(&self, duration: Duration) -> bool {
        let expiry = self.current.lock().expiry();
        expiry.is_none_or(|expiry| expiry > SystemTime::now() + duration)
    }
}

impl Source {
    async fn credentials(&self) -> Result<Credentials, IdentityError> {
        let credentials = self.unchecked().await?;
        self.check_account(credentials.clone()).await?;
        Ok(credentials)
    }

    async fn unchecked(&self) -> Result<Credentials, IdentityError> {
        let mut credentials = self.runtime().await.ok_or_else(|| IdentityError {
            reason: Reason::CredentialUnavailable,
            message: "the AWS SDK gets no credentials in Zonewarden's pod; give its service \
                      account a role through Pod Identity or IRSA"
                .into(),
        })?;
        for role in &self.spec.assume_role_chain {
            credentials = self.assume(role, credentials).await?;
        }
        Ok(credentials)
    }

    /// The chain's errors are dropped, since they can quote a file or a program's output.
    async fn runtime(&self) -> Option<Credentials> {
        let chain = self.config.credentials_provider()?;
        timeout(CALL_DEADLINE, chain.provide_credentials())
            .await
            .ok()?
            .ok()
    }

    async fn assume(&self, role: &Role, caller: Credentials) -> Result<Credentials, IdentityError> {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let refused = |code: &str| IdentityError {
            reason: Reason::AssumeRoleFailed,
            message: format!(
                "STS does not grant {} ({code}); check the role's trust policy, externalID and \
                 sessionName, and that the caller may use sts:AssumeRole",
                role.role_arn
            ),
        };
        let request = self
            .sts(caller)
            .assume_role()
            .role_arn(&role.role_arn)
            .role_session_name(given(&role.session_name).unwrap_or_else(|| "zonewarden".into()))
            .set_external_id(given(&role.external_id));
        let answer = request.send().await;
        let answer = answer.map_err(|error| Failure::from(error).of_identity(refused))?;
        let granted = answer
            .credentials
            .ok_or_else(|| refused("no credentials in the answer"))?;
        Ok(Credentials::new(
            granted.access_key_id,
            granted.secret_access_key,
            Some(granted.session_token),
            granted.expiration.try_into().ok(),
            "assumeRoleChain",
        ))
    }

    async fn account(&self, credentials: Credentials) -> Result<String, IdentityError> {
        let rejected = |code: &str| IdentityError {
            reason: Reason::CredentialRejected,
            message: format!(
                "STS rejects the credentials ({code}); replace them, or \
                 check spec.region and the clock"
            ),
        };
        let answer = self.sts(credentials).get_caller_identity().send().await;
        let answer = answer.map_err(|error| Failure::from(error).of_identity(rejected))?;
        Ok(answer.account().unwrap_or("unknown").into())
    }

    async fn check_account(&self, credentials: Credentials) -> Result<(), IdentityError> {
        let (reached, wanted) = (self.account(credentials).await?, &self.spec.account_id);
        if reached == *wanted {
            return Ok(());
        }
        Err(IdentityError {
            reason: Reason::AccountMismatch,
            message: format!(
                "the credentials are those of account {reached}, not {wanted}; correct \
                 spec.accountID, or end spec.assumeRoleChain with a role in that account"
            ),
        })
    }

    fn sts(&self, credentials: Credentials) -> aws_sdk_sts::Client {
        let config = aws_sdk_sts::config::Builder::from(&self.config);
        aws_sdk_sts::Client::from_conf(config.credentials_provider(credentials).build())
    }
}

async fn configure(spec: &Route53IdentitySpec) -> SdkConfig {
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(CONNECT_DEADLINE)
        .operation_timeout(CALL_DEADLINE);
    aws_config::defaults(BehaviorVersion::latest())
        .region(Region::new(spec.region.clone()))
        // The SDK would send a write again whose fate it does not know, and outside the budget.
        .retry_config(RetryConfig::disabled())
        .timeout_config(timeouts.build())
        .identity_cache(IdentityCache::no_cache())
        .load()
        .await
}
