CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created REAL NOT NULL,
    status TEXT NOT NULL,
    cause TEXT NOT NULL DEFAULT '',
    max_calls INTEGER NOT NULL,
    max_cost REAL,
    review TEXT NOT NULL,
    control TEXT NOT NULL DEFAULT '',
    finish INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0
);

-- Large and never changed, so kept apart from the record that pages poll.
CREATE TABLE setups (
    run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    setup TEXT NOT NULL,
    splits TEXT NOT NULL
);

CREATE TABLE steps (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    round INTEGER NOT NULL,
    stage TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, position)
);

-- `made` and `undone` are revisions of the run; `steps` is how many steps it had when the decision was made.
CREATE TABLE decisions (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    candidate INTEGER NOT NULL,
    text TEXT NOT NULL,
    other INTEGER,
    value REAL,
    steps INTEGER NOT NULL,
    made INTEGER NOT NULL,
    undone INTEGER,
    PRIMARY KEY (run, id)
);

-- The hash of each test row that has been scored, and the first run to do so. Deleting that run does not unsee the row.
CREATE TABLE opened (
    row TEXT PRIMARY KEY,
    run TEXT NOT NULL
) WITHOUT ROWID;
