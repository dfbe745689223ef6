-- New runs that went to one agent together: a JSON list of [run, variant, round]. The agent holds each of them that
-- is neither in `runs` nor in `open_runs`, and the row goes when there is no such run.
CREATE TABLE batches (
  grind INTEGER NOT NULL,
  first_run INTEGER NOT NULL,
  agent TEXT NOT NULL,
  machine INTEGER NOT NULL,
  runs TEXT NOT NULL,
  UNIQUE (grind, first_run)
);

ALTER TABLE grinds ADD COLUMN first_open INTEGER; -- The lowest run that has a number but no outcome.
UPDATE grinds SET first_open = (SELECT MIN(run) FROM open_runs WHERE grind = id) WHERE state < 2;
