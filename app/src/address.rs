//! A page's address with its query, from which the links that change one filter are made.

use std::fmt;

#[derive(Clone, Default)]
pub struct Address {
    path: String,
    fields: Vec<(String, String)>,
}

const PAGE: &str = "after";

impl Address {
    /// Keeps those of `fields` that are named in `known` and are not empty.
    pub fn new(path: String, fields: &[(String, String)], known: &[&str]) -> Self {
        let first =
            |name: &&str| fields.iter().find(|(key, _)| key == name).filter(|(_, text)| !text.is_empty());
        Self { path, fields: known.iter().filter_map(first).cloned().collect() }
    }

    pub fn path(&self) -> String {
        self.path.clone()
    }

    /// Empty if the field is not set.
    pub fn get(&self, name: &str) -> &str {
        self.fields.iter().find(|(key, _)| key == name).map_or("", |(_, text)| text)
    }

    /// Empty text removes the field. Any change leads back to the first page.
    pub fn with(&self, name: &str, text: impl ToString) -> Self {
        let kept = self.fields.iter().filter(|(key, _)| key != name && key != PAGE).cloned();
        let added = Some((name.to_owned(), text.to_string())).filter(|(_, text)| !text.is_empty());
        Self { path: self.path(), fields: kept.chain(added).collect() }
    }

    /// The same query on another page.
    pub fn at(&self, path: String) -> Self {
        Self { path, ..self.with(PAGE, "") }
    }

    pub fn is_filtered(&self) -> bool {
        self.fields.iter().any(|(key, _)| key != PAGE)
    }

    /// The addresses of the first page, unless this is it, and of the page that starts at `next`.
    pub fn neighbours(&self, next: Option<&String>) -> (Option<String>, Option<String>) {
        let first = (!self.get(PAGE).is_empty()).then(|| self.with(PAGE, "").to_string());
        (first, next.map(|next| self.with(PAGE, next).to_string()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.fields).finish();
        write!(f, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn changing_a_filter_keeps_the_others_and_starts_again() {
        let fields = [("search", "a&b c"), ("after", "7"), ("other", "x"), ("agent", "")];
        let fields = fields.map(|(name, text)| (name.to_owned(), text.to_owned()));
        let address = Address::new("/plans".into(), &fields, &["search", "agent", "after"]);
        assert_eq!(address.to_string(), "/plans?search=a%26b+c&after=7");
        assert_eq!(address.with("agent", "bot").to_string(), "/plans?search=a%26b+c&agent=bot");
        assert_eq!(address.with("search", "").to_string(), "/plans");
    }
}
