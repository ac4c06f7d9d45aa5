-- The tables behind the directories, and the views through which callers reach their own rows.
-- A row about a table or view belongs to whoever owns that relation, so it follows ALTER ... OWNER.
-- There are no foreign keys, which would break a parallel restore. Rows about dropped relations are
-- hidden at once, left out of dumps, and deleted by mppostgres.purge.

-- Each topic's file adds its kinds. A kind's name is a module of mppostgres_bridge.kinds.
CREATE TABLE mppostgres.kind (
    name text PRIMARY KEY,
    prefix text,                                  -- of its result tables; NULL if it is never stored
    row_type regtype,                             -- the rows it returns, which give the table's columns
    multichannel boolean NOT NULL DEFAULT false,
    needs_window boolean NOT NULL DEFAULT true,   -- whether m is chosen when it is left out
    needs_profile boolean NOT NULL DEFAULT false,
    algorithm integer NOT NULL DEFAULT 1          -- raise it when stored results must be computed again
);
GRANT SELECT ON mppostgres.kind TO PUBLIC;

-- The view's first column is the time, and in a fleet its second is the sensor.
CREATE TABLE mppostgres.registration (
    relation regclass PRIMARY KEY,
    fleet boolean NOT NULL,
    defaults jsonb NOT NULL
);

CREATE TABLE mppostgres.series_entry (
    relation regclass,
    counted_by name,
    dimension integer NOT NULL,
    length bigint,
    counted_at timestamptz NOT NULL,
    PRIMARY KEY (relation, counted_by)
);

CREATE TABLE mppostgres.result_entry (
    result_table regclass PRIMARY KEY,
    kind text NOT NULL,
    series regclass NOT NULL,
    other_series regclass,
    m integer,
    options jsonb NOT NULL,
    source_columns text[] NOT NULL,
    other_columns text[] NOT NULL,
    all_sensors boolean NOT NULL DEFAULT false,
    windows jsonb NOT NULL DEFAULT '{}',          -- ways of asking that gave this m, each with the data it saw
    computed_at timestamptz NOT NULL,
    checked_at timestamptz NOT NULL,
    last_error text
);
CREATE INDEX ON mppostgres.result_entry (series);

-- One row for each sensor of a result. A single series is the sensor ''.
CREATE TABLE mppostgres.result_part (
    result_table regclass,
    sensor text,
    fingerprint text NOT NULL,
    algorithm integer NOT NULL,
    row_count bigint NOT NULL,
    covers jsonb NOT NULL,                        -- how much has been computed: {"discords": 10}
    summary jsonb NOT NULL,                       -- what the NOTICE says
    findings jsonb NOT NULL,
    state jsonb NOT NULL,                         -- what a cheap refresh needs
    PRIMARY KEY (result_table, sensor)
);
-- Digits compress poorly and slowly.
ALTER TABLE mppostgres.result_part ALTER findings SET STORAGE EXTERNAL, ALTER state SET STORAGE EXTERNAL;

CREATE FUNCTION mppostgres.is_lasting(relation regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT RETURN EXISTS (SELECT FROM pg_class WHERE oid = relation AND relpersistence <> 't');

CREATE FUNCTION mppostgres.is_whole(entry mppostgres.result_entry) RETURNS boolean
LANGUAGE sql STABLE RETURN mppostgres.is_lasting(entry.result_table) AND mppostgres.is_lasting(entry.series)
                           AND mppostgres.is_lasting(entry.other_series) IS NOT FALSE;

SELECT pg_extension_config_dump('mppostgres.registration', 'WHERE mppostgres.is_lasting(relation)');
SELECT pg_extension_config_dump('mppostgres.series_entry', 'WHERE mppostgres.is_lasting(relation)');
SELECT pg_extension_config_dump('mppostgres.result_entry', 'WHERE mppostgres.is_whole(result_entry)');
SELECT pg_extension_config_dump('mppostgres.result_part',
    'WHERE result_table IN (SELECT e.result_table FROM mppostgres.result_entry e WHERE mppostgres.is_whole(e))');

CREATE VIEW mppostgres.own_registration WITH (security_barrier) AS
SELECT * FROM mppostgres.registration
WHERE EXISTS (SELECT FROM pg_class WHERE oid = relation AND relkind = 'v' AND pg_has_role(relowner, 'USAGE'))
WITH CHECK OPTION;

CREATE VIEW mppostgres.own_series WITH (security_barrier) AS
SELECT * FROM mppostgres.series_entry
WHERE counted_by = current_user AND has_any_column_privilege(relation::oid, 'SELECT')
WITH CHECK OPTION;

CREATE VIEW mppostgres.own_result WITH (security_barrier) AS
SELECT * FROM mppostgres.result_entry
WHERE EXISTS (SELECT FROM pg_class WHERE oid = result_table AND relkind = 'r' AND pg_has_role(relowner, 'USAGE'))
WITH CHECK OPTION;

CREATE VIEW mppostgres.own_part WITH (security_barrier) AS
SELECT * FROM mppostgres.result_part part
WHERE EXISTS (SELECT FROM mppostgres.own_result entry WHERE entry.result_table = part.result_table)
WITH CHECK OPTION;

GRANT SELECT, INSERT, UPDATE, DELETE
ON mppostgres.own_registration, mppostgres.own_series, mppostgres.own_result, mppostgres.own_part TO PUBLIC;

CREATE VIEW mppostgres.readable_registration WITH (security_barrier) AS
SELECT * FROM mppostgres.registration WHERE mppostgres.may_read(relation);

CREATE FUNCTION mppostgres.registration_of(series regclass) RETURNS SETOF mppostgres.readable_registration
LANGUAGE sql STABLE ROWS 1
BEGIN ATOMIC
    SELECT * FROM mppostgres.readable_registration WHERE relation = series;
END;

-- The relation that a registered view reads; any other relation is its own source.
CREATE FUNCTION mppostgres.source_of(series regclass) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN coalesce(
        (SELECT used.refobjid::regclass
         FROM mppostgres.registration_of(series)
         JOIN pg_rewrite rule ON rule.ev_class = relation AND rule.ev_type = '1'
         JOIN pg_depend used ON used.classid = 'pg_rewrite'::regclass AND used.objid = rule.oid
                            AND used.refclassid = 'pg_class'::regclass AND used.refobjid <> relation
         LIMIT 1),
        series);
END $$;

-- Whether the caller reads the very rows that others do. Any view but a registered one may filter by role.
CREATE FUNCTION mppostgres.same_for_all(series regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT RETURN
    mppostgres.relkind_of(mppostgres.source_of(series)) IN ('r', 'p', 'm')
    AND NOT mppostgres.under_row_security(series);

-- Whether a role that may read the series sees others' results for it. A column's name can pass to another column,
-- so grants on single columns of a table are not enough.
CREATE FUNCTION mppostgres.shares_results(series regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT RETURN mppostgres.same_for_all(series) AND has_table_privilege(series::oid, 'SELECT');

-- The caller's own result, or one that the source's owner made. Anyone else's could be forged.
CREATE FUNCTION mppostgres.is_trusted(result regclass, series regclass) RETURNS boolean
LANGUAGE sql STABLE RETURN mppostgres.owner_of(result) = mppostgres.caller()
    OR pg_has_role(mppostgres.owner_of(result)::oid, mppostgres.owner_of(series)::oid, 'MEMBER');

CREATE VIEW mppostgres.readable_series WITH (security_barrier) AS
SELECT * FROM mppostgres.series_entry
WHERE mppostgres.may_read(relation)
  AND (counted_by = current_user AND NOT mppostgres.under_row_security(relation)
       OR mppostgres.same_for_all(relation)
       OR pg_has_role(mppostgres.owner_of(relation), 'USAGE') AND NOT mppostgres.under_row_security(relation));

-- A result shows to those who could compute it themselves, or who read both its source and its table.
CREATE VIEW mppostgres.readable_result WITH (security_barrier) AS
SELECT * FROM mppostgres.result_entry
WHERE mppostgres.is_lasting(result_table)
  AND mppostgres.may_read(series, source_columns) AND NOT mppostgres.under_row_security(series)
  AND (other_series IS NULL
       OR mppostgres.may_read(other_series, other_columns) AND NOT mppostgres.under_row_security(other_series))
  AND (has_table_privilege(result_table::oid, 'SELECT')
       OR mppostgres.shares_results(series) AND mppostgres.shares_results(other_series) IS NOT FALSE);

-- OFFSET 0 fixes the join order, so that rights are checked once a result and not once a sensor.
CREATE VIEW mppostgres.readable_part WITH (security_barrier) AS
SELECT entry.result_table, sensor, fingerprint, algorithm, row_count, covers, summary, findings, state
FROM mppostgres.readable_result entry
CROSS JOIN LATERAL (SELECT * FROM mppostgres.result_part WHERE result_table = entry.result_table OFFSET 0) part;

GRANT SELECT ON mppostgres.readable_registration, mppostgres.readable_series, mppostgres.readable_result,
                mppostgres.readable_part TO PUBLIC;

CREATE VIEW mppostgres.abandoned_registration AS
SELECT FROM mppostgres.registration WHERE mppostgres.owner_of(relation) IS NULL;
CREATE VIEW mppostgres.abandoned_series AS
SELECT FROM mppostgres.series_entry WHERE mppostgres.owner_of(relation) IS NULL;
CREATE VIEW mppostgres.abandoned_result AS
SELECT FROM mppostgres.result_entry WHERE mppostgres.owner_of(result_table) IS NULL;
CREATE VIEW mppostgres.abandoned_part AS
SELECT FROM mppostgres.result_part part
WHERE part.result_table NOT IN (SELECT e.result_table FROM mppostgres.result_entry e WHERE mppostgres.is_whole(e));

GRANT DELETE ON mppostgres.abandoned_registration, mppostgres.abandoned_series, mppostgres.abandoned_result,
                mppostgres.abandoned_part TO PUBLIC;

-- Whether this transaction can write what others also write, with no wait and no serialization failure.
CREATE FUNCTION mppostgres.has_turn(topic text) RETURNS boolean
LANGUAGE sql RETURN current_setting('transaction_isolation') = 'read committed'
                    AND pg_try_advisory_xact_lock(hashtextextended('mppostgres ' || topic, 0));

CREATE FUNCTION mppostgres.purge() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF mppostgres.has_turn('purge') THEN
        DELETE FROM mppostgres.abandoned_registration;
        DELETE FROM mppostgres.abandoned_series;
        DELETE FROM mppostgres.abandoned_result;
        DELETE FROM mppostgres.abandoned_part;
    END IF;
END $$;
