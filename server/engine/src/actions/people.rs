//! Adding people, and changing their roles and passwords. Each change leaves a receipt.

use contract::{
    ids::{PersonId, WorkspaceId},
    problem::{Code, Problem, quote},
    receipt::{About, Actor, Event},
    view::PersonView,
    vocabulary::Role,
};

use super::{
    desk::{Administrator, Desk},
    sign_in::{MAX_PASSWORD_BYTES, normal_email},
};
use crate::{
    Engine, Result,
    clock::random,
    store::{invitations, people, sessions, workspaces},
};

const SHORTEST_PASSWORD: usize = 12;

pub struct NewPerson<'a> {
    pub email: &'a str,
    pub name: Option<&'a str>,
    pub role: Role,
    pub password: &'a str,
}

pub(crate) fn email_address(email: &str) -> Result<String, Problem> {
    normal_email(email).ok_or_else(|| {
        Code::InvalidValue
            .because(format!("{} is not an email address.", quote(email)), "Write name@example.com.")
            .at("/email")
    })
}

fn shown_name(name: Option<&str>) -> Option<String> {
    name.filter(|name| !name.trim().is_empty()).map(|name| crate::wording::excerpt(name, 254))
}

pub(super) fn check_new_password(password: &str) -> Result<(), Problem> {
    let problem = if password.chars().count() < SHORTEST_PASSWORD {
        Code::InvalidValue
            .because("The password is too short.", format!("Use {SHORTEST_PASSWORD} characters or more."))
    } else if password.len() > MAX_PASSWORD_BYTES {
        Code::LimitExceeded
            .because("The password is too long.", format!("Keep it to {MAX_PASSWORD_BYTES} bytes."))
    } else {
        return Ok(());
    };
    Err(problem.at("/password"))
}

impl Engine {
    /// Gives a person a role here. Returns their id, and whether they are new: one who exists keeps their password.
    pub async fn add_person(&self, by: Administrator<'_>, new: NewPerson<'_>) -> Result<(PersonId, bool)> {
        check_new_password(new.password)?;
        let hash = self.passwords.hash(new.password.to_owned()).await?;
        self.add_with_hash(by, new, hash).await
    }

    /// For the demo's cast, whose passwords are random and printed. Hashing them in earnest would be most of its start.
    pub async fn add_fictional_person(
        &self,
        workspace: &WorkspaceId,
        new: NewPerson<'_>,
    ) -> Result<(PersonId, bool)> {
        let hash = self.passwords.hash_lightly(new.password.to_owned()).await?;
        self.add_with_hash(Administrator::Operator(workspace), new, hash).await
    }

    async fn add_with_hash(
        &self,
        by: Administrator<'_>,
        new: NewPerson<'_>,
        hash: String,
    ) -> Result<(PersonId, bool)> {
        let email = email_address(new.email)?;
        let mut desk = self.open_as(by).await?;
        let (id, mut is_new) = desk.person_at(&email, new.name, &hash).await?;
        // Somebody who had left does not get their old password back.
        if !is_new && workspaces::of_person(desk.ledger.db(), &id).await?.is_empty() {
            people::set_password(desk.ledger.db(), &id, &hash).await?;
            is_new = true;
        }
        // A person may belong to workspaces that an admin does not.
        if let (Administrator::Operator(_), Some(name)) = (by, shown_name(new.name)) {
            people::set_name(desk.ledger.db(), &id, &name).await?;
        }
        desk.set_role(&id, Some(new.role)).await?;
        desk.finish().await.map(|()| (id, is_new))
    }

    pub async fn change_role(&self, by: Administrator<'_>, email: &str, role: Option<Role>) -> Result<()> {
        let mut desk = self.open_as(by).await?;
        desk.change_role(email, role).await?;
        desk.finish().await
    }

    /// For the operator only: a person may belong to workspaces that an admin does not.
    pub async fn set_password(&self, workspace: &WorkspaceId, email: &str, password: &str) -> Result<()> {
        check_new_password(password)?;
        let hash = self.passwords.hash(password.to_owned()).await?;
        let mut desk = self.open_as(Administrator::Operator(workspace)).await?;
        let person = desk.member(email).await?;
        people::set_password(desk.ledger.db(), &person, &hash).await?;
        invitations::void(desk.ledger.db(), &person, None).await?;
        sessions::end_all_of(desk.ledger.db(), &person).await?;
        people::unlink_identities(desk.ledger.db(), &person).await?;
        desk.record(Event::PasswordReset, About { person: Some(person), ..About::default() });
        desk.finish().await
    }
}

impl Desk {
    pub async fn member(&mut self, email: &str) -> Result<PersonId> {
        let found =
            people::members_by_email(self.ledger.db(), &self.workspace, vec![&email_address(email)?]).await?;
        let unknown = || {
            Code::InvalidValue
                .because(format!("{} is not in this workspace.", quote(email)), "Add the person first.")
                .at("/email")
        };
        Ok(found.into_iter().next().ok_or_else(unknown)?.id)
    }

    pub async fn somebody_else(&mut self, email: &str) -> Result<PersonId> {
        let person = self.member(email).await?;
        if matches!(&self.actor, Actor::Person { id, .. } if *id == person) {
            return Err(Code::Forbidden
                .because("Admins cannot change their own access.", "Ask another admin.")
                .into());
        }
        Ok(person)
    }

    /// The person with this address, and whether they had to be created.
    pub async fn person_at(
        &mut self,
        email: &str,
        name: Option<&str>,
        hash: &str,
    ) -> Result<(PersonId, bool)> {
        if let Some((id, _)) = people::by_email(self.ledger.db(), email).await? {
            return Ok((id, false));
        }
        let name = shown_name(name).unwrap_or_else(|| email.to_owned());
        let person = PersonView { id: PersonId::from_random(random()?), name, email: email.to_owned() };
        people::create(self.ledger.db(), &person, hash).await.map(|()| (person.id, true))
    }

    /// With no role, the person leaves the workspace. Approvals that they can no longer give stop counting at the gate.
    pub async fn change_role(&mut self, email: &str, role: Option<Role>) -> Result<()> {
        let person = self.somebody_else(email).await?;
        self.set_role(&person, role).await
    }

    pub async fn set_role(&mut self, person: &PersonId, role: Option<Role>) -> Result<()> {
        let db = self.ledger.db();
        people::set_role(db, &self.workspace, person, role).await?;
        // A link that another workspace's admin holds must not open this one.
        invitations::void(db, person, role.map(|_| &self.workspace)).await?;
        if role.is_none() && workspaces::of_person(db, person).await?.is_empty() {
            sessions::end_all_of(db, person).await?;
            people::unlink_identities(db, person).await?;
        }
        self.record(Event::MemberChanged, About { person: Some(person.clone()), role, ..About::default() });
        Ok(())
    }
}
