-- Only the hash of a token is stored. `agent` is the one name that it may join as, and `pool` the pool that made it.
CREATE TABLE tokens (
  name TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  role INTEGER NOT NULL,
  agent TEXT NOT NULL,
  pool TEXT NOT NULL,
  created_at REAL NOT NULL,
  expires_at REAL,
  revoked INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE targets (
  name TEXT PRIMARY KEY,
  definition TEXT NOT NULL,
  updated_at REAL NOT NULL
);

-- One row. It tells this coordinator's jobs on a cluster from another's.
CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(4))));

ALTER TABLE agents ADD COLUMN token TEXT NOT NULL DEFAULT 'agent';
ALTER TABLE agents ADD COLUMN pool TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN draining INTEGER NOT NULL DEFAULT 0;

ALTER TABLE grinds ADD COLUMN started_by TEXT NOT NULL DEFAULT '';
ALTER TABLE grinds ADD COLUMN target TEXT;
ALTER TABLE grinds ADD COLUMN target_build INTEGER; -- Its number among its target's grinds, as Jenkins counts builds.
ALTER TABLE grinds ADD COLUMN expired INTEGER NOT NULL DEFAULT 0; -- Its logs and files have been removed.
ALTER TABLE grinds ADD COLUMN strip_width INTEGER NOT NULL DEFAULT 1;
CREATE UNIQUE INDEX grinds_by_target ON grinds (target, target_build) WHERE target IS NOT NULL;
CREATE INDEX grinds_by_time ON grinds (created_at);
CREATE INDEX unexpired_grinds ON grinds (ended_at) WHERE NOT expired;

-- How it was started lies in the pack, beside its log.
ALTER TABLE runs ADD COLUMN launch_offset INTEGER;
ALTER TABLE runs ADD COLUMN launch_size INTEGER;
ALTER TABLE runs ADD COLUMN failed_cases TEXT;
ALTER TABLE runs ADD COLUMN disturbances INTEGER NOT NULL DEFAULT 0;

ALTER TABLE setups ADD COLUMN build TEXT NOT NULL DEFAULT '';

CREATE TABLE disturbance_rollups (
  grind INTEGER NOT NULL,
  kind INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  PRIMARY KEY (grind, kind)
) WITHOUT ROWID;

-- Runs in order, `strip_width` numbers to a position. The width doubles to keep a grind within 256 positions.
CREATE TABLE strips (
  grind INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  position INTEGER NOT NULL,
  first_run INTEGER NOT NULL,
  last_run INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  others INTEGER NOT NULL,
  PRIMARY KEY (grind, variant, machine, position)
) WITHOUT ROWID;
UPDATE grinds SET strip_width = last_run / 256 + 1;
INSERT INTO strips
SELECT grind, variant, machine, (run - 1) / strip_width, MIN(run), MAX(run),
  SUM(outcome <= 3), SUM(outcome BETWEEN 1 AND 3), SUM(outcome > 3)
FROM runs JOIN grinds ON id = grind WHERE machine IS NOT NULL AND outcome <> 6 GROUP BY 1, 2, 3, 4;

-- The lines of a target's console. They are stored because clients read it by offset, so it may only ever grow.
CREATE TABLE progress (
  grind INTEGER NOT NULL,
  finished INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  at REAL NOT NULL,
  PRIMARY KEY (grind, finished)
) WITHOUT ROWID;

-- The blobs that a grind needs until it expires: those that its spec names, and its runs' kept files.
CREATE TABLE grind_blobs (
  grind INTEGER NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (grind, hash)
) WITHOUT ROWID;
INSERT OR IGNORE INTO grind_blobs SELECT grind, files_blob FROM runs WHERE files_blob IS NOT NULL;
INSERT OR IGNORE INTO grind_blobs
SELECT grinds.id, substr(atom, 8) FROM grinds, json_tree(spec) WHERE atom GLOB 'sha256:*' AND length(atom) = 71;
