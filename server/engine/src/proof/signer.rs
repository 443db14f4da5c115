//! The signing folder: the secret, and the last checkpoint signed for each workspace. Both stay out of the
//! database, so whoever can rewrite that can neither sign a new history nor have the server sign it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use contract::{
    ids::WorkspaceId,
    proof::{checkpoint::SignerKey, merkle::Head},
};
use sha2::{Digest, Sha256};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{Error, Result, clock::random};

pub struct Signer {
    folder: PathBuf,
    secret: [u8; 32],
    /// Requests wait here, so that at most one thread waits for the file lock.
    queue: Arc<Mutex<()>>,
}

/// The right to sign for one workspace, which no other task or process has meanwhile.
pub(super) struct Turn {
    pub last: Option<Head>,
    key: SignerKey,
    file: PathBuf,
    _locks: (File, OwnedMutexGuard<()>),
}

impl Signer {
    /// Makes the folder and the secret if there are none.
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let (_lock, file, mut secret) = (lock(folder)?, folder.join("secret"), [0; 32]);
        if let Some(text) = read(&file)? {
            hex::decode_to_slice(text.trim(), &mut secret)
                .map_err(|_| io::Error::other("the file `secret` is damaged; restore it from a backup"))?;
        } else {
            secret = random().map_err(io::Error::other)?;
            replace(&file, &hex::encode(secret))?;
        }
        Ok(Self { folder: folder.to_owned(), secret, queue: Arc::default() })
    }

    pub(super) fn key(&self, workspace: &WorkspaceId) -> SignerKey {
        SignerKey::derive(&self.secret, workspace)
    }

    /// The same for servers that have the same secret, which it does not give away.
    pub(crate) fn fingerprint(&self) -> [u8; 4] {
        let [a, b, c, d, ..] = Sha256::new_with_prefix("fingerprint").chain_update(self.secret).finalize().0;
        [a, b, c, d]
    }

    fn checkpoint_file(&self, key: &SignerKey) -> PathBuf {
        self.folder.join(format!("{}.checkpoint", key.verifier.name().replace('/', ".")))
    }

    pub(super) fn last(&self, workspace: &WorkspaceId) -> io::Result<Option<Head>> {
        let key = self.key(workspace);
        read_checkpoint(&self.checkpoint_file(&key), &key)
    }

    pub(super) async fn turn(&self, workspace: &WorkspaceId) -> Result<Turn> {
        let (place, folder, key) =
            (self.queue.clone().lock_owned().await, self.folder.clone(), self.key(workspace));
        let file = self.checkpoint_file(&key);
        off_thread(move || {
            let _locks = (lock(&folder)?, place);
            Ok(Turn { last: read_checkpoint(&file, &key)?, key, file, _locks })
        })
        .await
    }
}

impl Turn {
    /// The note is on disk before anybody sees it.
    pub async fn sign(self, head: Head) -> Result<String> {
        off_thread(move || {
            // Named whole, so that the locks move here too and outlast a request that is given up.
            let turn = self;
            let note = turn.key.sign(head);
            if turn.last != Some(head) {
                replace(&turn.file, &note)?;
            }
            Ok(note)
        })
        .await
    }
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into()));
    done.map_err(Error::Signing)
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::create(folder.join("lock"))?;
    file.lock().map(|()| file)
}

fn read_checkpoint(file: &Path, key: &SignerKey) -> io::Result<Option<Head>> {
    read(file)?.map(|note| key.verifier.open(&note)).transpose().map_err(io::Error::other)
}

fn read(file: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

/// A crash leaves the old content or the new, for its owner's eyes only.
fn replace(file: &Path, content: &str) -> io::Result<()> {
    let (draft, mut options) = (file.with_extension("new"), File::options());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut written = options.write(true).create(true).truncate(true).open(&draft)?;
    written.write_all(content.as_bytes())?;
    written.sync_all()?;
    fs::rename(draft, file)?;
    #[cfg(unix)]
    File::open(file.with_file_name("."))?.sync_all()?;
    Ok(())
}
