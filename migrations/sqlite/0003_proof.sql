-- The receipts' Merkle tree. Hashes are in hex, one after another.

-- The tree's right edge, and the latest time that a receipt has had.
ALTER TABLE workspaces ADD COLUMN tree_edge TEXT NOT NULL DEFAULT '';
ALTER TABLE workspaces ADD COLUMN latest_at BIGINT NOT NULL DEFAULT 0;
-- The perfect subtrees that end with this receipt, by height, starting with its own leaf.
ALTER TABLE receipts ADD COLUMN hashes TEXT NOT NULL DEFAULT '';

-- What receipts are filtered by.

ALTER TABLE receipts ADD COLUMN at BIGINT NOT NULL DEFAULT 0;
-- The clock had stepped back. Without these, time order is number order.
ALTER TABLE receipts ADD COLUMN is_late BIGINT NOT NULL DEFAULT 0;
ALTER TABLE receipts ADD COLUMN actor TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD COLUMN operation TEXT;
ALTER TABLE receipts ADD COLUMN target TEXT;
ALTER TABLE receipts ADD COLUMN outcome TEXT;
ALTER TABLE receipts ADD COLUMN stop_reason TEXT;
-- A plan has one trace, so only the receipts that open it repeat that here.
ALTER TABLE receipts ADD COLUMN trace TEXT;
CREATE INDEX receipts_by_time ON receipts (workspace, is_late, at, number);
CREATE INDEX receipts_by_event ON receipts (workspace, event, number);
CREATE INDEX receipts_by_actor ON receipts (workspace, actor, number);
CREATE INDEX receipts_by_operation ON receipts (workspace, operation, number) WHERE operation IS NOT NULL;
CREATE INDEX receipts_by_target ON receipts (workspace, target, number) WHERE target IS NOT NULL;
CREATE INDEX receipts_by_outcome ON receipts (workspace, outcome, number) WHERE outcome IS NOT NULL;
CREATE INDEX receipts_by_stop_reason ON receipts (workspace, stop_reason, number) WHERE stop_reason IS NOT NULL;
CREATE INDEX receipts_by_trace ON receipts (trace) WHERE trace IS NOT NULL;

-- A plan's receipts from a person's approval onwards.
CREATE TABLE approved_receipts (
    workspace TEXT NOT NULL,
    person TEXT NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (workspace, person, number)
);

-- Personal values.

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

-- The retention period has erased all of the plan's values.
ALTER TABLE plans ADD COLUMN is_emptied BIGINT NOT NULL DEFAULT 0;
CREATE INDEX plans_with_values ON plans (workspace, created_at, number) WHERE is_emptied = 0;

CREATE INDEX request_keys_by_plan ON request_keys (plan);
