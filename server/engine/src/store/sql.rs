//! Binds our types to statements, and reads them back from rows.

use std::{borrow::Cow, fmt::Write, str::FromStr};

use contract::{digest::Digest, ids::*, receipt::Event, time::Timestamp, vault::Sensitivity, vocabulary::*};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{Any, AssertSqlSafe, Row as _, any::AnyArguments, any::AnyRow, query::Query};

use super::Db;
use crate::{Error, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Arg {
    Text(Option<String>),
    Number(Option<i64>),
    Bytes(Option<Vec<u8>>),
}

pub trait ToArg {
    const NULL: Arg;
    fn to_arg(&self) -> Arg;
}

macro_rules! to_arg {
    ($variant:ident, $convert:expr, $($type:ty),*) => {$(
        impl ToArg for $type {
            const NULL: Arg = Arg::$variant(None);
            fn to_arg(&self) -> Arg {
                Arg::$variant(Some($convert(self)))
            }
        }
    )*};
}

to_arg!(
    Text,
    ToString::to_string,
    str,
    String,
    Digest,
    WorkspaceId,
    PlanId,
    PersonId,
    AgentId,
    StepId,
    RecordId
);
to_arg!(Text, ToString::to_string, Role, PlanState, Choice, Event, Sensitivity);
to_arg!(Bytes, Vec::clone, Vec<u8>);
to_arg!(Number, |number: &i64| *number, i64);
to_arg!(Number, |number: &Self| i64::from(*number), u32, bool);
to_arg!(Number, |number: &u64| i64::try_from(*number).unwrap_or(i64::MAX), u64);
to_arg!(Number, |time: &Timestamp| time.millis(), Timestamp);

impl<T: ToArg + ?Sized> ToArg for &T {
    const NULL: Arg = T::NULL;
    fn to_arg(&self) -> Arg {
        T::to_arg(self)
    }
}

impl<T: ToArg> ToArg for Option<T> {
    const NULL: Arg = T::NULL;
    fn to_arg(&self) -> Arg {
        self.as_ref().map_or(T::NULL, T::to_arg)
    }
}

macro_rules! args {
    ($($value:expr),* $(,)?) => { vec![$($crate::store::sql::ToArg::to_arg(&$value)),*] };
}
pub(super) use args;

pub fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

/// A statement. Its text is made only of literals and numbered placeholders; every value is bound.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Sql {
    text: Cow<'static, str>,
    args: Vec<Arg>,
    is_noted: bool,
}

pub fn sql(text: &'static str, args: Vec<Arg>) -> Sql {
    Sql { text: text.into(), args, is_noted: false }
}

impl Sql {
    /// Appends a fragment in which each `?` stands for the next of `args`.
    pub fn then(mut self, fragment: &'static str, args: Vec<Arg>) -> Self {
        let text = self.text.to_mut();
        text.push(' ');
        for (index, part) in fragment.split('?').enumerate() {
            if index > 0 {
                push_placeholder(text, self.args.len() + index);
            }
            text.push_str(part);
        }
        self.args.extend(args);
        self
    }

    /// Appends fragments that have no placeholders.
    pub fn then_all<const N: usize>(self, fragments: [&'static str; N]) -> Self {
        fragments.into_iter().fold(self, |sql, fragment| sql.then(fragment, Vec::new()))
    }

    pub fn then_if<T: ToArg>(self, fragment: &'static str, value: Option<T>) -> Self {
        match value {
            Some(value) => self.then(fragment, args![value]),
            None => self,
        }
    }

    /// Appends `($1, $2, …)`.
    pub fn then_list(mut self, values: impl IntoIterator<Item = Arg>) -> Self {
        let (text, before) = (self.text.to_mut(), self.args.len());
        for value in values {
            text.push_str(if self.args.len() == before { " (" } else { "," });
            self.args.push(value);
            push_placeholder(text, self.args.len());
        }
        text.push_str(if self.args.len() == before { " (NULL)" } else { ")" });
        self
    }

    /// For SQLite.
    pub(super) fn in_turn(statements: impl Iterator<Item = Self>) -> Self {
        statements.reduce(|all, next| all.then_all([";"]).append(next)).unwrap_or(sql("", Vec::new()))
    }

    /// For PostgreSQL, which takes one statement at a time where values are bound.
    pub(super) fn at_once(writes: impl Iterator<Item = Self>) -> Self {
        let mut all = sql("WITH", Vec::new());
        for (index, next) in writes.enumerate() {
            _ = write!(all.text.to_mut(), "{} write{index} AS (", if index > 0 { "," } else { "" });
            all = all.append(next).then_all([")"]);
        }
        all.then_all(["SELECT"])
    }

    /// With its placeholders numbered on.
    fn append(mut self, next: Self) -> Self {
        let (text, mut parts) = (self.text.to_mut(), next.text.split('$'));
        text.extend(parts.next());
        for part in parts {
            let (digits, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
            push_placeholder(text, self.args.len() + digits.parse::<usize>().unwrap_or_default());
            text.push_str(rest);
        }
        self.args.extend(next.args);
        self
    }

    /// SQLite compiles a statement again for each run if its planner has looked at a value. A sign hides them.
    pub(super) fn with_opaque_values(self) -> Self {
        Self { text: self.text.replace('$', "+$").into(), ..self }
    }

    pub(super) fn written_table(&self) -> Option<&str> {
        let mut words = self.text.split_ascii_whitespace();
        match words.next()? {
            "INSERT" | "DELETE" => words.nth(1),
            "UPDATE" => words.next(),
            _ => None,
        }
    }

    /// Marks a write whose caller makes the same change in the memory, which therefore need not be emptied.
    pub(super) fn noted(self) -> Self {
        Self { is_noted: true, ..self }
    }

    pub(super) fn is_noted(&self) -> bool {
        self.is_noted
    }

    pub(super) fn len(&self) -> usize {
        self.text.len()
    }

    pub(super) fn query<'q>(self) -> Query<'q, Any, AnyArguments> {
        let query = match self.text {
            Cow::Borrowed(text) => sqlx::query(text),
            Cow::Owned(text) => sqlx::query(AssertSqlSafe(text)),
        };
        self.args.into_iter().fold(query, |query, arg| match arg {
            Arg::Text(text) => query.bind(text),
            Arg::Number(number) => query.bind(number),
            Arg::Bytes(bytes) => query.bind(bytes),
        })
    }

    /// Returns the number of rows changed.
    pub async fn run(self, db: &mut Db) -> Result<u64> {
        Ok(db.execute(self).await?)
    }

    /// A write that may wait for the transaction's next trip, where any error then shows. It reads no other table.
    pub async fn queue(self, db: &mut Db) -> Result<()> {
        Ok(db.queue(self).await?)
    }

    /// For people, roles, agents and emergency stops, which change only under the lock of their `workspace`.
    /// Without one, it is for what never changes.
    pub async fn all_remembered<T>(
        self,
        db: &mut Db,
        workspace: Option<&WorkspaceId>,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        db.fetch_remembered(self, workspace)
            .await?
            .iter()
            .map(|row| read(&mut Row { row, next: 0 }))
            .collect()
    }

    pub async fn all<T>(self, db: &mut Db, read: impl Fn(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        db.fetch(self).await?.iter().map(|row| read(&mut Row { row, next: 0 })).collect()
    }

    pub async fn first<T>(self, db: &mut Db, read: impl Fn(&mut Row) -> Result<T>) -> Result<Option<T>> {
        Ok(self.all(db, read).await?.into_iter().next())
    }
}

fn push_placeholder(text: &mut String, number: usize) {
    text.push('$');
    text.push_str(itoa::Buffer::new().format(number));
}

impl From<&'static str> for Sql {
    fn from(text: &'static str) -> Self {
        sql(text, Vec::new())
    }
}

/// Many rows in few statements. `head` ends with `VALUES`.
pub async fn insert(
    db: &mut Db,
    head: impl Into<Sql>,
    rows: Vec<Vec<Arg>>,
    tail: &'static str,
) -> Result<()> {
    // Small, because each distinct row count is one more prepared statement to cache.
    const ROWS_AT_ONCE: usize = 16;
    let (head, mut rows) = (head.into(), rows.into_iter());
    while let Some(first) = rows.next() {
        let more = rows.by_ref().take(ROWS_AT_ONCE - 1);
        let statement =
            more.fold(head.clone().then_list(first), |sql, row| sql.then_all([","]).then_list(row));
        statement.then_all([tail]).queue(db).await?;
    }
    Ok(())
}

/// Reads a row's columns from left to right.
pub struct Row<'a> {
    row: &'a AnyRow,
    next: usize,
}

const MALFORMED: Error = Error::Internal("a stored value does not have the expected form");

impl<'a> Row<'a> {
    fn take<T: sqlx::Decode<'a, Any> + sqlx::Type<Any>>(&mut self) -> Result<Option<T>> {
        self.next += 1;
        Ok(self.row.try_get(self.next - 1)?)
    }

    pub fn maybe_text<T: FromStr>(&mut self) -> Result<Option<T>> {
        self.take::<&str>()?.map(|text| text.parse().map_err(|_| MALFORMED)).transpose()
    }

    pub fn text<T: FromStr>(&mut self) -> Result<T> {
        self.maybe_text()?.ok_or(MALFORMED)
    }

    pub fn maybe_json<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        Ok(self.take::<&str>()?.map(serde_json::from_str).transpose()?)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.maybe_json()?.ok_or(MALFORMED)
    }

    pub fn maybe_number<T: TryFrom<i64>>(&mut self) -> Result<Option<T>> {
        self.take::<i64>()?.map(|number| number.try_into().map_err(|_| MALFORMED)).transpose()
    }

    pub fn number<T: TryFrom<i64>>(&mut self) -> Result<T> {
        self.maybe_number()?.ok_or(MALFORMED)
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.number::<i64>()? == 1)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        self.take()?.ok_or(MALFORMED)
    }

    pub fn maybe_time(&mut self) -> Result<Option<Timestamp>> {
        Ok(self.maybe_number()?.map(Timestamp::from_millis))
    }

    pub fn time(&mut self) -> Result<Timestamp> {
        self.maybe_time()?.ok_or(MALFORMED)
    }
}
