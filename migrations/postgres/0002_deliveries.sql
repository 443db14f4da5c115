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
