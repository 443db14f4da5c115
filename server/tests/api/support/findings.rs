//! The demo's findings, and a second agent to criticise them.

use engine::{Administrator::Operator, NewAgent};
use serde_json::{Value, json};

use super::{Client, Json, Reply, World, call, plan};

pub fn findings_script() -> Value {
    serde_json::from_str(include_str!("../../../../fixtures/demo/findings.json")).unwrap()
}

/// `plausible`, `critique` or `corrected`, of the workflow that has enrolled nobody.
pub fn welcome(part: &str) -> Value {
    findings_script()["scenarios"][0][part].clone()
}

pub fn log_of(record: &str) -> Value {
    json!({"call": "crm.list_actions", "input": {"record": record}})
}

pub fn nobody_enrolled() -> Value {
    log_of("welcome").with("/expect", json!({"where": {"operation": "enrol_contact"}, "at_most": 0}))
}

pub fn workflow() -> Value {
    json!({"call": "crm.get_workflow", "input": {"id": "welcome"}})
}

pub fn report(evidence: &[Value], predicates: &[Value]) -> Value {
    let claim = json!({"text": "The workflow welcome has enrolled nobody.", "evidence": evidence, "predicates": predicates});
    json!({"title": "Nobody is welcomed", "severity": "critical", "claims": [claim]})
}

pub fn accept(evidence: &[Value]) -> Value {
    json!({"round": 1, "verdict": "accept", "checks": [{"claim": 1, "evidence": evidence}]})
}

pub fn fix_for(finding: &Value) -> Value {
    let fix = call("fix", "update_workflow", json!({"id": "welcome", "only_source": "web_form"}));
    plan([fix]).with("/findings", json!([finding["id"]]))
}

impl World {
    /// A world whose CRM has the demo's past, and an agent called `critic`.
    pub async fn with_critic() -> (Self, Client) {
        let world = Self::new().await;
        world.crm.post("/activity", findings_script()["activity"].clone()).await.ok();
        let critic = world.another_agent("critic", json!({"operations": ["crm.*"]})).await;
        (world, critic)
    }

    pub async fn another_agent(&self, id: &str, grant: Value) -> Client {
        let token = format!("csa_{id}");
        let grant = serde_json::from_value(grant).unwrap();
        let new = NewAgent { id: &id.parse().unwrap(), acts_for: "owner@acme.example", grant, token: &token };
        self.demo.engine.add_agent(Operator(&self.demo.access.workspace), new).await.unwrap();
        self.anybody.with_header("authorization", &format!("Bearer {token}"))
    }

    pub async fn enrol_somebody(&self) {
        self.crm
            .post("/activity", json!([{"operation": "enrol_contact", "records": ["welcome"]}]))
            .await
            .ok();
    }
}

impl Client {
    pub async fn report(&self, report: Value) -> Value {
        self.post("findings", report).await.ok()
    }

    pub async fn finding(&self, finding: &Value) -> Value {
        self.get(&format!("findings/{}", finding.text("/id"))).await.ok()
    }

    pub async fn on_finding(&self, finding: &Value, action: &str, body: Value) -> Reply {
        self.post(&format!("findings/{}/{action}", finding.text("/id")), body).await
    }
}
