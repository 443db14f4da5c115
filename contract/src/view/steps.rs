//! A plan's steps, their values and the edges between them.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    ids::StepId,
    vocabulary::{EdgeKind, EffectClass, NodeKind, Recovery, StepStatus},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StepView {
    pub id: StepId,
    pub kind: NodeKind,
    pub status: StepStatus,
    /// What sort of step it is: "Leaves the workspace", "Read · private".
    pub tag: String,
    /// "Email to Northwind", "Discount 0% → 8%"
    pub title: String,
    /// "Cannot be recalled", "5 fields pinned"
    pub caption: String,
    /// The name of the record or account that it concerns.
    pub record: Option<String>,
    /// For an effect, the names of the accounts that it concerns.
    pub accounts: Vec<String>,
    /// The catalog's name for it, such as `crm.send_email`, if a connected system performs it.
    pub operation: Option<String>,
    /// Private evidence is in it, or may have shaped it.
    pub private: bool,
    pub effects: Vec<EffectClass>,
    /// Only effects have one.
    pub recovery: Option<Recovery>,
    pub recipients: Vec<RecipientList>,
    pub fields: Vec<FieldView>,
    /// What was approved beside what the verifier found.
    pub checks: Vec<CheckView>,
    /// What else to know: "Protected: amount, stage and owner stay as they are".
    pub notes: Vec<Note>,
    /// Why the plan stopped, if it stopped here.
    pub stop: Option<String>,
    /// How it differs from the plan that this one revises.
    pub change: Option<StepChange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct RecipientList {
    pub field: String,
    /// "To", "Cc", "Bcc"
    pub label: String,
    pub recipients: Vec<RecipientView>,
    pub editor: Option<Editor>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct RecipientView {
    pub address: Shown,
    pub known: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct FieldView {
    pub name: String,
    pub label: String,
    pub value: Shown,
    /// What the field holds now, for one that the step changes.
    pub before: Option<Shown>,
    /// A body of text, shown whole in a block of its own.
    pub is_long: bool,
    /// For text from a template, the same text in pieces, with the filled-in values marked.
    pub pieces: Vec<Piece>,
    pub editor: Option<Editor>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Piece {
    pub text: String,
    pub is_slot: bool,
}

/// How the reader can change a value in an edit.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Editor {
    /// The field's name, or `field/slot` for a template's slot.
    pub path: String,
    pub kind: EditorKind,
    /// The present value as it is typed. Empty where it is withheld, and must be written anew.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EditorKind {
    Line,
    Paragraphs,
    Number,
    Date,
    /// Addresses, separated by commas or line breaks.
    Addresses,
    OneOf(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Note {
    pub label: String,
    pub text: String,
    pub alert: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepChange {
    Added,
    Changed,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct EdgeView {
    pub from: StepId,
    pub to: StepId,
    pub kind: EdgeKind,
    /// Not declared by the agent. Drawn dashed.
    pub assumed: bool,
    /// Private evidence flows along it.
    pub private: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Fold {
    pub id: StepId,
    /// "Delete 200 contacts"
    pub title: String,
    pub steps: Vec<StepId>,
}

/// A value as one reader may see it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Shown {
    Text {
        text: String,
    },
    /// Empty, or not set.
    Nothing,
    /// Not known until the plan runs: "Between 0% and 10%, chosen when it runs".
    Later {
        description: String,
    },
    Withheld {
        characters: u32,
        can_reveal: bool,
    },
    Erased,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CheckView {
    pub label: String,
    /// A field that had to stay as it was.
    pub is_protected: bool,
    pub expected: Shown,
    pub observed: Shown,
    pub agrees: bool,
}
