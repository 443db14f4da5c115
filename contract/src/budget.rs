//! Limits on effects and amounts, and what has been spent against them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::vocabulary::EffectClass;

/// A number of effects per class and a sum of amounts. As a limit, what is left out is unlimited.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub effects: BTreeMap<EffectClass, u32>,
    /// The sum of the amounts that are set and of what promised percentages are worth, each rounded up to a whole unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amount: Option<u64>,
}

impl Budget {
    pub fn add(&mut self, cost: &Self) {
        for (class, count) in &cost.effects {
            let spent = self.effects.entry(*class).or_default();
            *spent = spent.saturating_add(*count);
        }
        if let Some(amount) = cost.amount {
            self.amount = Some(self.amount.unwrap_or(0).saturating_add(amount));
        }
    }

    /// The first part of this limit that `spent` goes over: a class's word, or `amount`.
    pub fn exceeded_by(&self, spent: &Self) -> Option<&'static str> {
        let class = spent
            .effects
            .iter()
            .find(|(class, count)| self.effects.get(class).is_some_and(|most| *count > most));
        let amount = self.amount.zip(spent.amount).filter(|(most, amount)| amount > most);
        class.map(|(class, _)| class.as_str()).or(amount.map(|_| "amount"))
    }

    /// The parts of this limit that `cost` draws on.
    pub fn bearing_on(&self, cost: &Self) -> Self {
        let mut effects = self.effects.clone();
        effects.retain(|class, _| cost.effects.contains_key(class));
        Self { effects, amount: cost.amount.and(self.amount) }
    }

    pub fn is_empty(&self) -> bool {
        self.effects.is_empty() && self.amount.is_none()
    }
}
