//! Exports, checkpoints and audit bundles, checked as an auditor would.

use std::io::Write;

use contract::proof::{checkpoint::VerifierKey, merkle::Hash};

use crate::support::*;

fn lines(export: &str) -> Vec<Value> {
    export.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn an_export_is_receipted_verifies_however_it_was_saved_and_names_its_first_bad_receipt() {
    let world = World::new().await;
    world.completed(renewal()).await;
    let auditor = Auditor::of(&world).await;
    world.completed(renewal_of("harbor", "harbor-deal")).await;
    let export = auditor.download("receipts/export").await;
    let receipts = lines(&export);
    let last = receipts.last().unwrap();
    assert_eq!([&last["event"], &last["actor"]["role"]], ["exported", "compliance"]);
    assert_eq!(last["number"], receipts.len());
    auditor.expect(&export, &[], (0, "cannot prove completeness"));

    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(export.as_bytes()).unwrap();
    for name in ["key", "kept"] {
        let text = std::fs::read_to_string(auditor.folder.path().join(name)).unwrap();
        auditor.save(name, process::utf_16(text.trim_end()));
    }
    for saved in [
        export.clone().into_bytes(),
        format!("\u{feff}{}", export.replace('\n', "\r\n\r\n").trim_end()).into_bytes(),
        format!("{:#}", json!(receipts)).into_bytes(),
        process::utf_16(&export),
        zipped.finish().unwrap(),
    ] {
        auditor.expect(saved, KEPT, (0, "match the kept checkpoint"));
    }

    let approval = &receipts.iter().find(|receipt| receipt["event"] == "approved").unwrap()["number"];
    let changed = format!("line {approval}: receipt {approval} is not as it was signed");
    auditor.expect(export.replace("\"approved\"", "\"rejected\""), KEPT, (1, &changed));
    let cut = format!("receipt {} is cut short", receipts.len());
    auditor.expect(&export[..export.len() - 9], KEPT, (1, &cut));
    auditor.expect(export.split_once('\n').unwrap().1, KEPT, (1, "first line is missing"));
    auditor.expect("", &[], (1, "no receipts"));
    auditor.expect(auditor.download("receipts/export.csv").await, &[], (1, "as JSON Lines"));
    auditor.expect(world.anybody.get("receipts/export").await.text, &[], (1, "Nobody is signed in"));
    auditor.save("kept", auditor.download("checkpoint").await);
    auditor.expect(&export, KEPT, (1, &format!("receipt {} is missing", receipts.len() + 1)));
    Auditor::of(&World::new().await).await.expect(&export, &[], (1, "the key is for"));
}

#[tokio::test]
async fn a_long_log_and_a_selection_from_it_verify_across_batches() {
    let world = World::new().await;
    let reads = |round: u32| {
        let read = |at: u32| call(&format!("read-{round}-{at}"), "get_opportunity", json!({"id": "renewal"}));
        plan((0..550).map(read))
    };
    for round in 0..2 {
        world.agent.propose(reads(round)).await;
    }
    let auditor = Auditor::of(&world).await;
    auditor.finds_the_log_whole().await;
    let selection = auditor.download("receipts/export?event=read").await;
    auditor.expect(&selection, &[], (1, "add --selection"));
    auditor.expect(&selection, &["--selection"], (0, "These 1100 of"));
    auditor.expect(&selection, KEPT, (1, "selection"));
    auditor.expect(
        auditor.download("receipts/export?after=700&limit=1").await,
        &["--selection"],
        (0, "These 1 of"),
    );
    let table = auditor.download("receipts/export.csv?event=read").await;
    let rows: Vec<_> =
        csv::Reader::from_reader(table.as_bytes()).into_records().map(Result::unwrap).collect();
    let numbers = json!(lines(&selection)).each("", "number");
    assert_eq!(rows.iter().map(|row| row[0].parse::<Value>().unwrap()).collect::<Vec<_>>(), numbers);
    let recorded = auditor.client.get("receipts?newest_first=true&limit=1").await.ok();
    assert_eq!([&recorded["items"][0]["export"], &recorded["items"][0]["filter"]["event"]], ["csv", "read"]);
}

#[tokio::test]
async fn later_checkpoints_extend_earlier_ones_and_a_rolled_back_database_gets_none() {
    let mut world = World::new().await;
    let key: VerifierKey = world.agent.get("checkpoint/key").await.text.trim().parse().unwrap();
    let old = key.open(&world.agent.get("checkpoint").await.text).unwrap();
    let backup = "CREATE TABLE backup AS SELECT last_receipt, tree_edge FROM workspaces WHERE id = 'acme'";
    sqlx::raw_sql(backup).execute(&mut world.open_database().await).await.unwrap();
    world.completed(renewal()).await;
    world = world.restart("1s").await;
    let new = key.open(&world.agent.get("checkpoint").await.text).unwrap();
    let proof =
        world.agent.get(&format!("checkpoint/consistency?from={}&to={}", old.size, new.size)).await.ok();
    assert!(
        new.size > old.size
            && new.extends(old, &serde_json::from_value::<Vec<Hash>>(proof["path"].clone()).unwrap())
    );
    world.agent.get("checkpoint/consistency?from=1&to=9999").await.refused(422, "invalid_value");

    let unguard = match world.database {
        Some(_) => "DROP TRIGGER receipts_are_append_only ON receipts",
        None => "DROP TRIGGER receipts_are_not_deleted",
    };
    let roll_back = "DELETE FROM receipts WHERE workspace = 'acme' AND number > (SELECT last_receipt FROM backup);
        DELETE FROM plans; DELETE FROM reviewers; DELETE FROM approved_receipts; DELETE FROM disclosures;
        DELETE FROM disclosure_facets; DELETE FROM disclosure_domains; DELETE FROM disclosure_recipients;
        UPDATE workspaces SET last_receipt = (SELECT last_receipt FROM backup), tree_edge = (SELECT tree_edge FROM backup)
        WHERE id = 'acme'";
    for statement in [unguard, roll_back] {
        sqlx::raw_sql(statement).execute(&mut world.open_database().await).await.unwrap();
    }
    world = world.restart("1s").await;
    world.agent.get("checkpoint").await.refused(409, "log_diverged");
    world.agent.post("plans", renewal()).await.refused(409, "stopped");
    let (manager, reason) = (world.person("manager").await, json!({"reason": "Looked into it"}));
    manager.delete("stop", reason.clone()).await.refused(409, "log_diverged");
    // Nor once the other history has grown past the checkpoint.
    for _ in 0..new.size {
        manager.post("stop", reason.clone()).await.ok();
    }
    assert!(manager.get("/w/acme").await.text.contains("restored from a backup"));
    world.person("compliance").await.get("receipts/export").await.refused(409, "log_diverged");

    std::fs::rename(world.folder.path().join("signing"), world.folder.path().join("signing.old")).unwrap();
    world = world.restart("1s").await;
    assert!(key.open(&world.agent.get("checkpoint").await.text).is_err());
    world.person("manager").await.delete("stop", reason).await.ok();
    Auditor::of(&world).await.finds_the_log_whole().await;
}

#[tokio::test]
async fn a_bundle_holds_the_roles_of_the_time_and_no_part_of_it_can_be_changed() {
    let world = World::new().await;
    let plan = world.completed(renewal()).await;
    let email = &world.demo.access.people["owner"].email;
    world.person("admin").await.put("members", json!({"email": email, "role": "manager"})).await.ok();
    let auditor = Auditor::of(&world).await;
    let reply = auditor.client.look(&plan, "/bundle").await;
    auditor.expect(&reply.text, &[], (0, plan.text("/id")));
    assert!(!reply.text.contains("We can offer") && !reply.text.contains(BUYER));
    let bundle = reply.ok();
    let decided = &bundle["contents"]["decisions"][0];
    assert_eq!(
        [&decided["email"], &decided["role"], &decided["event"]],
        [email.as_str(), "owner", "approved"]
    );
    assert_eq!(bundle.text("/contents/policy"), engine::DEFAULT_POLICY);

    let receipts = bundle.list("/receipts");
    for (pointer, value, flaw) in [
        ("/contents/manifest/grant_version", json!(9), "the manifest is not"),
        ("/contents/policy", json!("permit (principal, action, resource);"), "the policy, the decisions"),
        ("/contents/decisions/0/name", json!("Somebody else"), "the policy, the decisions"),
        ("/receipts/1/event", json!("held"), "is not as it was signed"),
        ("/receipts", json!(receipts[1..]), "is missing"),
        ("/receipts", json!(receipts[..receipts.len() - 1]), "last receipt is missing"),
    ] {
        auditor.expect(bundle.clone().with(pointer, value).to_string(), &[], (1, flaw));
    }
}

#[tokio::test]
async fn sigstore_accepts_our_checkpoint_and_our_inclusion_proofs() {
    let world = World::new().await;
    let plan = world.completed(renewal()).await;
    let auditor = Auditor::of(&world).await;
    let bundle = auditor.client.look(&plan, "/bundle").await.ok();
    let script = r#"
import base64, hashlib, json, sys, rfc8785
from types import SimpleNamespace as Record
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from sigstore.models import VerificationError
from sigstore._internal.merkle import verify_merkle_inclusion
from sigstore._internal.rekor.checkpoint import SignedCheckpoint
from sigstore._internal.trust import Keyring
from sigstore_models.common.v1 import PublicKeyDetails
key, bundle = json.load(sys.stdin)
name, _, key = key.strip().split("+", 2)
key = base64.b64decode(key)
der = Ed25519PublicKey.from_public_bytes(key[1:]).public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
keyring = Keyring([Record(raw_bytes=der, key_details=PublicKeyDetails.PKIX_ED25519)])
def opened(text):
    signed = SignedCheckpoint.from_text(text)
    signed.signed_note.verify(keyring, hashlib.sha256(name.encode() + b"\n" + key).digest())
    return signed.checkpoint
tree = opened(bundle["checkpoint"])
for receipt in bundle["receipts"]:
    hashes = [base64.b64decode(hash) for hash in receipt.pop("proof")["path"]]
    proof = Record(log_index=receipt["number"] - 1, tree_size=tree.log_size, hashes=hashes, root_hash=bytes.fromhex(tree.log_hash))
    verify_merkle_inclusion(Record(_inner=Record(inclusion_proof=proof, canonicalized_body=rfc8785.dumps(receipt))))
try:
    opened(bundle["checkpoint"].replace(f"\n{tree.log_size}\n", "\n1\n"))
except VerificationError:
    print(tree.origin == name, len(bundle["receipts"]))
"#;
    let Some(said) = python(script, &json!([auditor.download("checkpoint/key").await, bundle]).to_string())
    else {
        return;
    };
    assert_eq!(said, format!("True {}", bundle.list("/receipts").len()));
}
