//! Properties of the digest, on plans sealed against the sandbox CRM with the clock and the salts held still.

use contract::authority::{Delegation, Grant, Versioned};
use proptest::{
    prelude::*,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::json;

use super::*;
use crate::{
    Administrator::Operator, Catalog, CatalogFile, Clock, DEFAULT_POLICY, NewPerson, Policy, Settings,
    store::tests::Throwaway,
};

const CATALOG: &str = include_str!("../../../../fixtures/crm.toml");
const READS: [(&str, &str); 5] = [
    ("get_opportunity", "renewal"),
    ("get_account", "northwind"),
    ("get_note", "northwind-call"),
    ("get_contact", "northwind-buyer"),
    ("get_note", "confidence"),
];

struct Bench {
    engine: Engine,
    workspace: WorkspaceId,
    authority: Authority,
    crm_url: String,
    _database: Throwaway,
}

impl Bench {
    async fn new() -> Self {
        let database = Throwaway::new().await;
        let (engine, workspace) =
            database.engine(Clock::new(|| Timestamp::from_millis(1_800_000_000_000))).await;
        let crm = sandbox::Sandbox::open(&database.folder.path().join("crm.db"), "token").await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let crm_url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, crm.router()).into_future());
        let mut people = Vec::new();
        for role in [contract::vocabulary::Role::Owner, contract::vocabulary::Role::Manager] {
            let new = NewPerson {
                email: &format!("{role}@acme.example"),
                name: None,
                role,
                password: "long enough to pass",
            };
            people.push(engine.add_person(Operator(&workspace), new).await.unwrap().0);
        }
        let authority = Authority {
            delegation: Versioned {
                version: 1,
                revoked: false,
                terms: Delegation { person: people.remove(0), expires_at: None },
            },
            grant: Versioned {
                version: 1,
                revoked: false,
                terms: Grant { operations: ["crm.*".to_owned()].into(), ..Grant::default() },
            },
        };
        let bench = Self { engine, workspace, authority, crm_url, _database: database };
        bench.configure(CATALOG, DEFAULT_POLICY).await;
        bench
    }

    async fn configure(&self, catalog: &str, policy: &str) {
        let (mut file, mut catalog) = (CatalogFile::parse(catalog).unwrap(), Catalog::default());
        file.connection.url.clone_from(&self.crm_url);
        catalog.add(file, |_| Some("token".to_owned())).unwrap();
        self.engine
            .configure(
                &self.workspace,
                Setup {
                    catalog,
                    policy: Policy::parse(policy).unwrap(),
                    settings: Settings::default(),
                    outlets: Default::default(),
                },
            )
            .await
            .unwrap();
    }

    async fn digest_with(&self, document: &Value, seed: u8) -> Digest {
        let (agent, trace) = ("agent".parse().unwrap(), TraceId::from_random([1; 16]));
        let proposal = Proposal::from_document(document).unwrap();
        let request =
            Request::new(&self.workspace, &agent, &self.authority, &trace, document, &proposal, [seed; 32]);
        self.engine.seal(request).await.unwrap_or_else(|error| panic!("{error}: {document}")).sealed.digest()
    }

    async fn digest(&self, document: &Value) -> Digest {
        self.digest_with(document, 0).await
    }
}

/// Five turns, then two inferences and some reads, so that a test can find the turns by position.
fn proposals() -> impl Strategy<Value = Value> {
    (prop::sample::subsequence(READS.to_vec(), 2..=5), 1..30_u32, "[a-zé€😀 ]{1,40}", "[a-z]{1,12}").prop_map(|(reads, discount, text, word)| {
        let mut steps = vec![
            json!({"id": "update", "call": "crm.update_opportunity", "input": {"id": "renewal", "discount_percent": {"$from": "discount"}, "stage": "won"}}),
            json!({"id": "task", "call": "crm.create_task", "input": {"account_id": "northwind", "title": word, "due": "2030-01-31T09:00:00Z"}}),
            json!({"id": "pause", "wait": "1h"}),
            json!({"id": "send", "call": "crm.send_email", "input": {"to": ["buyer@northwind.example"], "subject": word, "body": text}}),
            json!({"id": "offer", "call": "crm.send_template", "input": {"to": ["finance@northwind.example"], "template": "renewal_offer", "slots": {"discount_percent": 3, "sign_by": "2030-01-31"}}}),
            json!({"id": "discount", "infer": discount, "derived_from": ["r0", "r1"], "join": "all", "fresh_for": "2h"}),
            json!({"id": "gist", "infer": text, "derived_from": ["r1"]}),
        ];
        steps.extend(reads.iter().enumerate().map(|(n, (call, id))| json!({"id": format!("r{n}"), "call": format!("crm.{call}"), "input": {"id": id}})));
        json!({"purpose": format!("To {word}"), "driver": "server", "deadline": "9d", "steps": steps})
    })
}

fn sample<T: std::fmt::Debug>(strategy: impl Strategy<Value = T>, runner: &mut TestRunner) -> T {
    strategy.new_tree(runner).unwrap().current()
}

fn seeded() -> TestRunner {
    TestRunner::new(Config { rng_seed: RngSeed::Fixed(8785), ..Config::default() })
}

#[tokio::test]
async fn reordering_reads_keeps_the_digest() {
    let (bench, mut runner) = (Bench::new().await, seeded());
    for _ in 0..24 {
        let proposal = sample(proposals(), &mut runner);
        let steps = proposal["steps"].as_array().unwrap();
        // The turns keep their order, and everything else lands anywhere among them.
        let mut turns = steps[..5].iter();
        let places = sample(Just((0..steps.len()).collect::<Vec<_>>()).prop_shuffle(), &mut runner);
        let mut reordered = proposal.clone();
        reordered["steps"] = places
            .into_iter()
            .map(|place| if place < 5 { turns.next().unwrap() } else { &steps[place] })
            .cloned()
            .collect();
        reordered["story"] = "The story is outside the digest.".into();
        assert_eq!(bench.digest(&reordered).await, bench.digest(&proposal).await, "{reordered}");
    }
}

#[tokio::test]
async fn changing_any_other_field_changes_the_digest() {
    let (bench, mut runner) = (Bench::new().await, seeded());
    let changes = json!({
        "/purpose": "Another purpose", "/driver": "agent", "/deadline": "10d",
        "/steps/0/id": "change", "/steps/0/input/id": "harbor-deal", "/steps/0/input/stage": "lost", "/steps/0/input/amount": 5,
        "/steps/0/input/discount_percent": 31, "/steps/0/derived_from": ["gist"],
        "/steps/1/input/account_id": "harbor", "/steps/1/input/title": "Another title", "/steps/1/input/due": "2030-01-31T09:00:01Z",
        "/steps/1/input/owner": "owner@acme.example", "/steps/1/independent": true, "/steps/1/compensates": "update", "/steps/1/after": ["r0"],
        "/steps/2/wait": "61m",
        "/steps/3/input/to": ["finance@northwind.example"], "/steps/3/input/bcc": ["buyer@northwind.example"],
        "/steps/3/input/subject": "Another subject", "/steps/3/input/body": "Another text.",
        "/steps/4/input/slots/discount_percent": 4, "/steps/4/input/slots/sign_by": "2030-02-01",
        "/steps/5/infer": 0.5, "/steps/5/join": "any", "/steps/5/fresh_for": "3h",
        "/steps/6/infer": "Another gist.", "/steps/6/derived_from": ["r0"],
        "/steps/7": {"id": "r0", "call": "crm.get_workflow", "input": {"id": "welcome"}},
    });
    for _ in 0..6 {
        let proposal = sample(proposals(), &mut runner);
        let mut seen = HashMap::from([(bench.digest(&proposal).await, "nothing")]);
        let mut swapped = proposal.clone();
        swapped["steps"].as_array_mut().unwrap().swap(0, 1);
        assert_eq!(seen.insert(bench.digest(&swapped).await, "the order of effects"), None);
        for (pointer, value) in changes.as_object().unwrap() {
            let (mut changed, (parent, key)) = (proposal.clone(), pointer.rsplit_once('/').unwrap());
            match changed.pointer_mut(parent).unwrap() {
                Value::Array(steps) => steps[key.parse::<usize>().unwrap()] = value.clone(),
                object => object[key] = value.clone(),
            }
            assert_eq!(seen.insert(bench.digest(&changed).await, pointer), None, "{pointer}");
        }
    }
}

#[tokio::test]
async fn the_digest_covers_what_bears_on_the_plan_and_nothing_else() {
    let mut bench = Bench::new().await;
    let proposal = sample(proposals(), &mut seeded());
    let original = bench.digest(&proposal).await;
    assert_ne!(bench.digest_with(&proposal, 1).await, original, "commitments are salted");

    let new_tool = "[operations.ping]\nkind = \"read\"\nhttp = { method = \"GET\", path = \"/ping\" }\n[templates.thanks]\nname = \"Thanks\"\nsubject = \"a\"\nbody = \"b\"";
    bench.configure(&format!("{CATALOG}\n{new_tool}"), &format!("// A comment\n{DEFAULT_POLICY}")).await;
    assert_eq!(bench.digest(&proposal).await, original);

    let new_rule = "@id(\"extra\") forbid (principal == Agent::\"other\", action, resource);";
    for (catalog, policy) in [
        (CATALOG.replace("maxLength = 300", "maxLength = 301"), DEFAULT_POLICY.to_owned()),
        (CATALOG.replace("sandbox-crm", "another-crm"), DEFAULT_POLICY.to_owned()),
        (CATALOG.to_owned(), format!("{DEFAULT_POLICY}{new_rule}")),
    ] {
        bench.configure(&catalog, &policy).await;
        assert_ne!(bench.digest(&proposal).await, original);
    }
    bench.configure(CATALOG, DEFAULT_POLICY).await;
    bench.authority.grant.version += 1;
    assert_ne!(bench.digest(&proposal).await, original);
}
