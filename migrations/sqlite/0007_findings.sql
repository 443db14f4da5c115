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
