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
