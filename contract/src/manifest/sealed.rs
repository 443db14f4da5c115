//! A manifest together with its canonical text and digest, which cannot be set apart from it.

use std::collections::HashMap;

use super::{Decision, Detail, Manifest, Node};
use crate::{digest::Digest, ids::StepId, json, vocabulary::EdgeKind};

#[derive(Debug)]
pub struct Sealed {
    manifest: Manifest,
    text: String,
    digest: Digest,
    positions: HashMap<StepId, usize>,
    prerequisites: HashMap<StepId, Vec<StepId>>,
}

impl Sealed {
    pub fn new(manifest: Manifest) -> serde_json::Result<Self> {
        let text = json::canonical(&manifest)?;
        Ok(Self::index(manifest, text))
    }

    /// Reads stored text. The digest is computed afresh, so altered text fails at the gate.
    pub fn from_text(text: String) -> serde_json::Result<Self> {
        Ok(Self::index(serde_json::from_str(&text)?, text))
    }

    fn index(manifest: Manifest, text: String) -> Self {
        let positions = manifest.nodes.iter().enumerate().map(|(at, node)| (node.id.clone(), at)).collect();
        let mut prerequisites: HashMap<StepId, Vec<StepId>> = HashMap::new();
        for edge in &manifest.edges {
            if edge.plan.is_none() && !edge.assumed && edge.kind != EdgeKind::RequiresApproval {
                prerequisites.entry(edge.to.clone()).or_default().push(edge.from.clone());
            }
        }
        Self { digest: Digest::of(&text), manifest, text, positions, prerequisites }
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The RFC 8785 text, whose SHA-256 is the digest.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn position(&self, step: &StepId) -> Option<usize> {
        self.positions.get(step).copied()
    }

    pub fn node(&self, step: &StepId) -> Option<&Node> {
        self.manifest.nodes.get(self.position(step)?)
    }

    /// The nodes that must have succeeded before `step` starts, decisions aside.
    pub fn prerequisites(&self, step: &StepId) -> &[StepId] {
        self.prerequisites.get(step).map_or(&[], Vec::as_slice)
    }

    /// Who must approve. Every decision node of a plan names the same people.
    pub fn decision(&self) -> Option<&Decision> {
        match &self.node(&StepId::decision(1))?.detail {
            Detail::Decision(decision) => Some(decision),
            _ => None,
        }
    }

    pub fn effects(&self) -> impl Iterator<Item = &Node> {
        self.manifest.nodes.iter().filter(|node| node.kind().is_effect())
    }
}

impl std::ops::Deref for Sealed {
    type Target = Manifest;
    fn deref(&self) -> &Manifest {
        &self.manifest
    }
}
