-- The requests of work outside any run, such as `evaluate` and `confirm`. Deleting a run leaves their replies.
CREATE TABLE evaluation_uses (
    key TEXT PRIMARY KEY
) WITHOUT ROWID;

-- Earlier formats kept no such record, but a reply that no run uses can only have come from that work.
INSERT INTO evaluation_uses SELECT key FROM replies WHERE key NOT IN (SELECT key FROM uses);
