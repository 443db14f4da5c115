//! The five answers that a review leads with.

use std::collections::BTreeSet;

use contract::{
    json,
    manifest::{Detail, Node},
    time::Span,
    view::{Consequences, Tile},
    vocabulary::{EffectClass, NodeKind, Recovery, Requirement, SequelKind},
};
use indexmap::IndexSet;

use super::reading::Reading;
use crate::wording::{count, list};

pub(super) fn tile(headline: impl Into<String>, detail: impl Into<String>, alert: bool) -> Tile {
    Tile { headline: headline.into(), detail: detail.into(), alert }
}

/// An effect that names no record of its own counts as one.
pub(super) fn records_changed(mutations: &[&Node]) -> usize {
    let named =
        |node: &&Node| node.writes.iter().find_map(|write| Some((write.kind.clone(), write.id.clone()?)));
    mutations.iter().filter_map(named).collect::<BTreeSet<_>>().len()
        + mutations.iter().filter(|node| named(node).is_none()).count()
}

impl Reading<'_> {
    pub(super) fn is_undo(&self) -> bool {
        self.sealed.sequel.as_ref().is_some_and(|sequel| sequel.kind == SequelKind::Undo)
    }

    /// The disclosures, and the mutations.
    pub(super) fn effects_by_kind(&self) -> (Vec<&Node>, Vec<&Node>) {
        self.sealed.effects().partition(|node| node.kind() == NodeKind::Disclosure)
    }

    pub fn consequences(&self, lapses_after: Span) -> Consequences {
        let (leaving, staying) = self.effects_by_kind();
        Consequences {
            changes: self.changes(&staying, &leaving),
            leaves: self.leaves(&leaving),
            promises: self.promises(&leaving),
            undo: self.undo(),
            stops: self.stops(lapses_after),
        }
    }

    fn changes(&self, mutations: &[&Node], disclosures: &[&Node]) -> Tile {
        let gives_access =
            disclosures.iter().any(|node| node.effects.contains(&EffectClass::PermissionChange));
        match (mutations.is_empty(), gives_access) {
            (true, true) => return tile("Who has access", "No record's values change", true),
            (true, false) => return tile("Nothing", "No record changes", false),
            (false, _) => {}
        }
        let (named, others): (Vec<&Node>, Vec<&Node>) =
            mutations.iter().partition(|node| node.writes.iter().any(|write| write.id.is_some()));
        let mut names: IndexSet<String> =
            named.iter().filter_map(|node| self.short_record_of(node)).collect();
        names.extend((!others.is_empty()).then(|| self.counted(&others)));
        let is_destructive = mutations.iter().any(|node| node.recovery == Recovery::Irreversible);
        let access = if gives_access { " and access" } else { "" };
        tile(
            count(records_changed(mutations), "record") + access,
            list(names, 2),
            is_destructive || gives_access,
        )
    }

    fn leaves(&self, disclosures: &[&Node]) -> Tile {
        if disclosures.is_empty() {
            return tile("Nothing", "It all stays inside", false);
        }
        let (mut known, mut unknown) = (BTreeSet::new(), BTreeSet::new());
        for node in disclosures {
            for list in node.effect().into_iter().flat_map(|effect| &effect.recipients) {
                let addresses = self
                    .raw_input(node, &list.field)
                    .map(|(value, _)| json::strings(value))
                    .unwrap_or_default();
                for (index, is_known) in list.known.iter().enumerate() {
                    let address = addresses.get(index).map_or_else(
                        || format!("{}/{}/{index}", node.id, list.field),
                        |address| (*address).to_owned(),
                    );
                    if *is_known { &mut known } else { &mut unknown }.insert(address);
                }
            }
        }
        let parts = [(known.len(), "known contact"), (unknown.len(), "unknown recipient")];
        let whom = list(
            parts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)),
            2,
        );
        tile(
            self.counted(disclosures),
            if whom.is_empty() { "To an outside system".to_owned() } else { format!("To {whom}") },
            true,
        )
    }

    fn undo(&self) -> Tile {
        let (lasting, others): (Vec<&Node>, Vec<&Node>) =
            self.sealed.effects().partition(|node| node.recovery == Recovery::Irreversible);
        let all = count(lasting.len() + others.len(), "action");
        let compensable = || others.iter().filter(|node| node.recovery == Recovery::Compensable);
        let has_no_undo = |node: &&Node| self.entry(node).is_none_or(|entry| entry.undo.is_none());
        let by_hand: Vec<&Node> = compensable().copied().filter(has_no_undo).collect();
        match (lasting.as_slice(), others.len()) {
            ([], 0) => tile("Nothing to undo", "It only reads", false),
            ([], every) if by_hand.len() == every => tile("Only by hand", "In the connected system", true),
            ([], _) if !by_hand.is_empty() => tile(
                "Partly by hand",
                format!("{} only in the connected system", self.counted(&by_hand)),
                true,
            ),
            ([], _) if compensable().next().is_some() => {
                tile("Everything", "By putting it right afterwards", false)
            }
            ([], _) => tile("Everything", "The old values are kept", false),
            ([only], 0) => tile("Nothing", format!("The {} is final", self.noun(only)), true),
            (_, 0) => tile("Nothing", format!("All {all} are final"), true),
            (_, undoable) if !by_hand.is_empty() => {
                let detail =
                    format!("{} only by hand; {} not at all", self.counted(&by_hand), self.counted(&lasting));
                tile(format!("{undoable} of {all}"), detail, true)
            }
            ([only], undoable) => {
                tile(format!("{undoable} of {all}"), format!("The {} cannot", self.noun(only)), false)
            }
            (lasting, undoable) => {
                tile(format!("{undoable} of {all}"), format!("{} cannot", self.counted(lasting)), false)
            }
        }
    }

    fn stops(&self, lapses_after: Span) -> Tile {
        let rests_on_records =
            self.sealed.nodes.iter().any(|node| {
                node.is_pinned_read() || node.effect().is_some_and(|effect| effect.before.is_some())
            });
        let headline = if rests_on_records { "Evidence changes" } else { "A step fails" };
        let has_wait = self.sealed.nodes.iter().any(|node| matches!(node.detail, Detail::Wait { .. }));
        match self.sealed.verdict.requirement {
            Requirement::Forbidden => tile("It cannot start", "The rules do not allow it", true),
            Requirement::Allow => tile(headline, "Or somebody stops it", false),
            _ if has_wait => tile(headline, "And it asks again after a wait", false),
            _ => tile(headline, format!("Or it stalls for {}", lapses_after.in_full()), false),
        }
    }
}
