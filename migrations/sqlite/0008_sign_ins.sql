DROP TABLE sessions;
CREATE TABLE sessions (
    id_hash TEXT PRIMARY KEY,
    person TEXT NOT NULL,
    -- How the person signed in, from where and with which browser.
    arrival TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_person ON sessions (person, started_at);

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

CREATE INDEX plans_waiting ON plans (workspace, agent, state) WHERE state IN ('draft', 'awaiting_approval');
