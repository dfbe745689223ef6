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
