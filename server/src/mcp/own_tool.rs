//! The tools that are Countersign's own, as against the operations of connected systems.

use contract::json::Object;
use engine::{Caller, Engine, RequestContext, Result};
use futures_util::future::BoxFuture;
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::Value;

/// One call of a tool.
pub struct Call {
    pub engine: Engine,
    pub caller: Caller,
    pub token: String,
    pub arguments: Value,
    pub sent_with: RequestContext,
}

/// What a call does, from which a client decides whether to ask its user first.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Reads,
    /// It adds to what Countersign holds.
    Adds,
    EndsAPlan,
    ChangesASystem,
}

impl Reach {
    pub fn hints(self) -> ToolAnnotations {
        ToolAnnotations::new()
            .read_only(self == Self::Reads)
            .destructive(matches!(self, Self::EndsAPlan | Self::ChangesASystem))
            .idempotent(true)
            .open_world(self == Self::ChangesASystem)
    }
}

type Handler = Box<dyn Fn(Call) -> BoxFuture<'static, Result<Value>> + Send + Sync>;

pub struct OwnTool {
    pub definition: Tool,
    handler: Handler,
}

impl OwnTool {
    pub fn new<Work: Future<Output = Result<Value>> + Send + 'static>(
        name: &'static str,
        handler: fn(Call) -> Work,
        schema: Object,
        reach: Reach,
        description: &'static str,
    ) -> Self {
        Self {
            definition: Tool::new(name, description, schema).with_annotations(reach.hints()),
            handler: Box::new(move |call| Box::pin(handler(call))),
        }
    }

    pub async fn call(&self, call: Call) -> Result<Value> {
        (self.handler)(call).await
    }
}
