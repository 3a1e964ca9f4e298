//! A real OCI registry on loopback, which asks for a login.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use base64::Engine;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::Scratch;

pub const PASSWORD: &str = "made-up-password";
const USERS: &str = "reviewer:$2a$10$v/olwAzqy7palT/o1mZUhe.GVoUjAHHbML8ZIG0ZKjwPYGrkFI9Ce\n";

/// It is stopped when this is dropped.
pub struct Registry {
    pub host: String,
    process: Child,
    _storage: Scratch,
}

impl Registry {
    pub fn start() -> Self {
        let (storage, host) =
            (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string());
        let settings = json!({
            "version": 0.1,
            "http": {"addr": host},
            "storage": {"filesystem": {"rootdirectory": storage.path.join("data")}},
            "auth": {"htpasswd": {"realm": "test", "path": "users"}},
        });
        storage.write("settings.yaml", settings.to_string()).write("users", USERS);
        let mut command = storage.command("docker-registry serve settings.yaml");
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let is_up =
            |_| TcpStream::connect(&host).inspect_err(|_| std::thread::sleep(Duration::from_millis(50))).is_ok();
        assert!((0..600).any(is_up), "the registry did not start");
        Self { host, process, _storage: storage }
    }

    /// Pushes a `.tar.gz` with the media types of `flux push artifact`.
    pub fn push_artifact(&self, repository: &str, tag: &str, archive: &[u8]) {
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": self.push_blob(repository, "application/vnd.cncf.flux.config.v1+json", b"{}"),
            "layers": [self.push_blob(repository, "application/vnd.cncf.flux.content.v1.tar+gzip", archive)],
        });
        let request = agent().put(format!("http://{}/v2/{repository}/manifests/{tag}", self.host));
        let request = request.header("Authorization", login()).content_type(manifest["mediaType"].as_str().unwrap());
        request.send(manifest.to_string()).unwrap();
    }

    fn push_blob(&self, repository: &str, media_type: &str, bytes: &[u8]) -> serde_json::Value {
        let digest: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        let begun = agent().post(format!("http://{}/v2/{repository}/blobs/uploads/", self.host));
        let begun = begun.header("Authorization", login()).send_empty().unwrap();
        let place = format!("{}&digest=sha256:{digest}", begun.headers()["Location"].to_str().unwrap());
        agent().put(place).header("Authorization", login()).send(bytes).unwrap();
        json!({"mediaType": media_type, "digest": format!("sha256:{digest}"), "size": bytes.len()})
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().new_agent()
}

fn login() -> String {
    format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("reviewer:{PASSWORD}")))
}

impl Drop for Registry {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
