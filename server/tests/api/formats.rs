//! What an earlier version stored opens whole. Each folder in `fixtures/formats` is one version of the formats.

use std::{fs, io, path::Path};

use crate::support::{
    process::{Running, countersign, database_option, run},
    *,
};

fn without_proofs(export: &str) -> Vec<Value> {
    export
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap().with("/proof", Value::Null))
        .collect()
}

async fn opens_whole(stored: &Path) {
    for proof in ["receipts.jsonl", "bundle.json"] {
        let (status, printed) = run(stored, &format!("verify {proof} --key key"));
        assert_eq!(status, 0, "{printed}");
    }
    let (folder, database) = (tempfile::tempdir().unwrap(), new_database().await);
    let mut packed = flate2::read::GzDecoder::new(fs::File::open(stored.join("database.backup.gz")).unwrap());
    io::copy(&mut packed, &mut fs::File::create(folder.path().join("backup")).unwrap()).unwrap();
    let place = database_option(&database);
    let administer = |words: &str| {
        let (status, printed) = run(folder.path(), &format!("{words}{place}"));
        assert_eq!(status, 0, "{printed}");
        printed
    };
    administer("restore backup");
    let added = administer("person add --workspace acme --email later@acme.example --role compliance --json");
    let added: Value = serde_json::from_str(added.lines().next().unwrap()).unwrap();
    let server =
        Running::start(countersign(folder.path(), &format!("serve --listen 127.0.0.1:0 --json{place}")));
    let reader = sign_in(server.1.text("/url"), "later@acme.example", added.text("/password")).await;

    let then = without_proofs(&fs::read_to_string(stored.join("receipts.jsonl")).unwrap());
    assert_eq!(without_proofs(&reader.get("receipts/export").await.text)[..then.len()], then);
    let sealed: Vec<&Value> = then.iter().filter(|receipt| receipt["event"] == "sealed").collect();
    assert!(sealed.len() > 5);
    for receipt in sealed {
        let plan = json!({"id": receipt["plan"]});
        let manifest = reader.look(&plan, "/manifest").await.text;
        assert_eq!(contract::digest::Digest::of(&manifest).to_string(), receipt.text("/digest"));
        assert!(!reader.look(&plan, "/review").await.ok().list("/steps").is_empty());
    }
    let findings = reader.get("findings").await.ok().each("/items", "id");
    assert!(!findings.is_empty());
    for finding in findings {
        reader.get(&format!("findings/{}", finding.as_str().unwrap())).await.ok();
    }
}

#[tokio::test]
async fn a_database_of_each_format_opens_whole() {
    let formats = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/formats")).unwrap();
    let formats: Vec<_> = formats.map(|folder| folder.unwrap().path()).collect();
    assert!(!formats.is_empty());
    for stored in formats {
        opens_whole(&stored).await;
    }
}
