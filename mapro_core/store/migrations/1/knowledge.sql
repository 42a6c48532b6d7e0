-- The entries that a person has touched. A suggestion has no row: it is the wordings that share an id.
CREATE TABLE knowledge_entries (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The mutations of each run, this workspace's or an imported one's.
CREATE TABLE knowledge_harvests (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The entry or suggestion with which each wording was grouped.
CREATE TABLE knowledge_homes (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- An imported version of an entry that waits for a person to choose between it and ours.
CREATE TABLE knowledge_conflicts (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- Each act of a person, with what it replaced.
CREATE TABLE knowledge_acts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL,
    replaced TEXT NOT NULL
);

-- Changes with each write, so that a reader knows when its copy is stale.
CREATE TABLE knowledge_version (
    number INTEGER NOT NULL
);

INSERT INTO knowledge_version VALUES (0);
