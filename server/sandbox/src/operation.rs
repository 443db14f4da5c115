//! The CRM's operations: their names, routes and inputs. `fixtures/crm.toml` describes the same API.

use axum::routing::MethodFilter;

use crate::{
    input::{
        Field,
        Shape::{Address, Addresses, Count, Date, Instant, Number, Object, OneOf, Text},
        optional, required,
    },
    records::Kind,
};

pub struct Operation {
    pub name: &'static str,
    pub method: MethodFilter,
    pub path: &'static str,
    pub input: &'static [Field],
    pub work: Work,
}

#[derive(Clone, Copy)]
pub enum Work {
    Read(Read),
    Write(Write),
}

#[derive(Clone, Copy)]
pub enum Read {
    Record(Kind),
    Contacts,
    Actions,
    Request,
}

#[derive(Clone, Copy)]
pub enum Write {
    Create(Kind),
    Update(Kind),
    MergeContacts,
    DeleteContact,
}

impl Write {
    /// The input field that names the existing record which this write is about, and that record's kind.
    pub fn target(self) -> Option<(&'static str, Kind)> {
        match self {
            Write::Create(Kind::Email) => None,
            Write::Create(_) => Some(("account_id", Kind::Account)),
            Write::Update(kind) => Some(("id", kind)),
            Write::MergeContacts | Write::DeleteContact => Some(("id", Kind::Contact)),
        }
    }
}

/// Accepts the name with or without the connector's prefix.
pub fn named(name: &str) -> Option<&'static Operation> {
    let name = name.strip_prefix("crm.").unwrap_or(name);
    OPERATIONS.iter().find(|operation| operation.name == name)
}

const ID: Field = required("id", Text);
const ACCOUNT: Field = required("account_id", Text);
const TO: Field = required("to", Addresses);
const CC: Field = optional("cc", Addresses);
const BCC: Field = optional("bcc", Addresses);
const SUBJECT: Field = required("subject", Text);
const BODY: Field = required("body", Text);
const LIMIT: Field = optional("limit", Count);
const STAGES: &[&str] = &["qualifying", "proposal", "negotiation", "won", "lost"];

const fn read(name: &'static str, path: &'static str, read: Read, input: &'static [Field]) -> Operation {
    Operation { name, method: MethodFilter::GET, path, input, work: Work::Read(read) }
}

const fn get(name: &'static str, path: &'static str, kind: Kind) -> Operation {
    read(name, path, Read::Record(kind), &[ID])
}

const fn create(name: &'static str, path: &'static str, kind: Kind, input: &'static [Field]) -> Operation {
    Operation { name, method: MethodFilter::POST, path, input, work: Work::Write(Write::Create(kind)) }
}

pub static OPERATIONS: &[Operation] = &[
    get("get_account", "/accounts/{id}", Kind::Account),
    get("get_contact", "/contacts/{id}", Kind::Contact),
    get("get_opportunity", "/opportunities/{id}", Kind::Opportunity),
    get("get_note", "/notes/{id}", Kind::Note),
    get("get_workflow", "/workflows/{id}", Kind::Workflow),
    get("get_routing_rule", "/routing-rules/{id}", Kind::RoutingRule),
    get("get_team", "/teams/{id}", Kind::Team),
    get("get_permission_set", "/permission-sets/{id}", Kind::PermissionSet),
    get("get_task", "/tasks/{id}", Kind::Task),
    get("get_email", "/emails/{id}", Kind::Email),
    get("get_export", "/exports/{id}", Kind::Export),
    get("get_share", "/shares/{id}", Kind::Share),
    read("get_request", "/requests/{*key}", Read::Request, &[required("key", Text)]),
    read(
        "search_contacts",
        "/contacts",
        Read::Contacts,
        &[optional("query", Text), optional("email", Text), optional("account_id", Text), LIMIT],
    ),
    read(
        "list_actions",
        "/actions",
        Read::Actions,
        &[optional("record", Text), optional("key_prefix", Text), optional("after", Count), LIMIT],
    ),
    create(
        "create_task",
        "/tasks",
        Kind::Task,
        &[ACCOUNT, required("title", Text), required("due", Instant), optional("owner", Address)],
    ),
    create("send_email", "/emails", Kind::Email, &[TO, CC, BCC, SUBJECT, BODY, optional("task_id", Text)]),
    create(
        "send_template",
        "/template-emails",
        Kind::Email,
        &[TO, CC, BCC, SUBJECT, BODY, required("template", Text), optional("slots", Object)],
    ),
    create("export_contacts", "/exports", Kind::Export, &[ACCOUNT, TO]),
    create(
        "share_account",
        "/shares",
        Kind::Share,
        &[ACCOUNT, required("with", Address), optional("access", OneOf(&["view", "edit"]))],
    ),
    Operation {
        name: "update_opportunity",
        method: MethodFilter::PATCH,
        path: "/opportunities/{id}",
        input: &[
            ID,
            optional("discount_percent", Number { maximum: 100.0 }),
            optional("amount", Number { maximum: f64::MAX }),
            optional("stage", OneOf(STAGES)),
            optional("close_date", Date),
            optional("next_step", Text),
        ],
        work: Work::Write(Write::Update(Kind::Opportunity)),
    },
    Operation {
        name: "update_task",
        method: MethodFilter::PATCH,
        path: "/tasks/{id}",
        input: &[ID, required("status", OneOf(&["open", "done", "cancelled"]))],
        work: Work::Write(Write::Update(Kind::Task)),
    },
    Operation {
        name: "update_workflow",
        method: MethodFilter::PATCH,
        path: "/workflows/{id}",
        input: &[ID, required("only_source", OneOf(&["any", "web_form", "legacy_form", "import"]))],
        work: Work::Write(Write::Update(Kind::Workflow)),
    },
    Operation {
        name: "merge_contacts",
        method: MethodFilter::POST,
        path: "/contacts/{id}/merge",
        input: &[ID, required("duplicate_id", Text)],
        work: Work::Write(Write::MergeContacts),
    },
    Operation {
        name: "delete_contact",
        method: MethodFilter::DELETE,
        path: "/contacts/{id}",
        input: &[ID],
        work: Work::Write(Write::DeleteContact),
    },
];
