//! Finds the line of a catalog that a fault is about.

use connectors::CatalogFault;
use toml::de::DeTable;

use super::SetupError;

pub fn located(source: &str, fault: &CatalogFault) -> SetupError {
    let offset = DeTable::parse(source).ok().and_then(|table| offset_of(table.get_ref(), &fault.place));
    let line = source.bytes().take(offset.unwrap_or(0)).filter(|byte| *byte == b'\n').count() + 1;
    SetupError(format!("line {line}: {fault}"))
}

/// Of the deepest key on the way to `place` that the file has. A key may itself hold dots.
fn offset_of(table: &DeTable, place: &str) -> Option<usize> {
    let on_the_way = table.iter().filter_map(|(key, value)| {
        let rest = place.strip_prefix(key.get_ref().as_ref())?;
        Some((key, value, if rest.is_empty() { rest } else { rest.strip_prefix('.')? }))
    });
    let (key, value, rest) = on_the_way.min_by_key(|(_, _, rest)| rest.len())?;
    value.get_ref().as_table().and_then(|inner| offset_of(inner, rest)).or(Some(key.span().start))
}
