CREATE EXTENSION IF NOT EXISTS vector;

-- One row. Its id names the search index, so that installations can share a Meilisearch.
CREATE TABLE installation (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
INSERT INTO installation DEFAULT VALUES;

CREATE TABLE libraries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    settings jsonb NOT NULL DEFAULT '{}'
);

-- 'owner' is for whoever used the claim code. The owners in the settings are not recorded.
CREATE TYPE trust AS ENUM ('guest', 'admitted', 'owner');

-- A person or a group on one platform. Accounts that are linked have one library.
CREATE TABLE accounts (
    account text PRIMARY KEY,
    -- A Telegram group's id before it became a supergroup.
    formerly text UNIQUE,
    is_group boolean NOT NULL,
    name text NOT NULL DEFAULT '',
    library_id bigint NOT NULL REFERENCES libraries,
    trust trust NOT NULL,
    -- Since when it has had that trust. Earlier messages are not caught up.
    since timestamptz NOT NULL DEFAULT now(),
    -- A person's private chat with the bot.
    chat bigint,
    -- That of their last message, for when the bot speaks first.
    language jsonb NOT NULL DEFAULT '"en"'
);
CREATE INDEX accounts_by_library ON accounts (library_id);

-- The items that were saved in one place, and so have the same readers.
CREATE TABLE shelves (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    library_id bigint NOT NULL REFERENCES libraries,
    account text REFERENCES accounts ON UPDATE CASCADE,
    -- A Discord channel or private thread.
    room bigint,
    -- Whether all of the library's members could read it when that was last asked.
    is_open boolean NOT NULL DEFAULT true,
    UNIQUE (account, room)
);
CREATE INDEX shelves_by_library ON shelves (library_id);

-- These belong to the command line and to the first owner.
INSERT INTO libraries DEFAULT VALUES;
INSERT INTO shelves (library_id) VALUES (1);

-- A one-time code: an invitation, or a link between two accounts.
CREATE TABLE codes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash bytea NOT NULL UNIQUE,
    -- For a link: the side that asked for the code, and the side that entered it.
    offerer jsonb,
    taker jsonb,
    is_confirmed_by_taker boolean NOT NULL DEFAULT false,
    expires_at timestamptz NOT NULL
);

CREATE TABLE usage (
    shelf_id bigint NOT NULL REFERENCES shelves,
    -- By the library's clock.
    day date NOT NULL,
    tokens bigint NOT NULL,
    audio_seconds bigint NOT NULL,
    PRIMARY KEY (shelf_id, day)
);

CREATE TABLE digests (
    conversation text PRIMARY KEY,
    shelf_id bigint NOT NULL REFERENCES shelves,
    schedule jsonb NOT NULL,
    -- The request that set it, which says where it goes.
    inbound jsonb NOT NULL,
    sent_at timestamptz NOT NULL DEFAULT now()
);

-- For a platform that does not keep a bot's events for it: up to when they have all been taken.
CREATE TABLE cursors (bot text PRIMARY KEY, heard_until timestamptz NOT NULL);

-- An embedding model, and the cosines that it gives unrelated and related texts.
CREATE TABLE spaces (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model text NOT NULL UNIQUE,
    dimensions integer NOT NULL,
    unrelated double precision NOT NULL,
    related double precision NOT NULL
);

CREATE TYPE origin AS ENUM (
    'article', 'text', 'captions', 'automatic_captions', 'speech', 'post', 'pictures', 'resolver',
    'skill', 'description'
);

CREATE TABLE items (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    shelf_id bigint NOT NULL REFERENCES shelves,
    -- The turn that saved it, so that a turn run again does not call its own work a duplicate.
    turn_id bigint,
    title text NOT NULL,
    author text,
    url text,
    direct_media boolean NOT NULL DEFAULT false,
    language text,
    duration double precision,
    origin origin NOT NULL DEFAULT 'description',
    text text NOT NULL DEFAULT '',
    markdown text,
    segments jsonb NOT NULL DEFAULT '[]',
    pages jsonb NOT NULL DEFAULT '[]',
    details jsonb NOT NULL DEFAULT '{}',
    -- Why its text could not be had.
    failure jsonb,
    words integer NOT NULL DEFAULT 0,
    notes jsonb NOT NULL DEFAULT '[]',
    summary text NOT NULL DEFAULT '',
    key_points jsonb NOT NULL DEFAULT '[]',
    tags text[] NOT NULL DEFAULT '{}',
    category text,
    summarised_by_model boolean NOT NULL DEFAULT false,
    tagged_by_person boolean NOT NULL DEFAULT false,
    saved_by text,
    saver text,
    saved_at timestamptz NOT NULL DEFAULT now(),
    -- A deleted item has no passages, and is kept only so that the deletion can be undone.
    deleted_at timestamptz,
    -- The rest is derived. Setting `is_cut` to false has it all made again.
    is_cut boolean NOT NULL DEFAULT false,
    passage_count integer NOT NULL DEFAULT 0,
    term_count integer NOT NULL DEFAULT 0,
    -- The space in which all its passages have vectors, and the mean of those.
    embedded_in integer REFERENCES spaces,
    centre halfvec
);
CREATE INDEX items_by_shelf ON items (shelf_id, id) INCLUDE (passage_count, term_count);
CREATE INDEX items_to_cut ON items (id) WHERE NOT is_cut;
CREATE INDEX items_deleted ON items (deleted_at) WHERE deleted_at IS NOT NULL;

-- Every identity under which an item is known: a short link, its target, a file's contents.
-- Hashed, because a link can be longer than an index entry.
CREATE TABLE item_keys (
    shelf_id bigint NOT NULL REFERENCES shelves,
    key_hash bytea NOT NULL,
    item_id bigint NOT NULL REFERENCES items ON DELETE CASCADE,
    PRIMARY KEY (shelf_id, key_hash)
);
CREATE INDEX item_keys_by_item ON item_keys (item_id);

-- Items whose text is what anyone gets from a link, so that another library need not get it again.
CREATE TABLE public_copies (
    link_hash bytea PRIMARY KEY,
    item_id bigint NOT NULL REFERENCES items ON DELETE CASCADE,
    -- The source's own. The item may have been renamed.
    title text NOT NULL,
    fetched_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX public_copies_by_item ON public_copies (item_id);

-- Misheard names. They are corrected as an item is read, so its stored text stays the original.
CREATE TABLE glossary (
    shelf_id bigint NOT NULL REFERENCES shelves,
    heard text NOT NULL,
    meant text NOT NULL,
    PRIMARY KEY (shelf_id, heard)
);

CREATE TYPE part AS ENUM ('text', 'description', 'summary', 'note');

-- A row never changes, so nothing that is derived from it can be out of date.
CREATE TABLE passages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    item_id bigint NOT NULL REFERENCES items ON DELETE CASCADE,
    part part NOT NULL,
    position integer NOT NULL,
    text text NOT NULL,
    sentences jsonb NOT NULL,
    terms text[] NOT NULL,
    UNIQUE (item_id, part, position)
);

-- Passages that were added or removed since Meilisearch last heard.
CREATE TABLE index_changes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    passage_id bigint NOT NULL
);
CREATE FUNCTION note_index_changes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO index_changes (passage_id) SELECT id FROM changed;
    RETURN NULL;
END $$;
CREATE TRIGGER passages_added AFTER INSERT ON passages
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION note_index_changes();
CREATE TRIGGER passages_removed AFTER DELETE ON passages
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION note_index_changes();

-- Krawl adds an IVFFlat index for each shelf that grows large.
CREATE TABLE vectors (
    passage_id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    item_id bigint NOT NULL,
    shelf_id bigint NOT NULL,
    space_id integer NOT NULL,
    vector halfvec NOT NULL
);
CREATE INDEX vectors_by_item ON vectors (shelf_id, item_id);

-- A playlist that a person has been asked about.
CREATE TABLE collections (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    shelf_id bigint NOT NULL REFERENCES shelves,
    collection jsonb NOT NULL,
    offered_at timestamptz NOT NULL DEFAULT now()
);

-- A message that was accepted. The row outlives its work, to recognise a second delivery.
CREATE TABLE turns (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event text NOT NULL UNIQUE,
    -- The group or person that it came from, and who sent it.
    place text NOT NULL,
    sender text NOT NULL,
    -- The message, and hashes of its links, so that an edit of it saves only those that are new.
    message text,
    links text[] NOT NULL,
    -- Null once it has been answered.
    inbound jsonb,
    -- How far the replies have got, so that a turn run again does not repeat them.
    replies_sent integer NOT NULL DEFAULT 0,
    progress_message bigint,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX turns_by_message ON turns (message);
CREATE INDEX turns_waiting ON turns (sender) WHERE inbound IS NOT NULL;
CREATE INDEX turns_answered ON turns (received_at) WHERE inbound IS NULL;

-- The last few questions and answers of each conversation.
CREATE TABLE exchanges (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    shelf_id bigint NOT NULL REFERENCES shelves,
    conversation text NOT NULL,
    asked text NOT NULL,
    answered text NOT NULL,
    skills text[] NOT NULL,
    -- The items that the reply showed or cited, in order.
    mentions jsonb NOT NULL
);
CREATE INDEX exchanges_by_conversation ON exchanges (shelf_id, conversation, id);

-- The edit for which a person in a conversation has been asked to send the words.
CREATE TABLE prompts (
    asked text PRIMARY KEY,
    item_id bigint NOT NULL REFERENCES items ON DELETE CASCADE,
    field jsonb NOT NULL,
    asked_at timestamptz NOT NULL DEFAULT now()
);

-- Each call of a skill's tool. Its arguments are kept as their shape alone.
CREATE TABLE skill_calls (
    skill text NOT NULL,
    version text NOT NULL,
    tool text NOT NULL,
    arguments jsonb NOT NULL,
    error_type text,
    milliseconds double precision NOT NULL,
    -- The share of the result's fields that were not empty.
    filled double precision,
    called_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX skill_calls_by_time ON skill_calls (called_at);

CREATE TYPE pass_kind AS ENUM ('sign_in', 'session', 'token');

-- What lets a browser or a program in. With no account, it is the operator's.
CREATE TABLE passes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash bytea NOT NULL UNIQUE,
    kind pass_kind NOT NULL,
    account text REFERENCES accounts,
    -- Not the library, so that it stays with its side when two are linked and parted.
    shelf_id bigint NOT NULL REFERENCES shelves,
    name text NOT NULL,
    is_read_only boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz
);

-- Entries that were handed in together, on the web or through the API. An import has a name.
CREATE TABLE batches (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    shelf_id bigint NOT NULL REFERENCES shelves,
    account text REFERENCES accounts,
    language jsonb NOT NULL,
    name text,
    estimate jsonb,
    is_started boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A file that was sent on the web, until a worker on any machine has read it.
CREATE TABLE upload_pieces (
    upload uuid NOT NULL,
    place integer NOT NULL,
    bytes bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (upload, place)
);

CREATE TABLE entries (
    batch_id bigint NOT NULL REFERENCES batches ON DELETE CASCADE,
    place integer NOT NULL,
    label text NOT NULL,
    -- JSON, until it has a fate.
    entry text,
    step jsonb,
    fate jsonb,
    PRIMARY KEY (batch_id, place)
);

-- A window of sound that one process has asked another to transcribe, and then its words.
CREATE UNLOGGED TABLE hearings (
    id uuid PRIMARY KEY,
    samples bytea NOT NULL,
    cues jsonb NOT NULL,
    outcome jsonb,
    asked_at timestamptz NOT NULL DEFAULT now()
);

-- Updates from Telegram's webhook that the next one may belong to.
CREATE TABLE held_updates (
    id bigint PRIMARY KEY,
    chat bigint NOT NULL,
    update text NOT NULL,
    held_at timestamptz NOT NULL DEFAULT now()
);

-- A dependency's failures since it last worked.
CREATE TABLE faults (
    dependency text PRIMARY KEY,
    failure jsonb NOT NULL,
    failures integer NOT NULL DEFAULT 1,
    since timestamptz NOT NULL DEFAULT now(),
    latest_at timestamptz NOT NULL DEFAULT now(),
    is_told boolean NOT NULL DEFAULT false
);

-- The queue's own count of attempts sets its back-off, which a crash should not lengthen.
CREATE UNLOGGED TABLE job_crashes (job_id bigint PRIMARY KEY, crashes smallint NOT NULL);
