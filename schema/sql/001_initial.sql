-- Times are seconds since 1970. Outcomes, states and kinds are the numbers of their C++ enumerations.
-- A log is `log_size` bytes at `log_offset` in logs/GRIND.pack.

-- An agent's name, labels and facts at one time. The id is derived from the content.
CREATE TABLE machines (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  description TEXT NOT NULL,
  environment TEXT NOT NULL
);

CREATE TABLE agents (
  id TEXT PRIMARY KEY,
  machine INTEGER NOT NULL REFERENCES machines,
  slots INTEGER NOT NULL,
  session TEXT NOT NULL,
  is_private INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE grinds (
  id INTEGER PRIMARY KEY,
  key INTEGER NOT NULL UNIQUE,
  name TEXT NOT NULL,
  spec TEXT NOT NULL,
  created_at REAL NOT NULL,
  rerun_of INTEGER REFERENCES grinds,
  changes TEXT NOT NULL,
  idempotency_key TEXT UNIQUE,
  request_hash TEXT NOT NULL,
  owner TEXT NOT NULL,
  state INTEGER NOT NULL DEFAULT 0,
  cancelling INTEGER NOT NULL DEFAULT 0,
  stopped_by TEXT NOT NULL DEFAULT '',
  waiting TEXT NOT NULL DEFAULT '',
  started_at REAL,
  ended_at REAL,
  planned INTEGER NOT NULL DEFAULT 0,
  shares_dealt INTEGER NOT NULL DEFAULT 0,
  last_run INTEGER NOT NULL DEFAULT 0,
  last_round INTEGER NOT NULL DEFAULT 0,
  issued TEXT NOT NULL DEFAULT '[]',
  observed INTEGER NOT NULL DEFAULT 0,
  findings TEXT NOT NULL DEFAULT 'null',
  root INTEGER NOT NULL, -- The first grind of its investigation.
  build INTEGER NOT NULL, -- The first grind known to have tested the same build, where nothing pins that.
  lost_attempts INTEGER NOT NULL DEFAULT 0,
  error_attempts INTEGER NOT NULL DEFAULT 0,
  late_failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX grinds_by_state ON grinds (state, id);
CREATE INDEX grinds_by_root ON grinds (root, id);
CREATE INDEX grinds_by_name ON grinds (name, id);

CREATE TABLE warnings (
  grind INTEGER NOT NULL REFERENCES grinds,
  topic TEXT NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (grind, topic)
) WITHOUT ROWID;

-- The scheduler's working state. A grind's rows go when it ends.
CREATE TABLE shares (
  grind INTEGER NOT NULL REFERENCES grinds,
  agent TEXT NOT NULL,
  variant INTEGER NOT NULL,
  quota INTEGER NOT NULL,
  taken INTEGER NOT NULL,
  counted INTEGER NOT NULL,
  unusable_streak INTEGER NOT NULL,
  PRIMARY KEY (grind, agent, variant)
) WITHOUT ROWID;

CREATE TABLE open_runs (
  grind INTEGER NOT NULL,
  run INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  round INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  state INTEGER NOT NULL,
  agent TEXT NOT NULL,
  machine INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  errors INTEGER NOT NULL,
  losses INTEGER NOT NULL,
  erred_on TEXT,
  problem TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (grind, run)
) WITHOUT ROWID;

-- The primary key is what makes a run count once.
CREATE TABLE runs (
  grind INTEGER NOT NULL,
  run INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  round INTEGER NOT NULL,
  machine INTEGER,
  outcome INTEGER NOT NULL,
  exit_code INTEGER,
  signal INTEGER,
  seed INTEGER NOT NULL,
  seconds REAL NOT NULL,
  cpu_seconds REAL NOT NULL,
  peak_bytes INTEGER NOT NULL,
  leaked INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  ended_at REAL NOT NULL,
  reason TEXT,
  signature TEXT,
  log_offset INTEGER,
  log_size INTEGER,
  tests TEXT,
  files TEXT,
  files_blob TEXT,
  counts TEXT,
  value TEXT,
  PRIMARY KEY (grind, run)
) WITHOUT ROWID;
-- Partial, so that an ordinary passing run costs no index entry.
CREATE INDEX runs_not_passed ON runs (grind, run) WHERE outcome <> 0;
CREATE INDEX runs_by_signature ON runs (grind, signature, run) WHERE signature IS NOT NULL;
CREATE INDEX passes_with_logs ON runs (grind, run) WHERE outcome = 0 AND log_size IS NOT NULL;

-- Attempts that do not count: lost (0), erred and tried again (1), reported too late (2).
CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,
  grind INTEGER NOT NULL REFERENCES grinds,
  run INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  kind INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  outcome INTEGER,
  reason TEXT NOT NULL,
  ended_at REAL NOT NULL,
  log_offset INTEGER,
  log_size INTEGER,
  UNIQUE (grind, run, serial, kind)
);
CREATE INDEX attempts_by_grind ON attempts (grind, id);

CREATE TRIGGER count_attempt AFTER INSERT ON attempts BEGIN
  UPDATE grinds SET lost_attempts = lost_attempts + (NEW.kind = 0),
                    error_attempts = error_attempts + (NEW.kind = 1),
                    late_failures = late_failures + (NEW.kind = 2 AND NEW.outcome <> 0)
  WHERE id = NEW.grind;
END;
CREATE TRIGGER uncount_attempt AFTER DELETE ON attempts WHEN OLD.kind = 0 BEGIN
  UPDATE grinds SET lost_attempts = lost_attempts - 1 WHERE id = OLD.grind;
END;

-- Sums of `runs`, written in the same transaction. Summaries read only these. Machine 0 is none.
CREATE TABLE rollups (
  grind INTEGER NOT NULL REFERENCES grinds,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  day INTEGER NOT NULL,
  outcome INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  leaking_runs INTEGER NOT NULL,
  PRIMARY KEY (grind, variant, machine, day, outcome)
) WITHOUT ROWID;

CREATE TABLE failure_groups (
  grind INTEGER NOT NULL REFERENCES grinds,
  signature TEXT NOT NULL,
  title TEXT NOT NULL,
  example INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  likeness TEXT, -- The signature that its crashes would have without their backtraces.
  lost_cores INTEGER NOT NULL,
  PRIMARY KEY (grind, signature)
) WITHOUT ROWID;

CREATE TABLE group_rollups (
  grind INTEGER NOT NULL REFERENCES grinds,
  signature TEXT NOT NULL,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  day INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  PRIMARY KEY (grind, signature, variant, machine, day)
) WITHOUT ROWID;

CREATE TABLE case_rollups (
  grind INTEGER NOT NULL,
  name TEXT NOT NULL,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  day INTEGER NOT NULL,
  passed INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  skipped INTEGER NOT NULL,
  retried INTEGER NOT NULL,
  PRIMARY KEY (grind, name, variant, machine, day)
) WITHOUT ROWID;
CREATE INDEX troubled_cases ON case_rollups (grind, name, variant) WHERE failed + retried > 0;

-- Histograms of wall time (0), CPU time (1) and peak memory (2), without timeouts.
CREATE TABLE cost_rollups (
  grind INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  passed INTEGER NOT NULL,
  measure INTEGER NOT NULL,
  bucket INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  sum REAL NOT NULL,
  PRIMARY KEY (grind, variant, machine, passed, measure, bucket)
) WITHOUT ROWID;

CREATE TABLE slowest_runs (
  grind INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  run INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  seconds REAL NOT NULL,
  PRIMARY KEY (grind, variant, run)
) WITHOUT ROWID;

-- What Cachegrind and Callgrind counted. Functions and run_counts are for the first event, instructions.
CREATE TABLE event_rollups (
  grind INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  agent TEXT NOT NULL,
  event TEXT NOT NULL,
  position INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  min INTEGER NOT NULL,
  max INTEGER NOT NULL,
  sum REAL NOT NULL,
  PRIMARY KEY (grind, variant, agent, event)
) WITHOUT ROWID;

CREATE TABLE function_rollups (
  grind INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  agent TEXT NOT NULL,
  name TEXT NOT NULL,
  in_loader INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  min INTEGER NOT NULL,
  max INTEGER NOT NULL,
  self_sum REAL NOT NULL,
  inclusive_sum REAL,
  PRIMARY KEY (grind, variant, agent, name)
) WITHOUT ROWID;

CREATE TABLE run_counts (
  grind INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  count INTEGER NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (grind, variant, count, run)
) WITHOUT ROWID;

CREATE TABLE setups (
  id INTEGER PRIMARY KEY,
  grind INTEGER NOT NULL REFERENCES grinds,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  ok INTEGER NOT NULL,
  log_offset INTEGER,
  log_size INTEGER
);
CREATE INDEX setups_by_grind ON setups (grind, id);

-- The runs whose files the coordinator has agreed to keep: as examples of a signature, or for a profile's count.
CREATE TABLE kept_files (
  grind INTEGER NOT NULL REFERENCES grinds,
  run INTEGER NOT NULL,
  signature TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  count INTEGER,
  PRIMARY KEY (grind, run)
) WITHOUT ROWID;
