-- Result tables: their names, their columns, and making one.

-- The stem is cut, in bytes, so that the suffix always survives.
CREATE FUNCTION mppostgres.fit_name(stem text, suffix text) RETURNS text
LANGUAGE sql STABLE RETURN (
    SELECT left(stem, size) || suffix FROM generate_series(63, 0, -1) size
    WHERE octet_length(left(stem, size) || suffix) <= 63 LIMIT 1);

CREATE FUNCTION mppostgres.short_hash(identity text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN '_' || right(to_hex(hashtextextended(identity, 0)), 6);

-- The columns of a kind's row type, and how each is stored. A timestamptz column named ts or X_ts is stored
-- in the source's own type. Its twin, key or X_key, is not stored: it returns that value when it is an integer.
CREATE FUNCTION mppostgres.row_columns(request jsonb)
RETURNS TABLE (name text, stored_type text, from_piece text, returned text)
LANGUAGE plpgsql STABLE ROWS 6 SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH attribute AS (
        SELECT attnum, attname::text AS name, format_type(atttypid, -1) AS type,
               CASE WHEN attname = 'sensor' THEN 'sensor' WHEN attname ~ '(^|_)ts$' THEN 'time'
                    WHEN attname ~ '(^|_)key$' THEN 'key' WHEN attndims > 0 THEN 'array' ELSE 'plain' END AS role,
               request #>> '{source, time_type}' AS time_type, request #>> '{source, id_type}' AS id_type
        FROM mppostgres.kind JOIN pg_type ON pg_type.oid = row_type JOIN pg_attribute ON attrelid = typrelid
        WHERE kind.name = request ->> 'kind' AND NOT attisdropped),
    placed AS (
        SELECT *, format('$2[%s]', count(*) FILTER (WHERE role NOT IN ('sensor', 'key')) OVER (ORDER BY attnum)) AS batch
        FROM attribute)
    SELECT name,
           CASE role WHEN 'sensor' THEN id_type WHEN 'time' THEN time_type WHEN 'key' THEN NULL ELSE type END,
           CASE role WHEN 'sensor' THEN format('(SELECT nullif($1, '''')::%s)', id_type)
                     WHEN 'time' THEN mppostgres.from_ticks_sql(format('unnest(%s::int8[])', batch), time_type)
                                      || '::' || time_type
                     WHEN 'array' THEN format('unnest(%s::text[])::%s', batch, type)
                     ELSE format('unnest(%s::%s[])', batch, type) END,
           CASE WHEN role = 'sensor' AND id_type IS NOT NULL
                    THEN CASE WHEN id_type ~ 'int$|^integer$|^text$' THEN 'sensor::text' ELSE 'to_jsonb(sensor) #>> ''{}''' END
                WHEN role = 'time' AND mppostgres.is_calendar(time_type) THEN format('%I::timestamptz', name)
                WHEN role = 'key' AND NOT mppostgres.is_calendar(time_type)
                    THEN format('%I::bigint', regexp_replace(name, 'key$', 'ts'))
                WHEN role IN ('plain', 'array') THEN quote_ident(name)
                ELSE 'NULL::' || type END
    FROM placed ORDER BY attnum;
END $$;

-- The rows of one piece, whose sensor is $1 and whose columns are $2.
CREATE FUNCTION mppostgres.piece_rows_sql(request jsonb) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp RETURN (
    SELECT 'SELECT ' || string_agg(format('%s AS %I', from_piece, name), ', ')
    FROM mppostgres.row_columns(request) WHERE stored_type IS NOT NULL);

CREATE FUNCTION mppostgres.mismatched_columns(result regclass, request jsonb)
RETURNS TABLE (name text, stored_type text, missing boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT wanted.name, wanted.stored_type, atttypid IS NULL
    FROM mppostgres.row_columns(request) wanted
    LEFT JOIN pg_attribute ON attrelid = result AND attname = wanted.name
    WHERE atttypid IS DISTINCT FROM wanted.stored_type::regtype::oid;
END;

CREATE FUNCTION mppostgres.has_row_columns(result regclass, request jsonb) RETURNS boolean
LANGUAGE sql STABLE RETURN NOT EXISTS (SELECT FROM mppostgres.mismatched_columns(result, request));

-- A result outlives its source as an ordinary table, until a new source of that name needs the place.
CREATE FUNCTION mppostgres.drop_if_orphaned(result regclass) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM FROM mppostgres.own_result
    WHERE result_table = result AND mppostgres.owner_of(result) = mppostgres.caller()
      AND NOT (mppostgres.is_lasting(series) AND mppostgres.is_lasting(other_series) IS NOT FALSE);
    IF FOUND THEN
        EXECUTE format('DROP TABLE %s', result);
    END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
    RETURN;
END $$;

CREATE FUNCTION mppostgres.free_table_name(request jsonb) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    options jsonb := request -> 'options';
    channel text := CASE WHEN jsonb_array_length(options -> 'channels') = 1 THEN options #>> '{channels, 0}' END;
    stem text := concat_ws('_',
        coalesce(request ->> 'prefix', (SELECT prefix FROM mppostgres.kind WHERE name = request ->> 'kind')),
        mppostgres.series_name((request #>> '{source, relation}')::oid), channel,
        mppostgres.series_name((request #>> '{other, relation}')::oid), options #>> '{other_channels, 0}');
    suffix text := coalesce('_' || (request ->> 'm'), '');
    -- Attempt 0 is the plain name, for a result that it describes in full.
    attempt integer := CASE WHEN options - ARRAY['other_channels', CASE WHEN channel IS NOT NULL THEN 'channels' END] = '{}'
                                 AND octet_length(stem || suffix) <= 63 THEN 0 ELSE 1 END;
    qualified text;
BEGIN
    LOOP
        qualified := format('%I.%I', request ->> 'schema', mppostgres.fit_name(stem, suffix ||
            CASE attempt WHEN 0 THEN '' ELSE mppostgres.short_hash(concat(stem, options, attempt)) END));
        -- The lock reserves the name against a transaction that has made it and not yet committed.
        IF pg_try_advisory_xact_lock(hashtextextended('mppostgres name ' || qualified, 0)) THEN
            PERFORM mppostgres.drop_if_orphaned(to_regclass(qualified));
            EXIT WHEN to_regclass(qualified) IS NULL AND to_regtype(qualified) IS NULL;
            IF to_regclass(qualified) IS NOT NULL AND mppostgres.owner_of(to_regclass(qualified)) IS NULL THEN
                RAISE serialization_failure USING MESSAGE = qualified || ' is newer than this transaction''s snapshot';
            END IF;
        END IF;
        attempt := attempt + 1;
    END LOOP;
    RETURN qualified;
END $$;

-- Default privileges must not show a result to a role that may not read what it was made from, or no longer may.
-- A view may filter by role, so a new result for one goes to nobody; later grants on that are the owner's own.
CREATE FUNCTION mppostgres.revoke_from_non_readers(result regclass, sources regclass[], is_new boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    grantee_name text;
BEGIN
    FOR grantee_name IN
        SELECT DISTINCT coalesce(rolname, 'public')
        FROM pg_class JOIN pg_default_acl ON defaclrole = relowner AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace),
             aclexplode(relacl) granted LEFT JOIN pg_roles ON pg_roles.oid = grantee
        WHERE pg_class.oid = result AND grantee <> relowner AND grantee IN (SELECT grantee FROM aclexplode(defaclacl))
          AND EXISTS (
            SELECT FROM unnest(sources) series, mppostgres.read_through(series) reached
            JOIN pg_class source ON source.oid = reached.relation
            WHERE source.relrowsecurity OR is_new AND NOT mppostgres.same_for_all(series)
               OR as_caller AND NOT has_table_privilege(coalesce(rolname, 'public'), source.oid, 'SELECT'))
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %I', result, grantee_name);
    END LOOP;
END $$;

CREATE FUNCTION mppostgres.sources_of(request jsonb) RETURNS regclass[]
LANGUAGE sql IMMUTABLE RETURN array_remove(ARRAY[request #>> '{source, relation}', request #>> '{other, relation}']::oid[], NULL);

CREATE FUNCTION mppostgres.create_result(request jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    qualified text := mppostgres.free_table_name(request);
BEGIN
    EXECUTE format('CREATE TABLE %s (%s)', qualified, (
        SELECT string_agg(format('%I %s', name, stored_type), ', ')
        FROM mppostgres.row_columns(request) WHERE stored_type IS NOT NULL));
    -- A publication of all tables allows no DELETE without it.
    EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', qualified);
    INSERT INTO mppostgres.own_result
        (result_table, kind, series, other_series, m, options, source_columns, other_columns, computed_at, checked_at)
    VALUES (qualified::regclass, request ->> 'kind', (request #>> '{source, relation}')::oid,
            (request #>> '{other, relation}')::oid, (request ->> 'm')::integer, request -> 'options',
            '{}', '{}', now(), now());
    RETURN qualified::regclass;
END $$;

-- Built after the first load, which is several times cheaper than keeping it up row by row.
CREATE FUNCTION mppostgres.index_result(result regclass, request jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE INDEX ON %s (%s)', result,
                   CASE WHEN request #>> '{source, id_type}' IS NULL THEN 'ts' ELSE 'sensor, ts' END);
END $$;

-- The table of a stored kind whose answer is a short list: where each item lies.
CREATE TYPE mppostgres.stretch_row AS (
    rank integer, idx integer, ts timestamptz, end_ts timestamptz, key bigint, end_key bigint, sensor text);
