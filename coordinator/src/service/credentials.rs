//! A coordinator's certificate, private key and token.

use std::{path::Path, sync::Arc};

use anyhow::{Result, anyhow};
use gamesweep_proto::{JoinFile, SERVER_NAME};
use gamesweep_schemas::bad_input;
use serde::{Deserialize, Serialize};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Credentials {
    pub token: String,
    pub certificate: String,
    key: String,
}

impl Credentials {
    pub fn generate() -> Result<Self> {
        let mut token = [0; 32];
        getrandom::fill(&mut token).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        let made = rcgen::generate_simple_self_signed([SERVER_NAME.to_owned()])?;
        Ok(Self {
            token: hex::encode(token),
            certificate: made.cert.pem(),
            key: made.signing_key.serialize_pem(),
        })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let refuse =
            |cause: &str| bad_input!("cannot use the credentials in {}: {cause}", path.display());
        let text = std::fs::read_to_string(path).map_err(|error| refuse(&error.to_string()))?;
        let credentials: Self = toml::from_str(&text).map_err(|error| refuse(error.message()))?;
        credentials.acceptor().map_err(|error| refuse(&error.to_string()))?;
        Ok(credentials)
    }

    pub fn to_toml(&self) -> Result<String> {
        Ok(toml::to_string(self)?)
    }

    pub fn join_file(&self, address: &str) -> JoinFile {
        let token = self.token.clone();
        let certificate = self.certificate.clone();
        JoinFile { address: address.to_owned(), token, certificate, ..JoinFile::default() }
    }

    pub(super) fn acceptor(&self) -> Result<TlsAcceptor> {
        let certificate = CertificateDer::from_pem_slice(self.certificate.as_bytes())?;
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes())?;
        // ring has no post-quantum key exchange, but builds in seconds with only a C compiler, and
        // is what tonic's client uses here.
        #[allow(deprecated)]
        let provider = Arc::new(ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }
}
