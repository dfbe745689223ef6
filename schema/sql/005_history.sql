-- Whether its baseline counts in the history of its name. A search runs other builds, and a repeated seed says nothing
-- about the rate. The indexes let a history be read without reading any spec.
ALTER TABLE grinds ADD COLUMN in_history INTEGER NOT NULL DEFAULT 0;
UPDATE grinds SET in_history = 1
WHERE json_type(spec, '$.search') IS NULL AND json_type(spec, '$.run_seed') IS NULL AND NOT misnamed;
CREATE INDEX history_by_name ON grinds (name, id, created_at, in_history) WHERE in_history;
CREATE INDEX failing_rollups ON rollups (grind) WHERE outcome BETWEEN 1 AND 3;

-- Runs that have a row though no agent began them: a stop caught them in a queue, or their agent never came.
ALTER TABLE grinds ADD COLUMN unstarted_runs INTEGER NOT NULL DEFAULT 0;
UPDATE grinds SET unstarted_runs =
  (SELECT COUNT(*) FROM runs INDEXED BY runs_not_passed WHERE grind = id AND outcome <> 0 AND attempts = 0 AND variant >= 0)
WHERE id IN (SELECT grind FROM rollups WHERE outcome > 4);

-- When and why an agent left. They are NULL while it is connected.
ALTER TABLE agents ADD COLUMN left_at REAL;
ALTER TABLE agents ADD COLUMN left_because TEXT;

-- Lists of test cases and orders of them, packed as in schema/model/case_sheet.cpp. The id is derived from the content.
CREATE TABLE case_texts (
  id INTEGER PRIMARY KEY,
  bytes BLOB NOT NULL
);

-- Each run's list, the order in which its cases ran, and those of them that failed.
CREATE TABLE run_cases (
  grind INTEGER NOT NULL,
  run INTEGER NOT NULL,
  list INTEGER NOT NULL,
  ran_in INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  PRIMARY KEY (grind, run)
) WITHOUT ROWID;

-- How many runs count as having passed all the cases of a list. case_rollups has the differences from that.
-- An unexplained run failed though none of its cases did.
CREATE TABLE case_list_rollups (
  grind INTEGER NOT NULL,
  list INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  day INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  unexplained INTEGER NOT NULL,
  PRIMARY KEY (grind, list, variant, machine, day)
) WITHOUT ROWID;

-- A fingerprint is a sum over the runs in which the case failed, so cases that failed in the same runs have the same.
ALTER TABLE case_rollups ADD COLUMN fingerprint INTEGER NOT NULL DEFAULT 0;
ALTER TABLE case_rollups ADD COLUMN example INTEGER;

-- Failures at one place share a signature, whatever they say. `wording` tells them apart in the steps of an inquiry, and is
-- empty elsewhere, since a long grind could have a row for each run.
CREATE TABLE case_groups (
  grind INTEGER NOT NULL,
  name TEXT NOT NULL,
  signature TEXT NOT NULL,
  variant INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  title TEXT NOT NULL,
  runs INTEGER NOT NULL,
  example INTEGER NOT NULL,
  wording TEXT NOT NULL,
  PRIMARY KEY (grind, name, signature, wording, variant, machine)
) WITHOUT ROWID;

-- What --chaos and --pause-at did to a run, as JSON.
CREATE TABLE chaos_runs (
  grind INTEGER NOT NULL,
  run INTEGER NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (grind, run)
) WITHOUT ROWID;

-- `drawn` and `unable` have a bit for each condition.
CREATE TABLE chaos_rollups (
  grind INTEGER NOT NULL,
  variant INTEGER NOT NULL,
  drawn INTEGER NOT NULL,
  unable INTEGER NOT NULL,
  outcome INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  least_stall REAL NOT NULL,
  PRIMARY KEY (grind, variant, drawn, unable, outcome)
) WITHOUT ROWID;

-- Series of grinds that the coordinator chooses itself, such as hunts. They are numbered among the grinds.
CREATE TABLE inquiries (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  started_by TEXT NOT NULL,
  owner TEXT NOT NULL,
  idempotency_key TEXT UNIQUE,
  request_hash TEXT NOT NULL,
  created_at REAL NOT NULL,
  ended_at REAL,
  state INTEGER NOT NULL,
  cancelling INTEGER NOT NULL DEFAULT 0,
  warnings TEXT NOT NULL,
  steps TEXT NOT NULL,
  build INTEGER NOT NULL, -- The CI build that it is about, or 0.
  report TEXT NOT NULL,
  goal TEXT NOT NULL
);
CREATE INDEX inquiries_by_build ON inquiries (build, id);
CREATE INDEX inquiries_by_starter ON inquiries (started_by, id);
CREATE INDEX unfinished_inquiries ON inquiries (id) WHERE ended_at IS NULL;
CREATE INDEX inquiries_by_kind ON inquiries (kind, id);

-- The project whose CI builds a token may record, and whether those of the main branch too.
ALTER TABLE tokens ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN main_branch INTEGER NOT NULL DEFAULT 0;

-- One attempt of a CI build. The attempts of one build share a family. The counts are the sums of its parts.
CREATE TABLE builds (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  family INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  branch TEXT NOT NULL,
  change TEXT NOT NULL,
  is_main INTEGER NOT NULL,
  url TEXT NOT NULL,
  recorded_by TEXT NOT NULL,
  recorded_at REAL NOT NULL,
  passed INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  skipped INTEGER NOT NULL,
  retried INTEGER NOT NULL,
  problems INTEGER NOT NULL,
  UNIQUE (family, attempt)
);
CREATE INDEX builds_by_project ON builds (project);
CREATE INDEX builds_by_commit ON builds (commit_id);

CREATE TABLE build_machines (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  labels TEXT NOT NULL
);

-- What one request added to a build. Its cases are those of `list`, as if all had passed, plus its rows in build_cases.
-- Its texts in case_texts have negative ids, so that they can expire apart from those of grinds.
CREATE TABLE build_parts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  build INTEGER NOT NULL,
  project TEXT NOT NULL,
  is_main INTEGER NOT NULL,
  day INTEGER NOT NULL,
  machine INTEGER NOT NULL,
  list INTEGER NOT NULL,
  ran_in INTEGER, -- The order is kept only if a case failed.
  passed INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  skipped INTEGER NOT NULL,
  retried INTEGER NOT NULL,
  shard TEXT NOT NULL,
  job TEXT NOT NULL,
  url TEXT NOT NULL,
  problems TEXT NOT NULL,
  digests BLOB NOT NULL -- Of its reports, so that none counts twice.
);
CREATE INDEX parts_by_build ON build_parts (build);
CREATE INDEX parts_by_project ON build_parts (project);
CREATE INDEX parts_by_list ON build_parts (project, list, is_main, day, machine);

-- `ran` and `skipped` are differences from the part's list. `key` is derived from the project and the name.
CREATE TABLE build_cases (
  id INTEGER PRIMARY KEY,
  part INTEGER NOT NULL,
  key INTEGER NOT NULL,
  ran INTEGER NOT NULL,
  skipped INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  retried INTEGER NOT NULL,
  name TEXT NOT NULL,
  message TEXT NOT NULL,
  text BLOB NOT NULL -- Compressed, or empty.
);
CREATE INDEX build_cases_by_part ON build_cases (part);
CREATE INDEX build_cases_by_key ON build_cases (key, part, ran, skipped, failed, retried);

-- How many builds a case turned red. All the shards and attempts of a build count once.
CREATE TABLE red_cases (
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  day INTEGER NOT NULL,
  builds INTEGER NOT NULL,
  on_main INTEGER NOT NULL,
  last_build INTEGER NOT NULL,
  PRIMARY KEY (project, name, day)
) WITHOUT ROWID;

-- Cases that a project's main branch has shown to be flaky. Each has an event of kind 3, with its id as `grind`.
CREATE TABLE flakes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  sign INTEGER NOT NULL,
  build INTEGER NOT NULL, -- One in which it failed.
  UNIQUE (project, name)
);
