CREATE TABLE replies (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The distinct requests that a run has asked for, in the order it first asked.
CREATE TABLE uses (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    key TEXT NOT NULL,
    UNIQUE (run, key)
);

-- One entry per attempt. Until it is settled, `cost` is the most the attempt can cost; NULL is an unknown price.
CREATE TABLE ledger (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    role TEXT NOT NULL,
    cost REAL,
    answered INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0
);

CREATE INDEX ledger_by_run ON ledger (run, role);
