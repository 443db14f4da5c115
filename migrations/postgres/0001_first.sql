-- Times are milliseconds since 1970. Flags are 0 or 1. Hashes are in hex, one after another.

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- Receipts are numbered from this row, under its lock, so number order is commit order.
    last_receipt BIGINT NOT NULL,
    halt TEXT,
    -- The right edge of the receipts' Merkle tree, and the latest time that a receipt has had.
    tree_edge TEXT NOT NULL DEFAULT '',
    latest_at BIGINT NOT NULL DEFAULT 0,
    -- The digest of the workspace's row in `edits`, by which a server sees that another has changed the rules.
    edition TEXT,
    -- New with each commit under this row's lock, by which a server sees that another process has written.
    stamp BIGINT NOT NULL DEFAULT 0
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
    progress TEXT NOT NULL,
    round BIGINT NOT NULL,
    needs_manager BIGINT NOT NULL,
    needs_attention BIGINT NOT NULL,
    -- When the runner next has something to do. This table is the queue.
    wake_at BIGINT,
    fingerprint TEXT,
    -- The retention period has erased all of the plan's values.
    is_emptied BIGINT NOT NULL DEFAULT 0,
    -- When an open round is best decided: it expires, or a conclusion that the plan rests on grows too old.
    decide_by BIGINT,
    leaves BIGINT NOT NULL DEFAULT 0,
    -- The server that is working on the plan.
    claimed_by BIGINT
);
CREATE INDEX plans_in_order ON plans (workspace, number);
CREATE INDEX plans_by_state ON plans (workspace, state, number);
CREATE INDEX plans_by_agent ON plans (workspace, agent, number);
CREATE INDEX plans_needing_attention ON plans (workspace, number) WHERE needs_attention = 1;
CREATE INDEX plans_due ON plans (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX plans_by_fingerprint ON plans (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX plans_with_values ON plans (workspace, created_at, number) WHERE is_emptied = 0;
CREATE INDEX plans_waiting ON plans (workspace, agent, state) WHERE state IN ('draft', 'awaiting_approval');
CREATE INDEX plans_claimed ON plans (claimed_by) WHERE claimed_by IS NOT NULL;

CREATE TABLE plan_titles (
    workspace TEXT NOT NULL,
    number BIGINT NOT NULL,
    summary TEXT NOT NULL,
    -- What lists show of the plan, in lower case.
    searchable TEXT NOT NULL,
    PRIMARY KEY (workspace, number)
);

-- What can be searched for in the plans that were made or decided in each block of receipt numbers.
CREATE TABLE plan_terms (
    workspace TEXT NOT NULL,
    term TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (workspace, term, block)
);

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
CREATE INDEX request_keys_by_plan ON request_keys (plan);

CREATE TABLE vault (
    -- A plan's id, a finding's, or `workspace:ID`.
    holder TEXT NOT NULL,
    slot TEXT NOT NULL,
    sensitivity TEXT NOT NULL,
    -- Its 16-byte salt and its JSON under ChaCha20-Poly1305, with the slot as associated data; then the nonce.
    value BYTEA NOT NULL,
    PRIMARY KEY (holder, slot)
);

CREATE TABLE vault_keys (
    holder TEXT PRIMARY KEY,
    secret BYTEA NOT NULL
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
CREATE INDEX decisions_by_person ON decisions (person, receipt);
CREATE INDEX decisions_rejecting ON decisions (person, receipt) WHERE choice = 'reject';
CREATE INDEX decisions_withdrawn ON decisions (person, receipt) WHERE withdrawn_at IS NOT NULL;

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
    -- The perfect subtrees that end with this receipt, by height, starting with its own leaf.
    hashes TEXT NOT NULL DEFAULT '',
    -- What receipts are filtered by.
    at BIGINT NOT NULL DEFAULT 0,
    -- The clock had stepped back. Without these, time order is number order.
    is_late BIGINT NOT NULL DEFAULT 0,
    actor TEXT NOT NULL DEFAULT '',
    operation TEXT,
    target TEXT,
    outcome TEXT,
    stop_reason TEXT,
    -- A plan has one trace, so only the receipts that open it repeat that here.
    trace TEXT,
    PRIMARY KEY (workspace, number)
);
CREATE INDEX receipts_by_plan ON receipts (plan, number);
CREATE INDEX receipts_by_time ON receipts (workspace, is_late, at, number);
CREATE INDEX receipts_by_event ON receipts (workspace, event, number);
CREATE INDEX receipts_by_actor ON receipts (workspace, actor, number);
CREATE INDEX receipts_by_operation ON receipts (workspace, operation, number) WHERE operation IS NOT NULL;
CREATE INDEX receipts_by_target ON receipts (workspace, target, number) WHERE target IS NOT NULL;
CREATE INDEX receipts_by_outcome ON receipts (workspace, outcome, number) WHERE outcome IS NOT NULL;
CREATE INDEX receipts_by_stop_reason ON receipts (workspace, stop_reason, number) WHERE stop_reason IS NOT NULL;
CREATE INDEX receipts_by_trace ON receipts (trace) WHERE trace IS NOT NULL;

-- The outbox: messages that have yet to be delivered. Each is written with the change that causes it.
CREATE TABLE deliveries (
    workspace TEXT NOT NULL,
    -- A destination in the workspace's settings, such as `webhooks.billing`.
    outlet TEXT NOT NULL,
    id TEXT NOT NULL,
    body TEXT NOT NULL,
    trace TEXT NOT NULL,
    tries BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, outlet, id)
);
CREATE INDEX deliveries_due ON deliveries (workspace, outlet, due_at);

-- A plan's receipts from a person's approval onwards.
CREATE TABLE approved_receipts (
    workspace TEXT NOT NULL,
    person TEXT NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (workspace, person, number)
);

-- Whose addresses each holder in the vault has. `address` is 63 bits of a hash.
CREATE TABLE mentions (
    holder TEXT NOT NULL,
    address BIGINT NOT NULL,
    PRIMARY KEY (holder, address)
);
CREATE INDEX mentions_by_address ON mentions (address, holder);

CREATE TABLE holds (
    workspace TEXT NOT NULL,
    address BIGINT NOT NULL,
    address_text TEXT NOT NULL,
    reason TEXT NOT NULL,
    person TEXT NOT NULL,
    placed_at BIGINT NOT NULL,
    receipt BIGINT NOT NULL,
    PRIMARY KEY (workspace, address)
);

CREATE TABLE retention (
    workspace TEXT PRIMARY KEY,
    days BIGINT NOT NULL,
    starts_at BIGINT NOT NULL
);

-- Each effect that left the workspace or promised something, and each plan that was kept from doing so.
CREATE TABLE disclosures (
    workspace TEXT NOT NULL,
    -- The receipt of its intent, or of its block.
    number BIGINT NOT NULL,
    happened_at BIGINT NOT NULL,
    plan TEXT NOT NULL,
    step TEXT NOT NULL,
    outcome TEXT NOT NULL,
    is_private BIGINT NOT NULL,
    is_first_time BIGINT NOT NULL,
    -- What the chart counts it under, as a JSON list: its recipients' domains, or why it was blocked.
    headings TEXT NOT NULL,
    -- JSON, without prose or addresses.
    facts TEXT NOT NULL,
    PRIMARY KEY (workspace, number)
);
CREATE INDEX disclosures_in_order ON disclosures (workspace, happened_at, number);
CREATE INDEX disclosures_by_outcome ON disclosures (workspace, outcome, happened_at, number);
CREATE INDEX disclosures_by_step ON disclosures (plan, step);

-- Every value that a disclosure can be found by, such as `agent:renewals-agent`.
CREATE TABLE disclosure_facets (
    workspace TEXT NOT NULL,
    facet TEXT NOT NULL,
    happened_at BIGINT NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (workspace, facet, happened_at, number)
);

-- The same for recipients' domains.
CREATE TABLE disclosure_domains (
    workspace TEXT NOT NULL,
    facet TEXT NOT NULL,
    happened_at BIGINT NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (workspace, facet, happened_at, number)
);

CREATE TABLE disclosure_recipients (
    workspace TEXT NOT NULL,
    number BIGINT NOT NULL,
    place BIGINT NOT NULL,
    happened_at BIGINT NOT NULL,
    -- In lower case. NULL where it is withheld, or has been erased from the vault.
    address TEXT,
    is_withheld BIGINT NOT NULL,
    is_known BIGINT NOT NULL,
    is_first_time BIGINT NOT NULL,
    PRIMARY KEY (workspace, number, place)
);
CREATE INDEX disclosure_recipients_by_address ON disclosure_recipients (workspace, address, happened_at, number);

-- A person's one link for choosing a password.
CREATE TABLE invitations (
    person TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- The policy and templates that admins have written, which stand in for those in the workspace's files.
CREATE TABLE edits (
    workspace TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- What people are yet to be told. Those that are due leave together, as one batch.
CREATE TABLE notices (
    workspace TEXT NOT NULL,
    plan TEXT NOT NULL,
    reason TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (plan, reason)
);
CREATE INDEX notices_due ON notices (workspace, due_at);

-- Findings. Their text and their reads are in the vault, under the finding's id.
CREATE TABLE findings (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    -- The number of its first receipt.
    number BIGINT NOT NULL,
    author TEXT NOT NULL,
    -- Whom the author acted for.
    person TEXT NOT NULL,
    label TEXT NOT NULL,
    awaits_critic BIGINT NOT NULL,
    -- While it is verified: when it goes stale by age.
    fresh_until BIGINT,
    fingerprint TEXT,
    -- When it was last added to. Null once its values are erased.
    written_at BIGINT,
    body TEXT NOT NULL
);
CREATE INDEX findings_in_order ON findings (workspace, number);
CREATE INDEX findings_by_label ON findings (workspace, label, number);
CREATE INDEX findings_by_author ON findings (workspace, author, number);
CREATE INDEX findings_awaiting_critic ON findings (workspace, number) WHERE awaits_critic = 1;
CREATE INDEX findings_fresh ON findings (workspace, fresh_until) WHERE fresh_until IS NOT NULL;
CREATE INDEX findings_by_fingerprint ON findings (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX findings_with_values ON findings (workspace, written_at) WHERE written_at IS NOT NULL;

-- The plans that cite a finding, by the plan's number.
CREATE TABLE citations (
    finding TEXT NOT NULL,
    number BIGINT NOT NULL,
    plan TEXT NOT NULL,
    PRIMARY KEY (finding, number)
);

CREATE TABLE candidate_rules (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    -- The number of its first receipt.
    number BIGINT NOT NULL,
    -- `agent:ID` or `person:ID`.
    author TEXT NOT NULL,
    state TEXT NOT NULL,
    -- Set while other workspaces are offered it.
    shared_at BIGINT,
    body TEXT NOT NULL
);
CREATE INDEX candidate_rules_in_order ON candidate_rules (workspace, number);
CREATE INDEX candidate_rules_by_state ON candidate_rules (workspace, state, number);
CREATE INDEX candidate_rules_by_author ON candidate_rules (workspace, author, number);
CREATE INDEX candidate_rules_shared ON candidate_rules (shared_at) WHERE shared_at IS NOT NULL;

CREATE TABLE sessions (
    id_hash TEXT PRIMARY KEY,
    person TEXT NOT NULL,
    -- How the person signed in, from where and with which browser.
    arrival TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_person ON sessions (person, started_at);

-- One row, by which open streams see that somebody's sign-in has been ended.
CREATE TABLE sign_outs (
    id BIGINT PRIMARY KEY,
    total BIGINT NOT NULL
);

-- Browsers that are away at the single sign-on provider.
CREATE TABLE handshakes (
    secret_hash TEXT PRIMARY KEY,
    next_page TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Who a person is at a single sign-on provider.
CREATE TABLE identities (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    person TEXT NOT NULL,
    PRIMARY KEY (issuer, subject),
    UNIQUE (person, issuer)
);

-- Each time that a workspace was put back to an earlier state.
CREATE TABLE restores (
    workspace TEXT NOT NULL,
    mark TEXT NOT NULL,
    is_handled BIGINT NOT NULL,
    PRIMARY KEY (workspace, mark)
);

CREATE FUNCTION refuse_receipt_change() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN RAISE EXCEPTION 'receipts are append-only'; END $$;
CREATE TRIGGER receipts_are_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON receipts
FOR EACH STATEMENT EXECUTE FUNCTION refuse_receipt_change();

-- The planner's statistics would keep samples of these after an erasure.
ALTER TABLE vault_keys ALTER secret SET STATISTICS 0;
ALTER TABLE plan_titles ALTER summary SET STATISTICS 0, ALTER searchable SET STATISTICS 0;
ALTER TABLE plan_terms ALTER term SET STATISTICS 0;
ALTER TABLE mentions ALTER address SET STATISTICS 0;
ALTER TABLE holds ALTER address SET STATISTICS 0, ALTER address_text SET STATISTICS 0, ALTER reason SET STATISTICS 0;
ALTER TABLE findings ALTER body SET STATISTICS 0, ALTER fingerprint SET STATISTICS 0;
ALTER TABLE disclosures ALTER headings SET STATISTICS 0, ALTER facts SET STATISTICS 0;
ALTER TABLE disclosure_domains ALTER facet SET STATISTICS 0;
ALTER TABLE disclosure_recipients ALTER address SET STATISTICS 0;
