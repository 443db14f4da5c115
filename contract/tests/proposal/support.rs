use countersign_contract::{
    manifest::Edge,
    problem::{Code, Problem},
    proposal::{Action, Graph, Proposal, Step, parse_document},
};
use serde_json::{Value, json};

pub fn parse(text: &str) -> Result<Proposal, Problem> {
    Proposal::from_document(&parse_document(text.as_bytes())?)
}

pub fn with_steps(steps: Value) -> Result<Proposal, Problem> {
    parse(&json!({ "purpose": "Test", "steps": steps }).to_string())
}

/// The order and the edges of these steps. `t.write` is the only operation that is an effect.
pub fn graph(steps: Value) -> Result<(Vec<String>, Vec<Edge>), Problem> {
    let takes_a_turn = |step: &Step| match &step.action {
        Action::Call { operation, .. } => operation == "t.write",
        Action::Infer { .. } => false,
        Action::Wait(_) => true,
    };
    let proposal = with_steps(steps)?;
    let Graph { order, edges } = Graph::of(&proposal.steps, takes_a_turn)?;
    Ok((order.iter().map(|step| step.id.to_string()).collect(), edges.into_iter().collect()))
}

/// What a refusal must say. `step` and `field` are empty where it names none.
pub struct Refusal<'a> {
    pub code: Code,
    pub step: &'a str,
    pub field: &'a str,
    pub pointer: &'a str,
    /// Words that its fix contains.
    pub fix: &'a str,
}

impl Refusal<'_> {
    #[track_caller]
    pub fn is_given_by<T>(&self, result: Result<T, Problem>) {
        assert!(result.is_err(), "expected {} at {}", self.code, self.pointer);
        let problem = result.err().unwrap();
        let named =
            [&problem.step, &problem.field, &problem.pointer].map(|part| part.as_deref().unwrap_or(""));
        assert_eq!((problem.code, named), (self.code, [self.step, self.field, self.pointer]), "{problem}");
        assert!(problem.fix.contains(self.fix), "expected {:?} in the fix of: {problem}", self.fix);
    }
}
