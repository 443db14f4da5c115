//! Writes an MCP server's tools down as a catalog, for the operator to review and classify.

use std::fmt::Write;

use connectors::Definition;
use contract::json;
use serde_json::Value;

use super::{CatalogFile, Fields, Inputs, SetupError};
use crate::wording;

const PREAMBLE: &str = r#"
# Each tool below is unclassified, whatever its server says about it: it counts as an effect that reaches
# outside and cannot be undone, and needs an owner and a manager. Delete those that agents should not have.
# To classify one, replace its `kind = "unclassified"` line with one of:
#
#   kind = "read"                                   it changes nothing, and nothing leaves
#   kind = "mutation"     and effects = ["update"]  it changes something inside the workspace
#   kind = "disclosure"   and effects = ["message"] something leaves
#
# A tool's error is never passed on, and proves nothing. To let agents tell a missing record from a refusal,
# say under [connection] how those errors start: errors = { not_found = ["ENOENT"], refused = ["Access denied"] }
"#;

pub struct Import {
    /// The `[operations]` of the file, as TOML.
    pub text: String,
    pub imported: Vec<String>,
    /// Each tool that cannot be used, and why.
    pub left_out: Vec<(String, String)>,
}

impl CatalogFile {
    /// Asks this file's MCP server what it offers now.
    pub async fn import(&self, secret: impl Fn(&str) -> Option<String>) -> Result<Import, SetupError> {
        let tools = connectors::definitions(&self.connection, secret).await;
        let mut import = Import { text: PREAMBLE.to_owned(), imported: Vec::new(), left_out: Vec::new() };
        for tool in tools.map_err(|fault| SetupError(fault.to_string()))? {
            let schema = Value::from(tool.input_schema.clone()).to_string();
            if tool.sets_headers {
                import
                    .left_out
                    .push((tool.name, "it would copy an agent's input into HTTP headers".to_owned()));
            } else if let Err(fault) = Inputs::compile(&mut Fields::new(), Some(&schema)) {
                import.left_out.push((tool.name, fault.fault));
            } else {
                let name = unused_name(&tool.name, &import.imported);
                import.text += &entry(&name, &tool, &schema);
                import.imported.push(name);
            }
        }
        Ok(import)
    }
}

fn unused_name(tool: &str, taken: &[String]) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let stem: String = tool.chars().take(100).map(|c| if is_allowed(c) { c } else { '_' }).collect();
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    let mut names = std::iter::once(stem.clone()).chain(numbered);
    names.find(|name| !name.is_empty() && !taken.contains(name)).unwrap_or_default()
}

/// The server's words go in only as TOML strings, or as one line of JSON in a comment.
fn entry(name: &str, tool: &Definition, schema: &str) -> String {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let mut text = format!("\n[operations.{name}]\n");
    if !tool.hints.is_null() {
        let hints = json::canonical_value(&tool.hints).replace(char::is_control, " ");
        _ = writeln!(text, "# Its server claims: {hints}");
    }
    if tool.input_schema.get("additionalProperties").is_some_and(|others| others != false) {
        text += "# It takes fields that it does not list. Add each that agents need, as: input.NAME = { type = \"string\" }\n";
    }
    let sentence = tool.title.clone().unwrap_or_else(|| wording::label(&tool.name, None));
    _ = writeln!(text, "kind = \"unclassified\"\nsentence = {}", quoted(&wording::excerpt(&sentence, 80)));
    if let Some(description) = &tool.description {
        _ = writeln!(text, "description = {}", quoted(description));
    }
    _ = writeln!(text, "mcp = {{ tool = {}, pin = \"{}\" }}", quoted(&tool.name), tool.pin);
    text + &format!("input_schema = {}\n", quoted(schema))
}
