-- What people are yet to be told. Those that are due leave together, as one batch.
CREATE TABLE notices (
    workspace TEXT NOT NULL,
    plan TEXT NOT NULL,
    reason TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (plan, reason)
);
CREATE INDEX notices_due ON notices (workspace, due_at);
