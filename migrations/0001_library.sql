CREATE EXTENSION IF NOT EXISTS vector;

-- One row. Its id names the search index, so that installations can share a Meilisearch.
CREATE TABLE installation (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
INSERT INTO installation DEFAULT VALUES;

CREATE TABLE libraries (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
-- Library 1 belongs to the command line and to the first owner.
INSERT INTO libraries DEFAULT VALUES;

CREATE TABLE accounts (
    account text PRIMARY KEY,
    library_id bigint NOT NULL REFERENCES libraries,
    -- Became an owner with a claim code, and not through the settings.
    claimed boolean NOT NULL
);

CREATE TYPE origin AS ENUM
    ('article', 'text', 'captions', 'automatic_captions', 'speech', 'description');

CREATE TABLE items (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    library_id bigint NOT NULL REFERENCES libraries,
    -- The turn that saved it, so that a turn run again does not call its own work a duplicate.
    turn_id bigint,
    title text NOT NULL,
    author text,
    url text,
    direct_media boolean NOT NULL,
    language text,
    duration double precision,
    origin origin NOT NULL,
    text text NOT NULL,
    segments jsonb NOT NULL,
    words integer NOT NULL,
    note text,
    summary text NOT NULL,
    key_points jsonb NOT NULL,
    tags text[] NOT NULL,
    category text,
    summarised_by_model boolean NOT NULL DEFAULT false,
    passage_count integer NOT NULL,
    term_count integer NOT NULL,
    indexed boolean NOT NULL DEFAULT false,
    saved_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX items_by_library ON items (library_id, id) INCLUDE (passage_count, term_count);
CREATE INDEX items_to_index ON items (id) WHERE NOT indexed;

-- Every identity under which an item is known: a short link, its target, a file's contents.
-- Hashed, because a link can be longer than an index entry.
CREATE TABLE item_keys (
    library_id bigint NOT NULL REFERENCES libraries,
    key_hash bytea NOT NULL,
    item_id bigint NOT NULL REFERENCES items ON DELETE CASCADE,
    PRIMARY KEY (library_id, key_hash)
);
CREATE INDEX item_keys_by_item ON item_keys (item_id);

CREATE TABLE passages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    item_id bigint NOT NULL REFERENCES items ON DELETE CASCADE,
    text text NOT NULL,
    sentences jsonb NOT NULL,
    terms text[] NOT NULL
);
CREATE INDEX passages_by_item ON passages (item_id, id);

-- A message that was accepted. The row outlives its work, to recognise a second delivery.
CREATE TABLE turns (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event text NOT NULL UNIQUE,
    library_id bigint NOT NULL REFERENCES libraries,
    -- Null once it has been answered.
    inbound jsonb,
    -- How far the replies have got, so that a turn run again does not repeat them.
    replies_sent integer NOT NULL DEFAULT 0,
    progress_message bigint,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX turns_answered ON turns (received_at) WHERE inbound IS NULL;

-- The last few questions and answers of each conversation.
CREATE TABLE exchanges (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    library_id bigint NOT NULL REFERENCES libraries,
    conversation text NOT NULL,
    asked text NOT NULL,
    answered text NOT NULL,
    skills text[] NOT NULL
);
CREATE INDEX exchanges_by_conversation ON exchanges (library_id, conversation, id);
