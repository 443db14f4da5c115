//! People, and their roles in workspaces.

use contract::{
    gate::Member,
    ids::{PersonId, WorkspaceId},
    view::{MemberView, PersonView},
    vocabulary::Role,
};

use super::{
    Db,
    sql::{Row, Sql, ToArg, args, sql},
};
use crate::Result;

pub async fn create(db: &mut Db, person: &PersonView, password_hash: &str) -> Result<()> {
    let insert = "INSERT INTO people (id, email, name, password_hash) VALUES ($1, $2, $3, $4)";
    sql(insert, args![person.id, person.email, person.name, password_hash]).run(db).await.map(drop)
}

pub async fn set_name(db: &mut Db, id: &PersonId, name: &str) -> Result<()> {
    sql("UPDATE people SET name = $2 WHERE id = $1", args![id, name]).run(db).await.map(drop)
}

pub async fn set_password(db: &mut Db, id: &PersonId, password_hash: &str) -> Result<()> {
    sql("UPDATE people SET password_hash = $2 WHERE id = $1", args![id, password_hash])
        .run(db)
        .await
        .map(drop)
}

/// Gives the password's hash, and keeps it from changing until the transaction ends.
pub async fn lock_password(db: &mut Db, id: &PersonId) -> Result<String> {
    let touch = "UPDATE people SET name = name WHERE id = $1 RETURNING password_hash";
    Ok(sql(touch, args![id]).first(db, |row| row.text()).await?.unwrap_or_default())
}

/// A person's id and password hash.
pub async fn by_email(db: &mut Db, email: &str) -> Result<Option<(PersonId, String)>> {
    sql("SELECT id, password_hash FROM people WHERE email = $1", args![email])
        .first(db, |row| Ok((row.text()?, row.text()?)))
        .await
}

pub async fn by_identity(db: &mut Db, issuer: &str, subject: &str) -> Result<Option<PersonId>> {
    sql("SELECT person FROM identities WHERE issuer = $1 AND subject = $2", args![issuer, subject])
        .first(db, |row| row.text())
        .await
}

/// Does nothing where the person is somebody else at this provider already.
pub async fn link_identity(db: &mut Db, id: &PersonId, issuer: &str, subject: &str) -> Result<()> {
    let insert =
        "INSERT INTO identities (issuer, subject, person) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    sql(insert, args![issuer, subject, id]).run(db).await.map(drop)
}

pub async fn unlink_identities(db: &mut Db, id: &PersonId) -> Result<()> {
    sql("DELETE FROM identities WHERE person = $1", args![id]).run(db).await.map(drop)
}

fn person(row: &mut Row) -> Result<PersonView> {
    Ok(PersonView { id: row.text()?, name: row.text()?, email: row.text()? })
}

/// Also finds those who have left the workspace, so that history keeps its names.
pub async fn named<'a>(db: &mut Db, ids: impl IntoIterator<Item = &'a PersonId>) -> Result<Vec<PersonView>> {
    let ids: Vec<_> = ids.into_iter().map(ToArg::to_arg).collect();
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    sql("SELECT id, name, email FROM people WHERE id IN", args![])
        .then_list(ids)
        .all_remembered(db, None, person)
        .await
}

pub async fn set_role(db: &mut Db, workspace: &WorkspaceId, id: &PersonId, role: Option<Role>) -> Result<()> {
    let statement = match role {
        Some(role) => sql(
            "INSERT INTO members (workspace, person, role) VALUES ($1, $2, $3)
             ON CONFLICT (workspace, person) DO UPDATE SET role = excluded.role",
            args![workspace, id, role],
        ),
        None => sql("DELETE FROM members WHERE workspace = $1 AND person = $2", args![workspace, id]),
    };
    statement.run(db).await.map(drop)
}

pub async fn role(db: &mut Db, workspace: &WorkspaceId, id: &PersonId) -> Result<Option<Role>> {
    let select = sql("SELECT role FROM members WHERE workspace = $1 AND person = $2", args![workspace, id]);
    Ok(select.all_remembered(db, Some(workspace), |row| row.text()).await?.pop())
}

fn select_members(workspace: &WorkspaceId) -> Sql {
    sql(
        "SELECT p.id, p.name, p.email, m.role FROM members m JOIN people p ON p.id = m.person WHERE m.workspace = $1",
        args![workspace],
    )
}

fn member(row: &mut Row) -> Result<Member> {
    let PersonView { id, email, .. } = person(row)?;
    Ok(Member { id, email, role: row.text()? })
}

pub async fn members(db: &mut Db, workspace: &WorkspaceId, ids: Vec<&PersonId>) -> Result<Vec<Member>> {
    select_members(workspace)
        .then("AND m.person IN", args![])
        .then_list(ids.iter().map(ToArg::to_arg))
        .all_remembered(db, Some(workspace), member)
        .await
}

pub async fn members_by_email(
    db: &mut Db,
    workspace: &WorkspaceId,
    emails: Vec<&str>,
) -> Result<Vec<Member>> {
    select_members(workspace)
        .then("AND p.email IN", args![])
        .then_list(emails.iter().map(ToArg::to_arg))
        .all_remembered(db, Some(workspace), member)
        .await
}

pub async fn has_manager_besides(db: &mut Db, workspace: &WorkspaceId, owners: &[PersonId]) -> Result<bool> {
    let managers = select_members(workspace).then("AND m.role = ? AND m.person NOT IN", args![Role::Manager]);
    Ok(managers
        .then_list(owners.iter().map(ToArg::to_arg))
        .then("LIMIT 1", args![])
        .first(db, member)
        .await?
        .is_some())
}

pub async fn directory(db: &mut Db, workspace: &WorkspaceId) -> Result<Vec<MemberView>> {
    let select = select_members(workspace).then("ORDER BY p.name, p.email", args![]);
    select
        .all(db, |row| Ok(MemberView { person: person(row)?, role: row.text()?, invited_until: None }))
        .await
}
