//! A Kubernetes control plane with no nodes: etcd, the API server and, if asked, a few controllers.

use std::{iter, net::SocketAddr};

use anyhow::{Context, Result};
use k8s_openapi::api::{authentication::v1::TokenRequest, core::v1::ServiceAccount};
use kube::{Api, Client, Config, api::PostParams};
use rcgen::{Certificate, KeyPair};
use serde_json::json;

use crate::{
    ApiWrite, Kube, Kubectl, Process, Scratch, audit, etcd::Etcd, free_address, object,
    subnet::Subnet, tools,
};

const ZONEWARDEN_USER: &str = "zonewarden";

pub struct Cluster {
    controller_manager: Option<Process>,
    api_server: Process,
    api_server_args: Vec<String>,
    etcd: Etcd,
    _services: Subnet,
    access: Access,
    zonewarden_token: String,
    dir: Scratch,
}

/// How a client finds the API server, trusts it and proves who it is.
struct Access {
    address: SocketAddr,
    certificate: Certificate,
    admin_token: String,
}

impl Access {
    fn kube(&self, token: &str) -> Result<Kube> {
        let mut config = Config::new(format!("https://{}", self.address).parse()?);
        config.root_cert = Some(vec![self.certificate.der().to_vec()]);
        config.auth_info.token = Some(token.into());
        // A retry would hide the refusal that a test is looking for.
        config.default_retry = false;
        Ok(Kube::new(Client::try_from(config)?))
    }

    async fn serve(&self, args: &[String], dir: &Scratch) -> Result<Process> {
        let mut api_server = Process::spawn(&tools::find("kube-apiserver")?, args, &[], dir)?;
        let kube = self.kube(&self.admin_token)?;
        api_server
            .ready(async || {
                kube.get_text("/readyz").await?;
                kube.get(&object("v1", "Namespace", "", "default")).await?;
                Ok(())
            })
            .await?;
        Ok(api_server)
    }
}

impl Cluster {
    pub async fn start() -> Result<Self> {
        let dir = Scratch::new("cluster")?;
        let etcd = Etcd::start(&dir).await?;
        let address = free_address()?;
        let services = Subnet::reserve()?;
        let serving = rcgen::generate_simple_self_signed([address.ip().to_string()])?;
        let signing = KeyPair::generate()?;
        let (admin_token, zonewarden_token) = (token(), token());
        let tokens = format!(
            "{admin_token},admin,1,system:masters\n\
             {zonewarden_token},{ZONEWARDEN_USER},2,system:masters\n"
        );
        let policy = audit::policy(ZONEWARDEN_USER).to_string();

        let file_flag = |flag: &str, name: &str, contents: String| {
            anyhow::Ok(format!("--{flag}={}", dir.write(name, contents)?))
        };
        let serving_key = serving.signing_key.serialize_pem();
        let args = [
            format!("--etcd-servers={}", etcd.url),
            format!("--bind-address={}", address.ip()),
            format!("--advertise-address={}", address.ip()),
            format!("--secure-port={}", address.port()),
            "--endpoint-reconciler-type=none".to_owned(),
            // On loopback, so that a local process can stand behind a Service.
            format!("--service-cluster-ip-range={services}"),
            "--authorization-mode=RBAC".to_owned(),
            "--service-account-issuer=https://kubernetes.default.svc".to_owned(),
            file_flag(
                "service-account-key-file",
                "sa.pub",
                signing.public_key_pem(),
            )?,
            file_flag(
                "service-account-signing-key-file",
                "sa.key",
                signing.serialize_pem(),
            )?,
            file_flag("tls-cert-file", "tls.crt", serving.cert.pem())?,
            file_flag("tls-private-key-file", "tls.key", serving_key)?,
            file_flag("token-auth-file", "tokens.csv", tokens)?,
            file_flag("audit-policy-file", "audit-policy.json", policy)?,
            file_flag("audit-log-path", "audit.log", String::new())?,
            // In megabytes. A rotation would lose count.
            "--audit-log-maxsize=10000".to_owned(),
        ];

        let access = Access {
            address,
            certificate: serving.cert,
            admin_token,
        };
        let cluster = Self {
            controller_manager: None,
            api_server: access.serve(&args, &dir).await?,
            api_server_args: args.into(),
            etcd,
            _services: services,
            access,
            zonewarden_token,
            dir,
        };
        cluster.write_kubeconfig("admin", &cluster.access.admin_token)?;
        cluster.write_kubeconfig(ZONEWARDEN_USER, &cluster.zonewarden_token)?;
        Ok(cluster)
    }

    /// Kills the API server, and starts it again on the same etcd.
    pub async fn restart_api_server(&mut self) -> Result<()> {
        self.api_server.kill();
        self.api_server = self.access.serve(&self.api_server_args, &self.dir).await?;
        Ok(())
    }

    /// Drops all of etcd's history, so that nothing can be listed or watched from before now.
    pub async fn compact(&self) -> Result<()> {
        self.etcd.compact().await
    }

    /// Without this, a deleted namespace stays for ever and owner references do nothing.
    pub fn start_controller_manager(&mut self) -> Result<()> {
        let args = [
            &format!("--kubeconfig={}", self.admin_kubeconfig()),
            "--controllers=namespace,garbagecollector,clusterrole-aggregation",
            "--leader-elect=false",
            "--secure-port=0",
        ];
        let program = tools::find("kube-controller-manager")?;
        self.controller_manager = Some(Process::spawn(&program, args, &[], &self.dir)?);
        Ok(())
    }

    /// A new administrator's client. It belongs to the calling runtime, so tests cannot share one.
    pub fn kube(&self) -> Result<Kube> {
        self.kube_with(&self.access.admin_token)
    }

    pub fn kube_with(&self, token: &str) -> Result<Kube> {
        self.access.kube(token)
    }

    /// A new token of a ServiceAccount.
    pub async fn token(&self, namespace: &str, account: &str) -> Result<String> {
        let accounts: Api<ServiceAccount> = Api::namespaced(self.kube()?.client(), namespace);
        let (params, request) = (PostParams::default(), TokenRequest::default());
        let reply = accounts.create_token_request(account, &params, &request);
        Ok(reply.await?.status.context("no token was issued")?.token)
    }

    pub fn address(&self) -> SocketAddr {
        self.access.address
    }

    pub fn kubectl(&self) -> Result<Kubectl> {
        self.kubectl_with(&self.admin_kubeconfig())
    }

    /// `kubectl` as the user of a file from [`Self::write_kubeconfig`].
    pub fn kubectl_with(&self, kubeconfig: &str) -> Result<Kubectl> {
        Kubectl::new(kubeconfig, &self.dir.file("kubectl-cache"))
    }

    pub fn admin_token(&self) -> &str {
        &self.access.admin_token
    }

    pub fn admin_kubeconfig(&self) -> String {
        self.dir.file("admin.kubeconfig")
    }

    /// For a user that nothing else runs as, so that its requests can be told apart.
    pub fn zonewarden_kubeconfig(&self) -> String {
        self.dir.file(&format!("{ZONEWARDEN_USER}.kubeconfig"))
    }

    /// The same user, through a [`crate::Relay`]. Each file needs a name of its own.
    pub fn zonewarden_kubeconfig_via(&self, server: SocketAddr, name: &str) -> Result<String> {
        self.write_kubeconfig_via(server, name, &self.zonewarden_token)
    }

    /// Writes a kubeconfig for any token, such as a ServiceAccount's, and returns its path.
    pub fn write_kubeconfig(&self, user: &str, token: &str) -> Result<String> {
        self.write_kubeconfig_via(self.address(), user, token)
    }

    /// The same, for a client that reaches the API server through a [`crate::Relay`].
    pub fn write_kubeconfig_via(
        &self,
        server: SocketAddr,
        user: &str,
        token: &str,
    ) -> Result<String> {
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "rig",
            "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": user}}],
            "users": [{"name": user, "user": {"token": token}}],
            "clusters": [{"name": "rig", "cluster": {
                "server": format!("https://{server}"),
                "certificate-authority": self.dir.file("tls.crt"),
            }}],
        });
        self.dir
            .write(&format!("{user}.kubeconfig"), config.to_string())
    }

    /// Every write made with [`Self::zonewarden_kubeconfig`] so far, oldest first.
    pub fn zonewarden_writes(&self) -> Result<Vec<ApiWrite>> {
        audit::writes(&self.dir.file("audit.log"))
    }

    /// Grows with each of those writes, and is cheap to ask for.
    pub fn audit_log_size(&self) -> Result<u64> {
        Ok(std::fs::metadata(self.dir.file("audit.log"))?.len())
    }

    /// The URI of every request by the same user to list or watch Secrets.
    pub fn zonewarden_secret_listings(&self) -> Result<Vec<String>> {
        audit::secret_listings(&self.dir.file("audit.log"))
    }

    pub fn api_server(&self) -> &Process {
        &self.api_server
    }
}

fn token() -> String {
    iter::repeat_with(fastrand::alphanumeric).take(32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{eventually, namespace};

    /// The tests of "nothing is written" would pass on an audit log that recorded nothing.
    #[tokio::test]
    async fn only_writes_by_zonewardens_user_are_counted() -> Result<()> {
        let cluster = Cluster::start().await?;
        cluster.kube()?.create(&namespace("theirs")).await?;
        let kubectl = cluster.kubectl_with(&cluster.zonewarden_kubeconfig())?;
        kubectl.apply(&[&namespace("ours")]).await?;

        let writes = eventually("the audit log", async || {
            let writes = cluster.zonewarden_writes()?;
            anyhow::ensure!(!writes.is_empty(), "it is empty");
            Ok(writes)
        })
        .await?;
        let seen: Vec<_> = writes.iter().map(|w| (&*w.verb, &*w.resource)).collect();
        assert_eq!(seen, [("create", "namespaces")]);
        Ok(())
    }
}
