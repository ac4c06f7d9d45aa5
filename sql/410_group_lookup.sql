-- Finding a set of groups, and opening one sensor's part of it.

-- What every function on groups works with. entry.result_table is NULL for groups that are not stored.
CREATE TYPE mppostgres.grouping AS (entry mppostgres.group_entry, part mppostgres.group_part, search_path text);

-- The ticks from one point to the next.
CREATE FUNCTION mppostgres.step_of(patterns mppostgres.pattern[]) RETURNS float8
LANGUAGE sql IMMUTABLE RETURN (
    SELECT coalesce(nullif(sum(last_tick - first_tick), 0) / nullif(sum(length - 1), 0), 1) FROM unnest(patterns));

CREATE FUNCTION mppostgres.digest_of(patterns mppostgres.pattern[]) RETURNS bytea
LANGUAGE sql STABLE RETURN (
    SELECT sha256(coalesce(string_agg(record_send((pattern_id, group_label, subgroup_label, first_tick, last_tick, length)),
                                      '' ORDER BY pattern_id), ''))
    FROM unnest(patterns));

CREATE FUNCTION mppostgres.is_edited(part mppostgres.group_part) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN part.edits > 0 OR part.digest <> part.discovered;

CREATE FUNCTION mppostgres.options_of(entry mppostgres.group_entry) RETURNS jsonb
LANGUAGE sql STABLE RETURN entry.options || mppostgres.stored_channel('channels', entry.series, entry.source_columns);

CREATE FUNCTION mppostgres.trusted_groups(relation regclass) RETURNS SETOF mppostgres.group_entry
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM mppostgres.readable_groups
    WHERE relation IN (series, result_table) AND mppostgres.is_trusted(result_table, series);
END;

-- The owner may have changed the table directly. The join is of arrays, whose size the planner cannot see.
CREATE FUNCTION mppostgres.with_table_rows(INOUT opened mppostgres.grouping)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET jit = off AS $$
DECLARE
    part mppostgres.group_part := opened.part;
    placed boolean;
BEGIN
    EXECUTE format($sql$
        SELECT coalesce(array_agg((pattern_id, stored.group_label, stored.subgroup_label, first_tick, stored.last_tick,
                                   stored.length, known.idx)::mppostgres.pattern ORDER BY first_tick, pattern_id), '{}'),
               count(known.length) = count(*), greatest(max(pattern_id), $3)
        FROM (SELECT *, %s AS first_tick, %s AS last_tick FROM %s WHERE sensor = $1) stored
        LEFT JOIN unnest($2) known USING (pattern_id, first_tick)$sql$,
        mppostgres.to_ticks_sql('starts_at', (opened.entry).time_type),
        mppostgres.to_ticks_sql('ends_at', (opened.entry).time_type), part.result_table)
    INTO part.patterns, placed, part.last_id USING part.sensor, part.patterns, part.last_id;
    part.located := CASE WHEN placed THEN part.located END;
    opened.part := part;
END $$;

CREATE FUNCTION mppostgres.open_parts(entry mppostgres.group_entry, sensors text[], caller_path text)
RETURNS SETOF mppostgres.grouping LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT opened.*
    FROM (SELECT (entry, ROW(stored.*)::mppostgres.group_part, caller_path)::mppostgres.grouping AS copy
          FROM mppostgres.readable_group_part stored
          WHERE result_table = entry.result_table AND (sensors IS NULL OR sensor = ANY (sensors))
          ORDER BY length(sensor), sensor) parts,
         unnest(ARRAY[CASE WHEN mppostgres.owns_table(entry.result_table) THEN mppostgres.with_table_rows(copy)
                           ELSE copy END]) opened;
END $$;

-- relation is a series, or the table of one set of groups.
CREATE FUNCTION mppostgres.sets_of(relation regclass) RETURNS SETOF mppostgres.group_entry
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT * FROM mppostgres.trusted_groups(relation)
                 ORDER BY mppostgres.owns_table(result_table) DESC FETCH FIRST ROW WITH TIES;
    IF NOT FOUND THEN
        PERFORM mppostgres.fail('undefined_object',
            format('"%s" has no stored motif groups that you may use', mppostgres.name_of(relation)),
            format('SELECT * FROM discoverMotifGroups(%L);', relation),
            'Storing them needs the right to create a table, and a series with no row-level security.');
    END IF;
END $$;

CREATE FUNCTION mppostgres.find_groups(relation regclass) RETURNS mppostgres.group_entry
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entries mppostgres.group_entry[] := ARRAY(SELECT entry FROM mppostgres.sets_of(relation) entry);
BEGIN
    IF cardinality(entries) > 1 THEN
        PERFORM mppostgres.fail('ambiguous_parameter',
            format('series "%s" has %s sets of motif groups', mppostgres.name_of(relation), cardinality(entries)),
            'Pass the table of one in place of the series: '
            || mppostgres.listed(ARRAY(SELECT result_table::text FROM unnest(entries) ORDER BY 1)));
    END IF;
    RETURN entries[1];
END $$;

CREATE FUNCTION mppostgres.check_sensor(entry mppostgres.group_entry, wanted text) RETURNS text[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM FROM mppostgres.readable_group_part WHERE result_table = entry.result_table AND sensor = wanted;
    IF NOT FOUND THEN
        PERFORM mppostgres.fail('undefined_object',
            format('%s has no groups of sensor "%s"', entry.result_table, wanted),
            'mppostgres.groups lists the sensors that have some.');
    END IF;
    RETURN ARRAY[wanted];
END $$;

-- Only the owner edits, as itself: a write runs the table's triggers with the writer's rights.
CREATE FUNCTION mppostgres.check_owner(entry mppostgres.group_entry) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT mppostgres.owns_table(entry.result_table) THEN
        PERFORM mppostgres.fail('insufficient_privilege', format('%s belongs to another role', entry.result_table),
            format('SET ROLE %s, or make groups of your own with discoverMotifGroups.',
                   mppostgres.owner_of(entry.result_table)));
    END IF;
END $$;

CREATE FUNCTION mppostgres.lock_groups(entry mppostgres.group_entry) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM mppostgres.check_owner(entry);
    IF NOT mppostgres.lock_result('groups', entry.series, NULL, entry.m, entry.options - 'channels') THEN
        RAISE deadlock_detected USING MESSAGE = format('another transaction is changing %s, and waits for this one',
                                                       entry.result_table);
    END IF;
END $$;

-- Called straight from a public function, with no search_path of its own: it records the caller's.
CREATE FUNCTION mppostgres.groups_of(relation regclass, sensor mppostgres.sensor_id) RETURNS SETOF mppostgres.grouping
LANGUAGE sql ROWS 1
BEGIN ATOMIC
    SELECT opened.* FROM mppostgres.find_groups(relation) entry,
        mppostgres.open_parts(entry, mppostgres.check_sensor(entry, sensor::text), current_setting('search_path')) opened;
END;
