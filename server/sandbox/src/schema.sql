CREATE TABLE records (
    id      TEXT PRIMARY KEY,
    kind    TEXT NOT NULL,
    version INTEGER NOT NULL,
    fields  TEXT NOT NULL
);
CREATE INDEX records_by_kind ON records (kind, fields ->> 'account_id');

CREATE TABLE actions (
    number    INTEGER PRIMARY KEY,
    at        TEXT NOT NULL,
    actor     TEXT NOT NULL,
    operation TEXT NOT NULL,
    input     TEXT NOT NULL,
    records   TEXT NOT NULL,
    key       TEXT
);
CREATE INDEX actions_by_key ON actions (key);

CREATE TABLE actions_by_record (
    record TEXT NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (record, number)
) WITHOUT ROWID;

CREATE TABLE requests (
    key     TEXT PRIMARY KEY,
    request TEXT NOT NULL,
    reply   TEXT NOT NULL,
    version INTEGER NOT NULL
);

PRAGMA user_version = 1;
