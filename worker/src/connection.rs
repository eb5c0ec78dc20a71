//! One connection to a coordinator.

use std::{
    io::ErrorKind,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use anyhow::{Context, Result};
use gamesweep_proto::{
    self as proto, CLASS_KEY, JoinFile, SERVER_NAME, TOKEN_KEY, VERSION_KEY,
    coordinator_client::CoordinatorClient,
};
use gamesweep_schemas::{Class, VERSION, bad_input, files};
use tonic::{
    Code, Request, Response, Status, Streaming,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint},
};

/// Where a coordinator is to be found.
#[derive(Clone, Debug)]
pub struct Target {
    pub join_file: PathBuf,
    /// An address to try before the one in the file.
    pub address: Option<String>,
}

impl Target {
    /// The join file as it is now; `None` if it is not there yet.
    pub fn read(&self) -> Result<Option<JoinFile>> {
        let refuse = |cause: String| {
            bad_input!("cannot use the join file {}: {cause}", self.join_file.display())
        };
        match files::read(&self.join_file, JoinFile::MAX_BYTES) {
            // One that is being copied here may be empty for a moment.
            Ok(bytes) if bytes.is_empty() => Ok(None),
            Ok(bytes) => gamesweep_sweeps::decode(&bytes)
                .and_then(|text| JoinFile::from_toml(&text))
                .map(Some)
                .map_err(refuse),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) if error.kind() == ErrorKind::StaleNetworkFileHandle => Ok(None),
            Err(error) => Err(refuse(error.to_string())),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Authorization(AsciiMetadataValue);

impl Interceptor for Authorization {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert(TOKEN_KEY, self.0.clone());
        request.metadata_mut().insert(VERSION_KEY, AsciiMetadataValue::from_static(VERSION));
        Ok(request)
    }
}

pub(crate) type Client = CoordinatorClient<InterceptedService<Channel, Authorization>>;

type Chunks = Result<Response<Streaming<proto::Chunk>>, Status>;

pub struct Connection {
    client: Client,
    pub address: String,
    broken: AtomicBool,
}

impl Connection {
    /// Connects. A refusal that trying again will not change is a `BadInput`.
    pub async fn open(target: &Target, join: &JoinFile) -> Result<Self> {
        let refuse =
            |cause| bad_input!("cannot use the join file {}: {cause}", target.join_file.display());
        if join.stopped {
            let path = target.join_file.display();
            return Err(
                Class::Transport.error(format!("{path} says that its coordinator has stopped"))
            );
        }
        let token = format!("Bearer {}", join.token)
            .parse()
            .map_err(|_| refuse("its token is not valid"))?;
        let tls = ClientTlsConfig::new()
            .ca_certificate(Certificate::from_pem(&join.certificate))
            .domain_name(SERVER_NAME);
        let mut failures = Vec::new();
        for address in target.address.iter().chain([&join.address]) {
            let Ok(endpoint) = Endpoint::from_shared(format!("https://{address}")) else {
                failures.push(format!("`{address}` is not HOST:PORT"));
                continue;
            };
            let endpoint = endpoint
                .tls_config(tls.clone())
                .map_err(|_| refuse("its certificate is not valid"))?
                .connect_timeout(Duration::from_secs(5))
                .http2_keep_alive_interval(Duration::from_secs(10))
                .keep_alive_timeout(Duration::from_secs(20));
            let attempt = tokio::time::timeout(Duration::from_secs(20), endpoint.connect());
            let error = match attempt.await {
                Ok(Ok(channel)) => {
                    let client = CoordinatorClient::with_interceptor(channel, Authorization(token));
                    let broken = AtomicBool::new(false);
                    return Ok(Self { client, address: address.clone(), broken });
                }
                Ok(Err(error)) => anyhow::Error::new(error).root_cause().to_string(),
                Err(_) => "it does not answer".to_owned(),
            };
            if error.contains("certificate") {
                return Err(bad_input!(
                    "the coordinator at {address} does not have the certificate in {}, so that file is \
                     another run's ({error})",
                    target.join_file.display()
                ));
            }
            failures.push(format!("{address}: {error}"));
        }
        let failures = failures.join(", or at ");
        Err(Class::Transport.error(format!("cannot reach the coordinator at {failures}")))
    }

    pub(crate) fn client(&self) -> Client {
        self.client.clone()
    }

    pub(crate) fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    pub(crate) fn mark_broken(&self) {
        self.broken.store(true, Ordering::Relaxed);
    }

    /// Unwraps a call's reply. If the connection failed, it is marked as broken, and the worker
    /// makes a new one.
    pub(crate) fn reply<T>(&self, reply: Result<Response<T>, Status>) -> Result<T> {
        reply.map(Response::into_inner).map_err(|status| self.failure(&status))
    }

    /// Turns a status into an error. One that comes with a class other than `Transport` is the
    /// coordinator's answer. Any other marks the connection as broken.
    fn failure(&self, status: &Status) -> anyhow::Error {
        let class = status.metadata().get(CLASS_KEY);
        let class = class.and_then(|class| serde_json::from_slice::<Class>(class.as_bytes()).ok());
        let address = &self.address;
        let message = status.message();
        if let Some(class) = class.filter(|&class| class != Class::Transport) {
            return class.error(format!("the coordinator at {address}: {message}"));
        }
        self.mark_broken();
        match status.code() {
            Code::Unauthenticated | Code::PermissionDenied => {
                bad_input!("the coordinator at {address} turned us away: {message}")
            }
            _ => Class::Transport.error(format!("lost the coordinator at {address}: {message}")),
        }
    }

    /// The next chunk of a stream. It is an error if the stream ends before a chunk that is `last`.
    pub(crate) async fn next_chunk(
        &self,
        chunks: &mut Streaming<proto::Chunk>,
    ) -> Result<proto::Chunk> {
        let chunk = chunks.message().await.map_err(|status| self.failure(&status))?;
        chunk.ok_or_else(|| self.failure(&Status::aborted("a stream was cut short")))
    }

    async fn copy(&self, reply: Chunks, out: &mut impl std::io::Write) -> Result<()> {
        let mut chunks = self.reply(reply)?;
        loop {
            let chunk = self.next_chunk(&mut chunks).await?;
            out.write_all(&chunk.data)?;
            if chunk.last {
                return Ok(());
            }
        }
    }

    pub(crate) async fn collect(&self, reply: Chunks) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(reply, &mut bytes).await.map(|()| bytes)
    }

    /// Copies one file of the run.
    pub async fn download(&self, path: &str, out: &mut impl std::io::Write) -> Result<()> {
        let request = proto::DownloadRequest { path: path.to_owned() };
        self.copy(self.client().download(request).await, out).await
    }

    /// Whether the run has ended, and the paths of its files.
    pub async fn list(&self) -> Result<(bool, Vec<String>)> {
        let listing = self.collect(self.client().list(proto::ListRequest {}).await).await?;
        serde_json::from_slice(&listing).context("the coordinator's list of files is not valid")
    }
}
