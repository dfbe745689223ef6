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
