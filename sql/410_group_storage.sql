-- Opening one sensor's groups, and saving changes to them.

INSERT INTO mppostgres.kind (name, needs_profile) VALUES ('groups', true), ('patterns', false);

-- What every function on groups works with. entry.result_table is NULL for groups that are not stored.
CREATE TYPE mppostgres.grouping AS (entry mppostgres.group_entry, part mppostgres.group_part, search_path text);

CREATE FUNCTION mppostgres.time_at(tick bigint, time_type text) RETURNS timestamptz
LANGUAGE sql STABLE RETURN CASE WHEN time_type = 'timestamptz' THEN mppostgres.timestamptz_at(tick)
                                WHEN mppostgres.is_calendar(time_type) THEN mppostgres.timestamp_at(tick)::timestamptz END;

CREATE FUNCTION mppostgres.key_at(tick bigint, time_type text) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN CASE WHEN NOT mppostgres.is_calendar(time_type) THEN tick END;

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

-- The caller's own groups, or else those of the source's owner. Anyone else's could be forged.
CREATE FUNCTION mppostgres.trusted_groups(relation regclass) RETURNS SETOF mppostgres.group_entry
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM mppostgres.readable_groups
    WHERE relation IN (series, result_table)
      AND (mppostgres.owns_table(result_table)
           OR pg_has_role(mppostgres.owner_of(result_table)::oid, mppostgres.owner_of(series)::oid, 'MEMBER'));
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
    IF NOT mppostgres.lock_result('groups', entry.series, NULL, entry.m, entry.options) THEN
        RAISE deadlock_detected USING MESSAGE = format('another transaction is changing %s, and waits for this one',
                                                       entry.result_table);
    END IF;
END $$;

CREATE FUNCTION mppostgres.whole_numbers(argument text, given mppostgres.positions) RETURNS integer[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT unnest(CASE WHEN given::text LIKE '{%' THEN given::text ELSE '{' || given::text || '}' END::integer[]));
EXCEPTION WHEN data_exception THEN
    PERFORM mppostgres.fail('invalid_parameter_value', format('%s is "%s"', argument, given),
        'Pass a whole number, or an array of them.');
END $$;

-- Called straight from a public function, with no search_path of its own: it records the caller's.
CREATE FUNCTION mppostgres.groups_of(relation regclass, sensor mppostgres.sensor_id) RETURNS SETOF mppostgres.grouping
LANGUAGE sql ROWS 1
BEGIN ATOMIC
    SELECT opened.* FROM mppostgres.find_groups(relation) entry,
        mppostgres.open_parts(entry, mppostgres.check_sensor(entry, sensor::text), current_setting('search_path')) opened;
END;

-- Runs a task of mppostgres_bridge.kinds.patterns, and gives its findings. Only one that `reads` sees the series.
CREATE FUNCTION mppostgres.pattern_task(opened mppostgres.grouping, task text, inputs jsonb, reads boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry mppostgres.group_entry := opened.entry;
    request jsonb := jsonb_build_object(
        'kind', 'patterns', 'm', entry.m, 'options', entry.options, 'search_path', opened.search_path,
        'sensors', mppostgres.as_list(nullif((opened.part).sensor, '')), 'version', mppostgres.version());
BEGIN
    IF reads THEN
        request := mppostgres.prepare(request, entry.series, NULL);
    ELSE
        request := request || jsonb_build_object('source',
            (mppostgres.describe_source(entry.series, entry.options, false)).source || '{"survey": {}, "sensors": null}');
    END IF;
    RETURN (SELECT (mppostgres.checked(piece)).part #> '{findings, rows}'
            FROM mppostgres.python_pieces(request || jsonb_build_object(
                'only', ARRAY[(opened.part).sensor], 'wanted', inputs || jsonb_build_object('task', task))) piece
            LIMIT 1);
END $$;

-- Patterns as a task's inputs, one array a column.
CREATE FUNCTION mppostgres.as_columns(patterns mppostgres.pattern[]) RETURNS jsonb
LANGUAGE sql STABLE RETURN (
    SELECT jsonb_build_object('pattern_id', array_agg(pattern_id), 'group_label', array_agg(group_label),
                              'subgroup_label', array_agg(subgroup_label), 'first_tick', array_agg(first_tick),
                              'last_tick', array_agg(last_tick), 'length', array_agg(length))
    FROM unnest(patterns));

CREATE FUNCTION mppostgres.as_patterns(list jsonb) RETURNS mppostgres.pattern[]
LANGUAGE sql STABLE RETURN ARRAY(SELECT found FROM jsonb_populate_recordset(NULL::mppostgres.pattern, list) found);

CREATE FUNCTION mppostgres.as_stretches(recorded int8multirange) RETURNS jsonb
LANGUAGE sql STABLE RETURN (
    SELECT coalesce(jsonb_agg(ARRAY[lower(stretch), upper(stretch) - 1]), '[]') FROM unnest(recorded) stretch);

CREATE FUNCTION mppostgres.as_recorded(stretches jsonb) RETURNS int8multirange
LANGUAGE sql STABLE RETURN (
    SELECT coalesce(range_agg(int8range((stretch ->> 0)::bigint, (stretch ->> 1)::bigint, '[]')), '{}')
    FROM jsonb_array_elements(stretches) stretch);

CREATE FUNCTION mppostgres.cycles_of(opened mppostgres.grouping) RETURNS mppostgres.found_cycle[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part mppostgres.group_part := opened.part;
BEGIN
    IF cardinality(part.patterns) = 0 THEN
        RETURN '{}';
    END IF;
    RETURN ARRAY(SELECT cycle FROM jsonb_populate_recordset(NULL::mppostgres.found_cycle, mppostgres.pattern_task(
        opened, 'cycles', mppostgres.as_columns(part.patterns) || jsonb_build_object(
            'recorded', mppostgres.as_stretches(part.recorded),
            -- A gap of n points lies between two that are n + 1 steps apart.
            'min_gap', coalesce((part.min_gap ->> 'ticks')::float8,
                                ((part.min_gap ->> 'count')::float8 + 0.5) * mppostgres.step_of(part.patterns))),
        false)) cycle);
END $$;

CREATE FUNCTION mppostgres.create_group_table(entry mppostgres.group_entry, schema text, prefix text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    request jsonb := jsonb_build_object('prefix', prefix, 'schema', schema, 'm', entry.m, 'options', entry.options,
                                        'source', jsonb_build_object('relation', entry.series::oid));
    qualified text := mppostgres.free_table_name(request);
BEGIN
    PERFORM mppostgres.purge_groups();
    EXECUTE format('CREATE TABLE %s (%s)', qualified, format(CASE prefix
        WHEN 'mg' THEN $sql$
            pattern_id integer, group_label text NOT NULL, subgroup_label integer NOT NULL DEFAULT 1,
            starts_at %1$I NOT NULL, ends_at %1$I NOT NULL, length integer NOT NULL, sensor text DEFAULT '',
            PRIMARY KEY (sensor, pattern_id), CHECK (length >= 2 AND starts_at < ends_at)$sql$
        WHEN 'mh' THEN $sql$
            edit_id integer PRIMARY KEY, operation text NOT NULL, arguments jsonb NOT NULL, patterns integer NOT NULL,
            edited_at timestamptz NOT NULL, edited_by text NOT NULL, undone_at timestamptz, sensor text NOT NULL,
            undo json$sql$
        WHEN 'cy' THEN $sql$
            cycle_id integer, starts_at %1$I, ends_at %1$I, symbols text[], occurrences integer, edit_distance integer,
            nn_cycle_id integer, rank integer, deviates boolean, complete boolean, sensor text,
            PRIMARY KEY (sensor, cycle_id)$sql$
        END, entry.time_type));
    PERFORM mppostgres.revoke_from_non_readers(qualified::regclass, request);
    RETURN qualified::regclass;
END $$;

-- Made when it is first needed, beside the patterns.
CREATE FUNCTION mppostgres.side_table(entry mppostgres.group_entry, wanted text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    side regclass := (SELECT relation FROM mppostgres.own_group_side_table
                      WHERE result_table = entry.result_table AND prefix = wanted LIMIT 1);
BEGIN
    IF side IS NULL THEN
        side := mppostgres.create_group_table(entry, nspname, wanted)
                FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE pg_class.oid = entry.result_table;
        INSERT INTO mppostgres.own_group_side_table VALUES (side, entry.result_table, wanted);
    END IF;
    RETURN side;
END $$;

-- Each change replaces the pattern of its id; one with no group_label deletes it. With `whole`, the others go too.
CREATE FUNCTION mppostgres.write_patterns(INOUT opened mppostgres.grouping, changes mppostgres.pattern[], whole boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry mppostgres.group_entry := opened.entry;
BEGIN
    EXECUTE format('DELETE FROM %s WHERE sensor = $1 AND ($2 OR pattern_id = ANY ($3))', entry.result_table)
    USING (opened.part).sensor, whole, ARRAY(SELECT pattern_id FROM unnest(changes));
    EXECUTE format(
        'INSERT INTO %s (pattern_id, group_label, subgroup_label, starts_at, ends_at, length, sensor)'
        ' SELECT pattern_id, group_label, subgroup_label, %s, %s, length, $1 FROM unnest($2) WHERE group_label IS NOT NULL',
        entry.result_table, mppostgres.from_ticks_sql('first_tick', entry.time_type),
        mppostgres.from_ticks_sql('last_tick', entry.time_type))
    USING (opened.part).sensor, changes;
    opened := mppostgres.with_table_rows(opened);
END $$;

CREATE FUNCTION mppostgres.write_cycles(opened mppostgres.grouping) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored regclass := mppostgres.side_table(opened.entry, 'cy');
BEGIN
    EXECUTE format('DELETE FROM %s WHERE sensor = $1', stored) USING (opened.part).sensor;
    EXECUTE format('INSERT INTO %s SELECT cycle_id, %s, %s, symbols, occurrences, edit_distance, nn_cycle_id, rank,'
                   ' deviates, complete, $1 FROM unnest($2)', stored,
                   mppostgres.from_ticks_sql('first_tick', (opened.entry).time_type),
                   mppostgres.from_ticks_sql('last_tick', (opened.entry).time_type))
    USING (opened.part).sensor, (opened.part).cycles;
END $$;

-- Saves the part, and brings its cycles, if it has any, into line with its patterns.
CREATE FUNCTION mppostgres.publish(INOUT opened mppostgres.grouping)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part mppostgres.group_part := opened.part;
BEGIN
    part.digest := mppostgres.digest_of(part.patterns);
    part.changed_at := now();
    part.cycles := CASE WHEN part.cycles IS NOT NULL THEN mppostgres.cycles_of(opened) END;
    opened.part := part;
    IF part.cycles IS NOT NULL THEN
        PERFORM mppostgres.write_cycles(opened);
    END IF;
    DELETE FROM mppostgres.own_group_part WHERE result_table = part.result_table AND sensor = part.sensor;
    INSERT INTO mppostgres.own_group_part SELECT part.*;
END $$;

-- undo holds the changes that reverse the edit, and the fields of the part that it may alter.
CREATE FUNCTION mppostgres.record_edit(
    opened mppostgres.grouping, operation text, arguments jsonb, reverse mppostgres.pattern[], whole boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part mppostgres.group_part := opened.part;
BEGIN
    part.patterns := NULL;
    part.cycles := NULL;
    EXECUTE format(
        'INSERT INTO %1$s (edit_id, operation, arguments, patterns, edited_at, edited_by, sensor, undo)'
        ' SELECT coalesce(max(edit_id), 0) + 1, $1, $2, $3, now(), current_user, $4, $5 FROM %1$s',
        mppostgres.side_table(opened.entry, 'mh'))
    USING operation, jsonb_strip_nulls(arguments), cardinality(reverse), part.sensor, json_build_object(
        'changes', reverse::text, 'whole', whole,
        'part', CASE WHEN whole THEN to_jsonb(part) - '{result_table, patterns, cycles, min_gap}'::text[]
                     ELSE jsonb_build_object('edits', part.edits, 'recorded', part.recorded) END);
END $$;
