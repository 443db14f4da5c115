-- Times are milliseconds since 1970. Flags are 0 or 1.

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- Receipts are numbered from this row, under its lock, so number order is commit order.
    last_receipt BIGINT NOT NULL,
    halt TEXT
);

CREATE TABLE people (
    id TEXT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    password_hash TEXT NOT NULL
);

CREATE TABLE members (
    workspace TEXT NOT NULL,
    person TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (workspace, person)
);
CREATE INDEX members_by_person ON members (person);

CREATE TABLE sessions (
    id_hash TEXT PRIMARY KEY,
    data TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sign_in_attempts (
    counter TEXT PRIMARY KEY,
    attempts BIGINT NOT NULL,
    resets_at BIGINT NOT NULL
);

CREATE TABLE agents (
    workspace TEXT NOT NULL,
    id TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    authority TEXT NOT NULL,
    halt TEXT,
    PRIMARY KEY (workspace, id)
);

-- Every version of an operation, a policy or an agent's authority, by its digest.
CREATE TABLE definitions (
    digest TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    body TEXT NOT NULL
);

CREATE TABLE plans (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    -- The number of its first receipt.
    number BIGINT NOT NULL,
    agent TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    digest TEXT,
    summary TEXT NOT NULL,
    progress TEXT NOT NULL,
    round BIGINT NOT NULL,
    needs_manager BIGINT NOT NULL,
    needs_attention BIGINT NOT NULL,
    -- When the runner next has something to do. This table is the queue.
    wake_at BIGINT,
    fingerprint TEXT
);
CREATE INDEX plans_in_order ON plans (workspace, number);
CREATE INDEX plans_by_state ON plans (workspace, state, number);
CREATE INDEX plans_by_agent ON plans (workspace, agent, number);
CREATE INDEX plans_needing_attention ON plans (workspace, number) WHERE needs_attention = 1;
CREATE INDEX plans_due ON plans (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX plans_by_fingerprint ON plans (fingerprint) WHERE fingerprint IS NOT NULL;

CREATE TABLE manifests (
    plan TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE request_keys (
    key_hash TEXT PRIMARY KEY,
    request_hash TEXT NOT NULL,
    plan TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX request_keys_by_expiry ON request_keys (expires_at);

CREATE TABLE vault (
    plan TEXT NOT NULL,
    slot TEXT NOT NULL,
    sensitivity TEXT NOT NULL,
    salt TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (plan, slot)
);

-- The owners who can see a plan. After a reassignment the first owner still sees it, but no longer decides.
CREATE TABLE reviewers (
    workspace TEXT NOT NULL,
    person TEXT NOT NULL,
    number BIGINT NOT NULL,
    plan TEXT NOT NULL,
    decides BIGINT NOT NULL,
    PRIMARY KEY (workspace, person, number)
);

CREATE TABLE decisions (
    plan TEXT NOT NULL,
    round BIGINT NOT NULL,
    person TEXT NOT NULL,
    digest TEXT NOT NULL,
    choice TEXT NOT NULL,
    receipt BIGINT NOT NULL,
    decided_at BIGINT NOT NULL,
    looked_at BIGINT NOT NULL,
    withdrawal_receipt BIGINT,
    withdrawn_at BIGINT,
    PRIMARY KEY (plan, round, person)
);

-- Effects that were sent or rejected, for budgets and for finding alike ones.
CREATE TABLE effects (
    plan TEXT NOT NULL,
    step TEXT NOT NULL,
    workspace TEXT NOT NULL,
    agent TEXT NOT NULL,
    alike TEXT NOT NULL,
    classes TEXT NOT NULL,
    amount BIGINT NOT NULL,
    phase TEXT NOT NULL,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (plan, step)
);
CREATE INDEX effects_alike ON effects (alike, phase, changed_at);
CREATE INDEX effects_by_agent ON effects (workspace, agent, changed_at);

-- The private reads that agents were served, and hashes of their runs of words.
CREATE TABLE exposures (
    source TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    agent TEXT NOT NULL,
    subject TEXT,
    first_served_at BIGINT NOT NULL,
    served_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX exposures_by_agent ON exposures (workspace, agent, expires_at);

CREATE TABLE private_runs (
    run BIGINT NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (run, source)
);
CREATE INDEX private_runs_by_source ON private_runs (source);

CREATE TABLE log_cursors (
    workspace TEXT NOT NULL,
    target TEXT NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (workspace, target)
);

CREATE TABLE receipts (
    workspace TEXT NOT NULL,
    number BIGINT NOT NULL,
    plan TEXT,
    event TEXT NOT NULL,
    -- RFC 8785 text.
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, number)
);
CREATE INDEX receipts_by_plan ON receipts (plan, number);

CREATE TRIGGER receipts_are_not_changed BEFORE UPDATE ON receipts
BEGIN SELECT RAISE(ABORT, 'receipts are append-only'); END;
CREATE TRIGGER receipts_are_not_deleted BEFORE DELETE ON receipts
BEGIN SELECT RAISE(ABORT, 'receipts are append-only'); END;
