use std::{
    io::{Write, stderr},
    path::{Path, PathBuf},
};

/// A folder of published vectors, in the corpus that stands beside the repository.
pub fn vectors(name: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus/vectors").join(name);
    if folder.is_dir() {
        return Some(folder);
    }
    // Written directly, because the harness hides what a passing test prints.
    let notice = format!("notice: ../shared/corpus is absent, so the {name} vectors were not checked\n");
    stderr().write_all(notice.as_bytes()).unwrap();
    None
}
