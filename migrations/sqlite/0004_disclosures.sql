-- When an open round is best decided: it expires, or a conclusion that the plan rests on grows too old.
ALTER TABLE plans ADD COLUMN decide_by BIGINT;
ALTER TABLE plans ADD COLUMN leaves BIGINT NOT NULL DEFAULT 0;
-- What lists show of the plan, in lower case.
ALTER TABLE plans ADD COLUMN searchable TEXT NOT NULL DEFAULT '';

CREATE INDEX decisions_by_person ON decisions (person, receipt);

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
