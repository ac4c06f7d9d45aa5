-- The tables of motif groups, and saving changes to them with their history.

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
            nn_cycle_id integer, rank integer, deviates boolean, is_complete boolean, sensor text,
            PRIMARY KEY (sensor, cycle_id)$sql$
        END, entry.time_type));
    PERFORM mppostgres.revoke_from_non_readers(qualified::regclass, ARRAY[entry.series], true);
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
                   ' deviates, is_complete, $1 FROM unnest($2)', stored,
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
    PERFORM mppostgres.revoke_from_non_readers(relation, ARRAY[(opened.entry).series], false)
    FROM (SELECT part.result_table UNION ALL
          SELECT relation FROM mppostgres.own_group_side_table WHERE result_table = part.result_table) AS _ (relation);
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
EXCEPTION WHEN unique_violation THEN
    PERFORM mppostgres.fail('serialization_failure',
        format('another transaction has edited %s since this one began', (opened.entry).result_table), 'Run the transaction again.');
END $$;
