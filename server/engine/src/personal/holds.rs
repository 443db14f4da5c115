//! A hold keeps every plan that has a person's address from being erased, on request or by age.

use contract::{
    problem::{Code, Problem},
    receipt::{About, Event},
    view::{Hold, Page},
};

use super::{PersonRequest, officer, record};
use crate::{
    Caller, Engine, Result,
    actions::required_reason,
    store::{Ledger, holds},
};

impl Engine {
    pub async fn holds(&self, caller: &Caller) -> Result<Page<Hold>> {
        officer(caller)?;
        Ok(Page { items: holds::list(&mut self.store.read(), &caller.workspace, None).await?, next: None })
    }

    /// Placing it again gives the hold that stands.
    pub async fn place_hold(
        &self,
        caller: &Caller,
        PersonRequest { address, reason }: PersonRequest,
    ) -> Result<Hold> {
        let (person, reason) = (officer(caller)?, required_reason(&reason)?);
        if reason.contains('\0') {
            let problem =
                Code::InvalidValue.because("The reason has a null character in it.", "Take it out.");
            return Err(problem.at("/reason").into());
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        if holds::place(&mut ledger, &address, &reason, person).await? {
            record(&mut ledger, caller, (Event::HoldPlaced, About::default()), (&address, &reason)).await?;
        }
        let hold = holds::list(ledger.db(), &caller.workspace, Some(&address)).await?.pop();
        ledger.commit().await?;
        Ok(hold.ok_or_else(|| Problem::no_such("hold"))?)
    }

    pub async fn release_hold(
        &self,
        caller: &Caller,
        PersonRequest { address, reason }: PersonRequest,
    ) -> Result<()> {
        officer(caller)?;
        let reason = required_reason(&reason)?;
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        if !holds::release(ledger.db(), &caller.workspace, &address).await? {
            return Err(Problem::no_such("hold").into());
        }
        record(&mut ledger, caller, (Event::HoldReleased, About::default()), (&address, &reason)).await?;
        ledger.commit().await
    }
}
