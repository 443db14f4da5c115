//! An auditor's own folder, in which they keep what they downloaded and run `countersign verify`.

use std::process::Command;

use tempfile::TempDir;

use super::{Client, World};

pub struct Auditor {
    pub client: Client,
    pub folder: TempDir,
}

impl Auditor {
    /// Signs in, and keeps the key and a checkpoint.
    pub async fn of(world: &World) -> Self {
        let auditor = Self { client: world.person("compliance").await, folder: TempDir::new().unwrap() };
        auditor.save("key", auditor.download("checkpoint/key").await);
        auditor.save("kept", auditor.download("checkpoint").await);
        auditor
    }

    pub async fn download(&self, path: &str) -> String {
        let reply = self.client.get(path).await;
        assert_eq!(reply.status, 200, "{}", reply.text);
        reply.text
    }

    pub fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), content).unwrap();
    }

    /// Its exit status, and all that it printed.
    pub fn verify(&self, export: impl AsRef<[u8]>, more: &[&str]) -> (i32, String) {
        self.save("export", export);
        let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
        command.current_dir(self.folder.path()).args(["verify", "export", "--key", "key"]).args(more);
        let output = command.output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    pub fn expect(&self, export: impl AsRef<[u8]>, more: &[&str], (status, words): (i32, &str)) {
        let (found, printed) = self.verify(export, more);
        assert!(found == status && printed.contains(words), "{found} {printed}");
    }

    pub async fn finds_the_log_whole(&self) {
        self.expect(self.download("receipts/export").await, KEPT, (0, "match the kept checkpoint"));
    }
}

pub const KEPT: &[&str] = &["--checkpoint", "kept"];
