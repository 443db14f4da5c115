-- The server that is working on the plan.
ALTER TABLE plans ADD COLUMN claimed_by BIGINT;
CREATE INDEX plans_claimed ON plans (claimed_by) WHERE claimed_by IS NOT NULL;

-- The digest of the workspace's row in `edits`, by which a server sees that another has changed the rules.
ALTER TABLE workspaces ADD COLUMN edition TEXT;

-- Each time that a workspace was put back to an earlier state.
CREATE TABLE restores (
    workspace TEXT NOT NULL,
    mark TEXT NOT NULL,
    is_handled BIGINT NOT NULL,
    PRIMARY KEY (workspace, mark)
);
