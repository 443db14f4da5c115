//! The tools that are Countersign's own, as against the operations of connected systems.

use rmcp::model::Tool;

pub trait OwnTool: Copy + 'static {
    const ALL: &[Self];

    fn name(self) -> &'static str;

    fn definition(self) -> Tool;

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|tool| tool.name() == name)
    }

    fn definitions() -> impl Iterator<Item = Tool> {
        Self::ALL.iter().map(|tool| tool.definition())
    }
}
