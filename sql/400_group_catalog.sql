-- Motif groups. Their patterns and history are a person's work, so they live in ordinary tables of plain types,
-- keyed by time, which outlive the profile, the series and the extension. The tables here link them to their
-- series, and keep a copy for other roles: reading a table would run its owner's row policies as the reader.

CREATE TYPE mppostgres.pattern AS (
    pattern_id integer, group_label text, subgroup_label integer, first_tick bigint, last_tick bigint,
    length integer, idx integer);

CREATE TYPE mppostgres.found_cycle AS (
    cycle_id integer, first_tick bigint, last_tick bigint, symbols text[], occurrences integer, edit_distance integer,
    nn_cycle_id integer, rank integer, deviates boolean, is_complete boolean);

CREATE TABLE mppostgres.group_entry (
    result_table regclass PRIMARY KEY,
    series regclass NOT NULL,
    m integer NOT NULL,
    options jsonb NOT NULL,
    source_columns text[] NOT NULL,
    time_type text NOT NULL CHECK (time_type IN ('timestamptz', 'timestamp', 'date', 'int2', 'int4', 'int8'))
);

-- The tables of history and of cycles.
CREATE TABLE mppostgres.group_side_table (
    relation regclass PRIMARY KEY,
    result_table regclass NOT NULL,
    prefix text NOT NULL
);

CREATE TABLE mppostgres.group_part (
    result_table regclass,
    sensor text,
    asked jsonb,                          -- the k and components of the discovery
    fingerprint text,                     -- of the rows that it saw
    summary jsonb,
    report jsonb,                         -- its histogram, mixture, scores and tree
    discovered bytea,                     -- the digest of its patterns
    edits integer,                        -- made since, and not undone
    recorded int8multirange,              -- the ticks that have been labelled, less the gaps
    last_id integer,
    patterns mppostgres.pattern[],        -- in order of time
    digest bytea,
    located text,                         -- the fingerprint for which their idx holds
    min_gap jsonb,
    cycles mppostgres.found_cycle[],      -- NULL until they are asked for
    changed_at timestamptz,
    PRIMARY KEY (result_table, sensor)
);
ALTER TABLE mppostgres.group_part ALTER patterns SET STORAGE EXTERNAL, ALTER report SET STORAGE EXTERNAL;

CREATE FUNCTION mppostgres.has_series(groups regclass) RETURNS boolean
LANGUAGE sql STABLE RETURN EXISTS (
    SELECT FROM mppostgres.group_entry
    WHERE result_table = groups AND mppostgres.is_lasting(result_table) AND mppostgres.is_lasting(series));

SELECT pg_extension_config_dump('mppostgres.group_entry', 'WHERE mppostgres.has_series(result_table)');
SELECT pg_extension_config_dump('mppostgres.group_part', 'WHERE mppostgres.has_series(result_table)');
SELECT pg_extension_config_dump('mppostgres.group_side_table',
    'WHERE mppostgres.has_series(result_table) AND mppostgres.is_lasting(relation)');

CREATE FUNCTION mppostgres.owns_table(relation regclass) RETURNS boolean
LANGUAGE sql STABLE RETURN EXISTS (
    SELECT FROM pg_class WHERE oid = relation AND relkind = 'r' AND relowner = mppostgres.caller()::oid);

CREATE VIEW mppostgres.own_groups WITH (security_barrier) AS
SELECT * FROM mppostgres.group_entry WHERE mppostgres.owns_table(result_table) WITH CHECK OPTION;
CREATE VIEW mppostgres.own_group_part WITH (security_barrier) AS
SELECT * FROM mppostgres.group_part WHERE mppostgres.owns_table(result_table) WITH CHECK OPTION;
CREATE VIEW mppostgres.own_group_side_table WITH (security_barrier) AS
SELECT * FROM mppostgres.group_side_table
WHERE mppostgres.owns_table(relation) AND mppostgres.owns_table(result_table) WITH CHECK OPTION;
GRANT SELECT, INSERT, UPDATE, DELETE
ON mppostgres.own_groups, mppostgres.own_group_part, mppostgres.own_group_side_table TO PUBLIC;

-- By the rule of mppostgres.readable_result.
CREATE VIEW mppostgres.readable_groups WITH (security_barrier) AS
SELECT * FROM mppostgres.group_entry
WHERE mppostgres.is_lasting(result_table)
  AND mppostgres.may_read(series, source_columns) AND NOT mppostgres.under_row_security(series)
  AND (has_table_privilege(result_table::oid, 'SELECT') OR mppostgres.shares_results(series));

CREATE VIEW mppostgres.readable_group_part WITH (security_barrier) AS
SELECT part.* FROM mppostgres.readable_groups entry
CROSS JOIN LATERAL (SELECT * FROM mppostgres.group_part WHERE result_table = entry.result_table OFFSET 0) part;
GRANT SELECT ON mppostgres.readable_groups, mppostgres.readable_group_part TO PUBLIC;

CREATE VIEW mppostgres.abandoned_groups AS
SELECT FROM mppostgres.group_entry WHERE mppostgres.owner_of(result_table) IS NULL;
CREATE VIEW mppostgres.abandoned_group_part AS
SELECT FROM mppostgres.group_part WHERE mppostgres.owner_of(result_table) IS NULL;
CREATE VIEW mppostgres.abandoned_group_side_table AS
SELECT FROM mppostgres.group_side_table
WHERE mppostgres.owner_of(relation) IS NULL OR mppostgres.owner_of(result_table) IS NULL;
GRANT DELETE ON mppostgres.abandoned_groups, mppostgres.abandoned_group_part, mppostgres.abandoned_group_side_table
TO PUBLIC;

CREATE FUNCTION mppostgres.purge_groups() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF mppostgres.has_turn('purge') THEN
        DELETE FROM mppostgres.abandoned_groups;
        DELETE FROM mppostgres.abandoned_group_part;
        DELETE FROM mppostgres.abandoned_group_side_table;
    END IF;
END $$;
