//! A client of the MCP server, message by message.

use super::{Client, Json, Reply, Value, json};

#[derive(Clone)]
pub struct Mcp(pub Client);

pub fn message(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

impl Mcp {
    pub fn of(client: &Client) -> Self {
        let client = client.with_header("accept", "application/json, text/event-stream");
        Self(client.with_header("content-type", "application/json"))
    }

    pub async fn send(&self, method: &str, params: Value) -> Reply {
        self.0.post("/mcp", message(method, params)).await
    }

    pub async fn tools(&self) -> Value {
        let listed = self.send("tools/list", json!({})).await.ok();
        listed.list("/result/tools").iter().map(|tool| (tool.text("/name"), tool.clone())).collect()
    }

    pub async fn result(&self, params: Value, is_error: bool) -> Value {
        let reply = self.send("tools/call", params).await.ok();
        assert_eq!(reply["result"]["isError"], is_error, "{reply}");
        let answer: Value = serde_json::from_str(reply.text("/result/content/0/text")).unwrap();
        assert_eq!(answer, reply["result"]["structuredContent"]);
        answer
    }

    pub async fn call(&self, name: &str, arguments: Value) -> Value {
        self.result(json!({"name": name, "arguments": arguments}), false).await
    }

    pub async fn refused(&self, name: &str, arguments: Value, code: &str) -> Value {
        let problem = self.result(json!({"name": name, "arguments": arguments}), true).await;
        assert_eq!(problem["code"], code, "{problem}");
        problem
    }

    /// Calls the tool for one of a proposal's steps, and gives the id that it got.
    pub async fn step(&self, step: Value) -> Value {
        self.call(&step.text("/call").replace('.', "__"), step["input"].clone()).await["step"].clone()
    }

    pub async fn submit(&self, effects: &[&Value], reads: &[&Value]) -> Value {
        self.call("submit_plan", selection(effects, reads)).await
    }
}

pub fn selection(effects: &[&Value], reads: &[&Value]) -> Value {
    json!({"purpose": "Offer a renewal discount", "effects": effects, "reads": reads})
}
