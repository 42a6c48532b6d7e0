-- Each long text of a run's steps, once and compressed. `position` is that of the first step to hold it.
CREATE TABLE step_texts (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    hash TEXT NOT NULL,
    position INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (run, hash)
);
