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
