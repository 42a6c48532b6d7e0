-- `row` is the training row that a decision corrects or sets aside. `change` is the mutation, as JSON, of a veto that
-- a branch inherits.
ALTER TABLE decisions ADD COLUMN row TEXT;
ALTER TABLE decisions ADD COLUMN change TEXT;
