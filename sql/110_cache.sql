-- Finds the stored result for a request, and brings it up to date where the caller may.

CREATE FUNCTION mppostgres.entries_for(request jsonb) RETURNS SETOF mppostgres.readable_result
LANGUAGE sql STABLE ROWS 1
BEGIN ATOMIC
    SELECT * FROM mppostgres.entries_like(request)
    WHERE kind = request ->> 'kind' AND m IS NOT DISTINCT FROM (request ->> 'm')::integer;
END;

CREATE FUNCTION mppostgres.own_table(request jsonb) RETURNS regclass
LANGUAGE sql STABLE RETURN (
    SELECT result_table FROM mppostgres.entries_for(request)
    WHERE mppostgres.owner_of(result_table) = mppostgres.caller()
    ORDER BY result_table::oid = (request ->> 'refresh')::oid DESC, result_table LIMIT 1);

CREATE FUNCTION mppostgres.can_write(request jsonb) RETURNS boolean
LANGUAGE sql STABLE RETURN
    NOT current_setting('transaction_read_only')::boolean
    -- A moving range, such as a dashboard's, would leave a table behind at every call.
    AND coalesce((request ->> 'store')::boolean,
                 NOT request -> 'options' ?| '{since, until, history_since, history_until}'
                 OR mppostgres.own_table(request) IS NOT NULL)
    AND (SELECT bool_and(mppostgres.is_lasting(series) AND NOT mppostgres.under_row_security(series))
         FROM unnest(mppostgres.sources_of(request)) series);

CREATE FUNCTION mppostgres.can_create(request jsonb) RETURNS boolean
LANGUAGE sql STABLE RETURN EXISTS (
    SELECT FROM pg_namespace WHERE nspname = request ->> 'schema' AND nspname !~ '^pg_' AND has_schema_privilege(oid, 'CREATE'));

CREATE FUNCTION mppostgres.can_store(request jsonb) RETURNS boolean
LANGUAGE sql STABLE RETURN
    (SELECT prefix IS NOT NULL FROM mppostgres.kind WHERE name = request ->> 'kind')
    AND mppostgres.can_write(request)
    AND (mppostgres.own_table(request) IS NOT NULL OR mppostgres.can_create(request));

-- A number is covered by one at least as large, and a list by one that contains it.
CREATE FUNCTION mppostgres.covers(stored jsonb, wanted jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN NOT EXISTS (
    SELECT FROM jsonb_each(wanted)
    WHERE CASE jsonb_typeof(value) WHEN 'number' THEN stored -> key >= value ELSE stored -> key @> value END IS NOT TRUE);

-- The sensors whose stored part does not answer the request, with those that have left the source.
CREATE FUNCTION mppostgres.stale_sensors(request jsonb, result regclass) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    survey jsonb := request #> '{source, survey}';
    asked text[] := mppostgres.text_array(request #> '{source, sensors}');
    wanted jsonb := request -> 'wanted';
    other_fingerprint text := request ->> 'other_fingerprint';
    current_algorithm integer := (SELECT algorithm FROM mppostgres.kind WHERE name = request ->> 'kind');
BEGIN
    RETURN ARRAY(
        SELECT coalesce(seen.key, part.sensor)
        FROM jsonb_each(survey) seen
        FULL JOIN (SELECT * FROM mppostgres.readable_part WHERE result_table = result) part ON part.sensor = seen.key
        WHERE CASE WHEN seen.key IS NULL THEN asked IS NULL OR part.sensor = ANY (asked)
                   ELSE (part.fingerprint = concat(seen.value ->> 'fingerprint', other_fingerprint)
                         AND part.algorithm = current_algorithm
                         AND CASE WHEN part.summary ? 'problem' THEN asked IS NULL
                                       AND part.covers -> 'positions' IS NOT DISTINCT FROM wanted -> 'positions'
                                  ELSE mppostgres.covers(part.covers, wanted) END) IS NOT TRUE END);
END $$;

-- Its owner can delete from a result table like from any other.
CREATE FUNCTION mppostgres.has_all_rows(result regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    complete boolean;
BEGIN
    EXECUTE format('SELECT count(*) = (SELECT coalesce(sum(row_count), 0) FROM mppostgres.readable_part'
                   ' WHERE result_table = $1) FROM %s', result) INTO complete USING result;
    RETURN complete;
END $$;

CREATE FUNCTION mppostgres.fresh_result(request jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result regclass;
BEGIN
    FOR result IN
        SELECT result_table FROM mppostgres.entries_for(request)
        WHERE result_table::oid = coalesce((request ->> 'refresh')::oid, result_table::oid)
        ORDER BY mppostgres.owner_of(result_table) = mppostgres.caller() DESC
    LOOP
        CONTINUE WHEN NOT has_table_privilege(result, 'SELECT') AND (request ? 'rows' OR mppostgres.can_store(request));
        -- A caller's own result is kept current, since the caller may also read it directly.
        CONTINUE WHEN result <> mppostgres.own_table(request) AND mppostgres.can_store(request);
        CONTINUE WHEN mppostgres.stale_sensors(request, result) <> '{}';
        CONTINUE WHEN NOT mppostgres.hold(result) OR NOT mppostgres.has_row_columns(result, request);
        CONTINUE WHEN request ? 'rows' AND NOT mppostgres.has_all_rows(result);
        RETURN result;
    END LOOP;
    RETURN NULL;
END $$;

-- Keeps the table from being dropped while it is used. False if it just has been.
CREATE FUNCTION mppostgres.hold(result regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF has_table_privilege(result, 'SELECT') THEN
        EXECUTE format('LOCK %s IN ACCESS SHARE MODE', result);
    END IF;
    RETURN has_table_privilege(result, 'SELECT') IS NOT NULL;
EXCEPTION WHEN undefined_table OR syntax_error THEN
    RETURN false;
END $$;

-- One lock a result keeps two callers from computing it twice. False if waiting would deadlock.
CREATE FUNCTION mppostgres.lock_result(kind text, series oid, other_series oid, m integer, options jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended(
        jsonb_build_array('mppostgres', current_user, kind, series, other_series, m, options)::text, 0));
    RETURN true;
EXCEPTION WHEN deadlock_detected THEN
    RETURN false;
END $$;

-- The table that holds the request's answer, now fresh; or NULL, and the caller computes without storing.
CREATE FUNCTION mppostgres.stored_result(request jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result regclass := mppostgres.fresh_result(request);
BEGIN
    IF result IS NULL AND mppostgres.can_store(request) THEN
        IF mppostgres.lock_result(request ->> 'kind', (request #>> '{source, relation}')::oid,
                (request #>> '{other, relation}')::oid, (request ->> 'm')::integer, request -> 'options') THEN
            BEGIN
                result := coalesce(mppostgres.fresh_result(request), mppostgres.store(request));
            EXCEPTION WHEN serialization_failure THEN
                RETURN NULL;  -- another transaction has stored it since this one's snapshot
            END;
        END IF;
    END IF;
    IF result IS NOT NULL AND request ->> 'window' IS NOT NULL THEN
        PERFORM mppostgres.remember_window(request, result);
    END IF;
    RETURN result;
END $$;

-- So that the next call with this interval, or with no m, stays in SQL.
CREATE FUNCTION mppostgres.remember_window(request jsonb, result regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF mppostgres.can_write(request) AND current_setting('transaction_isolation') = 'read committed' THEN
        UPDATE mppostgres.own_result SET windows = windows || (request -> 'window')
        WHERE result_table = (SELECT result_table FROM mppostgres.own_result
                              WHERE result_table = result AND NOT windows @> (request -> 'window') FOR UPDATE SKIP LOCKED);
    END IF;
END $$;

-- Adds what Python starts from: the stored profile for a kind that needs one, and the kind's own last result.
CREATE FUNCTION mppostgres.with_inputs(request jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kind mppostgres.kind := (SELECT k FROM mppostgres.kind k WHERE name = request ->> 'kind');
    previous regclass := mppostgres.own_table(request);
    profile regclass;
BEGIN
    IF kind.needs_profile THEN
        profile := mppostgres.stored_result(request - '{refresh, rows}'::text[] || jsonb_build_object(
            'kind', 'profile', 'wanted', '{}'::jsonb, 'rows', true, 'options', (
                SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(request -> 'options')
                WHERE key IN ('channels', 'every', 'max_gap', 'since', 'until', 'normalize'))));
    END IF;
    RETURN request || jsonb_build_object(
        'profile', profile::oid::bigint,
        'previous', CASE WHEN mppostgres.hold(previous) AND mppostgres.has_row_columns(previous, request)
                         THEN previous::oid::bigint END,
        'row_columns', ARRAY(SELECT name FROM mppostgres.row_columns(request)
                             WHERE stored_type IS NOT NULL AND name <> 'sensor'));
END $$;
