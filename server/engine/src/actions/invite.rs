//! Invitations and password resets: a link that works once, with which a person chooses their own password.

use contract::{
    digest::Digest,
    ids::{PersonId, WorkspaceId},
    problem::{Code, Problem},
    receipt::{About, Actor, Event},
    time::Span,
    view::PersonView,
    vocabulary::Role,
};

use super::{
    Proven,
    desk::Desk,
    new_secret,
    people::{check_new_password, email_address},
};
use crate::{
    Caller, Engine, Result,
    store::{Ledger, invitations, people, sessions, workspaces},
};

const LINK_LASTS: Span = Span::days(3);

/// What lets somebody choose a password.
enum Warrant {
    Link(Digest),
    Password(Proven),
}

fn no_longer_works() -> Problem {
    Code::NoSuchResource.because("This link has been used, or has run out.", "Ask an admin for a new one.")
}

impl Desk {
    /// Whether the person belongs to other workspaces. One password opens them all, so the admin must be theirs too.
    async fn is_elsewhere(&mut self, person: &PersonId) -> Result<bool> {
        let mut others = workspaces::of_person(self.ledger.db(), person).await?;
        others.retain(|other| other.id != self.workspace);
        for other in &others {
            let Actor::Person { id: admin, .. } = &self.actor else { break };
            if people::role(self.ledger.db(), &other.id, admin).await? != Some(Role::Admin) {
                let fix = "Ask somebody who is an admin of both, or whoever runs the server.";
                return Err(Code::Forbidden
                    .because("This person also belongs to another workspace.", fix)
                    .into());
            }
        }
        Ok(!others.is_empty())
    }

    /// Their password and sign-ins end at once. `unknown_hash` is that of a password which nobody knows.
    async fn issue_link(&mut self, person: &PersonId, unknown_hash: &str) -> Result<String> {
        let (token, until) = (new_secret("")?, self.ledger.now + LINK_LASTS);
        people::set_password(self.ledger.db(), person, unknown_hash).await?;
        sessions::end_all_of(self.ledger.db(), person).await?;
        people::unlink_identities(self.ledger.db(), person).await?;
        invitations::replace(self.ledger.db(), person, &self.workspace, Digest::of(&token), until).await?;
        Ok(token)
    }

    /// No link is needed by somebody who signs in to another workspace already.
    pub(super) async fn invite(
        &mut self,
        email: &str,
        name: Option<&str>,
        role: Role,
        unknown_hash: &str,
    ) -> Result<Option<String>> {
        let (person, _) = self.person_at(&email_address(email)?, name, unknown_hash).await?;
        if people::role(self.ledger.db(), &self.workspace, &person).await?.is_some() {
            let fix = "Change their role, or reset their password, instead.";
            return Err(Code::InvalidValue.because("This person is here already.", fix).at("/email").into());
        }
        let is_elsewhere = self.is_elsewhere(&person).await?;
        self.set_role(&person, Some(role)).await?;
        if is_elsewhere { Ok(None) } else { self.issue_link(&person, unknown_hash).await.map(Some) }
    }

    pub(super) async fn reset_password(&mut self, email: &str, unknown_hash: &str) -> Result<String> {
        let person = self.somebody_else(email).await?;
        self.is_elsewhere(&person).await?;
        self.record(Event::PasswordReset, About { person: Some(person.clone()), ..About::default() });
        self.issue_link(&person, unknown_hash).await
    }
}

impl Engine {
    /// Whom a link is for.
    pub async fn invited(&self, token: &str) -> Result<PersonView> {
        let mut db = self.store.read();
        let (person, _) =
            invitations::find(&mut db, Digest::of(token), self.now()).await?.ok_or_else(no_longer_works)?;
        Ok(people::named(&mut db, [&person]).await?.pop().ok_or_else(no_longer_works)?)
    }

    pub async fn accept_invitation(&self, token: &str, password: &str) -> Result<Proven> {
        let token = Digest::of(token);
        let found = invitations::find(&mut self.store.read(), token, self.now()).await?;
        let (person, workspace) = found.ok_or_else(no_longer_works)?;
        self.choose_password(&workspace, &person, password, Warrant::Link(token)).await
    }

    /// It ends all the person's sign-ins. `address` is the client's, for throttling.
    pub async fn change_password(
        &self,
        caller: &Caller,
        present: &str,
        new: &str,
        address: &str,
    ) -> Result<Proven> {
        let (person, _) = caller.person_who_may(Role::ALL, "have a password")?;
        let email = people::named(&mut self.store.read(), [person]).await?.pop().map(|person| person.email);
        let proven =
            self.check_password(&email.unwrap_or_default(), present, address).await.map_err(|error| {
                match error {
                    crate::Error::Refused(problem) if problem.code == Code::Unauthenticated => {
                        Code::InvalidValue
                            .because("Your present password is wrong.", "Type it again.")
                            .at("/present")
                            .into()
                    }
                    other => other,
                }
            })?;
        self.choose_password(&caller.workspace, person, new, Warrant::Password(proven)).await
    }

    async fn choose_password(
        &self,
        workspace: &WorkspaceId,
        person: &PersonId,
        password: &str,
        warrant: Warrant,
    ) -> Result<Proven> {
        check_new_password(password)?;
        let hash = self.passwords.hash(password.to_owned()).await?;
        let mut ledger = Ledger::open(self, workspace).await?;
        let now = ledger.now;
        match warrant {
            Warrant::Link(link) => {
                people::lock_password(ledger.db(), person).await?;
                invitations::find(ledger.db(), link, now).await?.ok_or_else(no_longer_works)?;
            }
            Warrant::Password(proven) if proven.still_holds(ledger.db()).await? => {}
            Warrant::Password(_) => {
                return Err(Code::Unauthenticated
                    .because("Your password has just been reset.", "Ask your admin.")
                    .into());
            }
        }
        let role = people::role(ledger.db(), workspace, person).await?.ok_or_else(no_longer_works)?;
        invitations::void(ledger.db(), person, None).await?;
        people::set_password(ledger.db(), person, &hash).await?;
        sessions::end_all_of(ledger.db(), person).await?;
        ledger.record(Event::PasswordChosen, Actor::Person { id: person.clone(), role }, About::default());
        ledger.commit().await.map(|()| Proven::new(person.clone(), &hash))
    }
}
