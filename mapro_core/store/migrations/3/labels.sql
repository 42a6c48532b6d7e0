-- `pipeline` is JSON: the pipeline whose outputs are labelled, and where it came from.
CREATE TABLE label_sets (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created REAL NOT NULL,
    criteria TEXT NOT NULL DEFAULT '',
    pipeline TEXT NOT NULL
);

-- `output` is NULL until there is one. `rollout` is NULL too where the output came from a log.
CREATE TABLE labels (
    label_set TEXT NOT NULL REFERENCES label_sets ON DELETE CASCADE,
    place INTEGER NOT NULL,
    mark TEXT NOT NULL CHECK (mark IN ('', 'right', 'wrong')),
    correction TEXT NOT NULL,
    comment TEXT NOT NULL,
    output TEXT,
    row TEXT NOT NULL,
    rollout TEXT,
    UNIQUE (label_set, place)
);

-- All that the page reads after each key, so that it never reads the long texts.
CREATE INDEX labels_at_a_glance ON labels (label_set, place, mark, output IS NULL, correction = '');

-- How a grader agreed with a person's marks. The figure outlives its set, since the results of runs quote it.
CREATE TABLE agreements (
    id INTEGER PRIMARY KEY,
    label_set TEXT REFERENCES label_sets ON DELETE SET NULL,
    figure TEXT NOT NULL,
    disagreements TEXT NOT NULL
);
