//! A tool's input schema, from the type that reads its arguments.

use contract::json::Object;
use schemars::{JsonSchema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::Value;

/// The plainest form, which model APIs take as it is: no references, no `null`, and words as an `enum`.
pub fn schema_of<T: JsonSchema>() -> Object {
    let plain = RecursiveTransform(|schema: &mut schemars::Schema| {
        let Some(schema) = schema.as_object_mut() else { return };
        if let Some([given, none]) = schema.get("anyOf").and_then(Value::as_array).cloned().as_deref()
            && none["type"] == "null"
        {
            schema.remove("anyOf");
            for (keyword, value) in given.as_object().into_iter().flatten() {
                schema.entry(keyword).or_insert_with(|| value.clone());
            }
        }
        let choices = schema.get("oneOf").and_then(Value::as_array);
        let words =
            choices.and_then(|choices| choices.iter().map(|choice| choice.get("const").cloned()).collect());
        if let Some(words) = words {
            schema.remove("oneOf");
            schema.extend([("type".to_owned(), "string".into()), ("enum".to_owned(), Value::Array(words))]);
        }
        if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            schema.insert("type".to_owned(), kind);
        }
        schema.remove("format");
    });
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    let mut schema = settings.with_transform(plain).into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.as_object().cloned().unwrap_or_default()
}
