-- Format 2 stores a typed event for each step, which a release of format 1 could not read.
-- The tables stay as they are, and the bodies of older steps are upgraded as they are read.
UPDATE steps SET stage = 'survey' WHERE stage = 'evaluate';
