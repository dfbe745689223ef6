-- What has happened to grinds, in the order of the commits that made it happen. Rows are never changed or removed.
-- Grinds that ended before this format have no row for that.
CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  kind INTEGER NOT NULL, -- 0: the grind ended. 1: a late failure changed its verdict after the end.
  grind INTEGER NOT NULL,
  verdict INTEGER NOT NULL, -- From then on. 0 passed, 1 flaky, 2 failed, 3 no verdict.
  at REAL NOT NULL
);

-- The last event that each consumer has handled.
CREATE TABLE event_cursors (
  consumer TEXT PRIMARY KEY,
  event INTEGER NOT NULL
);

-- How often a test could not be run on an agent, between runs there that counted.
ALTER TABLE grinds ADD COLUMN intermittent_errors INTEGER NOT NULL DEFAULT 0;

-- More about a run that failed. It is apart from `runs` so that a pass costs no more space.
CREATE TABLE failure_details (
  grind INTEGER NOT NULL,
  run INTEGER NOT NULL,
  alias TEXT NOT NULL, -- The signature that the first release gives it.
  message TEXT NOT NULL,
  PRIMARY KEY (grind, run)
) WITHOUT ROWID;

-- The aliases of each group's runs. A group that only agents of the first release have reported has no row.
CREATE TABLE group_aliases (
  grind INTEGER NOT NULL REFERENCES grinds,
  signature TEXT NOT NULL,
  alias TEXT NOT NULL,
  PRIMARY KEY (grind, signature, alias)
) WITHOUT ROWID;

-- What a strategy must see again after a restart, of the runs of a search or a control that did not pass.
CREATE TABLE search_runs (
  grind INTEGER NOT NULL,
  run INTEGER NOT NULL,
  title TEXT NOT NULL,
  test_is_missing INTEGER NOT NULL,
  PRIMARY KEY (grind, run)
) WITHOUT ROWID;

-- The runs of the old build in a verification. They have variant -1 in `runs`, and are in no other sum.
CREATE TABLE control_rollups (
  grind INTEGER NOT NULL REFERENCES grinds,
  outcome INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  PRIMARY KEY (grind, outcome)
) WITHOUT ROWID;

-- The candidates of bisections.
CREATE TABLE commits (
  hash TEXT PRIMARY KEY,
  subject TEXT NOT NULL,
  author TEXT NOT NULL,
  date TEXT NOT NULL -- The author's, as 2026-01-31.
) WITHOUT ROWID;

-- Earlier releases let a rerun with another command keep the old test's name. It is no part of that test's history.
ALTER TABLE grinds ADD COLUMN misnamed INTEGER NOT NULL DEFAULT 0;
UPDATE grinds SET misnamed = 1 WHERE root <> id AND EXISTS (
  SELECT 1 FROM grinds origin WHERE origin.id = grinds.root AND origin.name = grinds.name
  AND json_extract(origin.spec, '$.command') <> json_extract(grinds.spec, '$.command'));

-- What a bisection has fetched for a candidate, so that other agents and a replay get the same bytes.
CREATE TABLE candidate_specs (
  grind INTEGER NOT NULL REFERENCES grinds,
  value TEXT NOT NULL,
  spec TEXT NOT NULL,
  PRIMARY KEY (grind, value)
) WITHOUT ROWID;

CREATE INDEX kept_files_by_group ON kept_files (grind, signature);
CREATE INDEX cancelled_grinds ON grinds (id, key) WHERE cancelling;
