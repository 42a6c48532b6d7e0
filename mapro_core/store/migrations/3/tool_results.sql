-- What each tool call returned. `run` is NULL outside a run. `made` is NULL for a result that only its own run may use.
CREATE TABLE tool_results (
    key TEXT NOT NULL,
    run TEXT REFERENCES runs ON DELETE CASCADE,
    text TEXT NOT NULL,
    failed INTEGER NOT NULL,
    made REAL,
    UNIQUE (key, run)
);

CREATE INDEX tool_results_by_run ON tool_results (run, made);
