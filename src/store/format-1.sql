CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    host TEXT NOT NULL,
    updated INTEGER NOT NULL
);

-- `records` is a JSON array of what was said and done in one turn.
CREATE TABLE turns (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    records TEXT NOT NULL
);
CREATE INDEX turns_by_conversation ON turns (conversation);

CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    time INTEGER NOT NULL,
    host TEXT NOT NULL,
    directory TEXT NOT NULL,
    command TEXT NOT NULL,
    tier TEXT NOT NULL,
    origin TEXT NOT NULL,
    decision TEXT NOT NULL,
    justification TEXT,
    status INTEGER
);
