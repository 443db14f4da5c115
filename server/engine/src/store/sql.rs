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
}

pub fn sql(text: &'static str, args: Vec<Arg>) -> Sql {
    Sql { text: text.into(), args }
}

impl Sql {
    /// Appends a fragment in which each `?` stands for the next of `args`.
    pub fn then(mut self, fragment: &'static str, args: Vec<Arg>) -> Self {
        let text = self.text.to_mut();
        text.push(' ');
        for (index, part) in fragment.split('?').enumerate() {
            if index > 0 {
                _ = write!(text, "${}", self.args.len() + index);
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
        let mut before = "(?";
        for value in values {
            self = self.then(before, vec![value]);
            before = ", ?";
        }
        self.then(if before == "(?" { "(NULL)" } else { ")" }, Vec::new())
    }

    /// One after the other, with the second's placeholders numbered on.
    pub(super) fn join(first: Option<Self>, second: Self) -> Self {
        let Some(mut first) = first else { return second };
        let (text, mut parts) = (first.text.to_mut(), second.text.split('$'));
        text.push(';');
        text.extend(parts.next());
        for part in parts {
            let (digits, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
            _ = write!(text, "${}{rest}", first.args.len() + digits.parse::<usize>().unwrap_or_default());
        }
        first.args.extend(second.args);
        first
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
        })
    }

    /// Returns the number of rows changed.
    pub async fn run(self, db: &mut Db) -> Result<u64> {
        Ok(db.execute(self).await?)
    }

    /// A write that may wait for the transaction's next trip, where any error then shows.
    /// Not for what [`Self::all_remembered`] reads.
    pub async fn queue(self, db: &mut Db) -> Result<()> {
        Ok(db.queue(self).await?)
    }

    /// For people, roles and agents, which change only by [`Self::run`] and under their workspace's lock.
    /// A transaction asks again only after such a change.
    pub async fn all_remembered<T>(
        self,
        db: &mut Db,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        db.fetch_remembered(self).await?.into_iter().map(|row| read(&mut Row { row, next: 0 })).collect()
    }

    pub async fn all<T>(self, db: &mut Db, read: impl Fn(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        db.fetch(self).await?.into_iter().map(|row| read(&mut Row { row, next: 0 })).collect()
    }

    pub async fn first<T>(self, db: &mut Db, read: impl Fn(&mut Row) -> Result<T>) -> Result<Option<T>> {
        Ok(self.all(db, read).await?.into_iter().next())
    }
}

/// Queues many rows in few statements. `head` ends with `VALUES`.
pub async fn insert(db: &mut Db, head: &'static str, rows: Vec<Vec<Arg>>, tail: &'static str) -> Result<()> {
    // Small, because each distinct row count is one more prepared statement to cache.
    const ROWS_AT_ONCE: usize = 16;
    let mut rows = rows.into_iter();
    while let Some(first) = rows.next() {
        let start = sql(head, Vec::new()).then_list(first);
        let statement = rows
            .by_ref()
            .take(ROWS_AT_ONCE - 1)
            .fold(start, |sql, row| sql.then(",", Vec::new()).then_list(row));
        statement.then(tail, Vec::new()).queue(db).await?;
    }
    Ok(())
}

/// Reads a row's columns from left to right.
pub struct Row {
    row: AnyRow,
    next: usize,
}

const MALFORMED: Error = Error::Internal("a stored value does not have the expected form");

impl Row {
    fn take<T: for<'r> sqlx::Decode<'r, Any> + sqlx::Type<Any>>(&mut self) -> Result<Option<T>> {
        self.next += 1;
        Ok(self.row.try_get(self.next - 1)?)
    }

    pub fn maybe_text<T: FromStr>(&mut self) -> Result<Option<T>> {
        self.take::<String>()?.map(|text| text.parse().map_err(|_| MALFORMED)).transpose()
    }

    pub fn text<T: FromStr>(&mut self) -> Result<T> {
        self.maybe_text()?.ok_or(MALFORMED)
    }

    pub fn maybe_json<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        Ok(self.take::<String>()?.map(|text| serde_json::from_str(&text)).transpose()?)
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

    pub fn maybe_time(&mut self) -> Result<Option<Timestamp>> {
        Ok(self.maybe_number()?.map(Timestamp::from_millis))
    }

    pub fn time(&mut self) -> Result<Timestamp> {
        self.maybe_time()?.ok_or(MALFORMED)
    }
}
