//! What feeds a step. The server and the browser light up the same steps because both ask here.

use std::collections::BTreeSet;

/// `step` and every step from which a chain of `(from, to)` edges reaches it.
pub fn of<'a>(step: &'a str, edges: impl Iterator<Item = (&'a str, &'a str)>) -> BTreeSet<&'a str> {
    let backwards: BTreeSet<(&str, &str)> = edges.map(|(from, to)| (to, from)).collect();
    let mut found = BTreeSet::from([step]);
    let mut unvisited = vec![step];
    while let Some(later) = unvisited.pop() {
        let sources = backwards.range((later, "")..).take_while(|(to, _)| *to == later);
        unvisited.extend(sources.map(|(_, from)| *from).filter(|from| found.insert(from)));
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn follows_edges_backwards_only() {
        let edges = [("note", "score"), ("score", "send"), ("deal", "update"), ("send", "verify")];
        assert_eq!(super::of("send", edges.into_iter()), ["note", "score", "send"].into());
    }
}
