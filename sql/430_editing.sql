-- Iterative User-assisted Refinement. An edit opens the groups, works out which patterns change, and applies that.

CREATE TYPE mppostgres.group_size AS (group_label text, subgroup_label integer, patterns integer, length integer);

CREATE FUNCTION mppostgres.open_for_edit(relation regclass, sensor text, caller_path text) RETURNS mppostgres.grouping
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry mppostgres.group_entry := mppostgres.find_groups(relation);
    sensors text[];
BEGIN
    PERFORM mppostgres.lock_groups(entry);
    sensors := coalesce(mppostgres.check_sensor(entry, sensor), ARRAY(
        SELECT part.sensor FROM mppostgres.own_group_part part
        WHERE result_table = entry.result_table AND NOT summary ? 'problem' ORDER BY 1));
    IF cardinality(sensors) <> 1 THEN
        PERFORM mppostgres.fail('ambiguous_parameter',
            format('%s holds the groups of %s sensors', entry.result_table, cardinality(sensors)),
            format('Choose one, as in sensor => %L.', sensors[1]), 'Each sensor has its own groups.');
    END IF;
    RETURN (SELECT opened FROM mppostgres.open_parts(entry, sensors, caller_path) opened);
END $$;

-- Called straight from a public function, with no search_path of its own: it records the caller's.
CREATE FUNCTION mppostgres.editing(relation regclass, sensor mppostgres.sensor_id) RETURNS mppostgres.grouping
LANGUAGE sql RETURN mppostgres.open_for_edit(relation, sensor::text, current_setting('search_path'));

CREATE FUNCTION mppostgres.group_sizes(patterns mppostgres.pattern[]) RETURNS SETOF mppostgres.group_size
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT group_label, subgroup_label, count(*)::integer, mode() WITHIN GROUP (ORDER BY length)
    FROM unnest(patterns) GROUP BY group_label, subgroup_label ORDER BY length(group_label), group_label, subgroup_label;
END;

-- Records and saves the changes, as mppostgres.write_patterns takes them, and lists the groups as they now are.
CREATE FUNCTION mppostgres.apply_edit(
    opened mppostgres.grouping, operation text, arguments jsonb, changes mppostgres.pattern[],
    labeled int8multirange DEFAULT '{}')
RETURNS SETOF mppostgres.group_size
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET jit = off AS $$
DECLARE
    part mppostgres.group_part := opened.part;
BEGIN
    PERFORM mppostgres.record_edit(opened, operation, arguments, ARRAY(
        SELECT (pattern_id, old.group_label, old.subgroup_label, old.first_tick, old.last_tick, old.length,
                NULL)::mppostgres.pattern
        FROM unnest(changes) new LEFT JOIN unnest(part.patterns) old USING (pattern_id)), false);
    part.edits := part.edits + 1;
    part.recorded := part.recorded + labeled;
    opened.part := part;
    opened := mppostgres.publish(mppostgres.write_patterns(opened, changes, false));
    RETURN QUERY SELECT * FROM mppostgres.group_sizes((opened.part).patterns);
END $$;

-- A group's patterns, or one sub-group's. Raises an error where there are none.
CREATE FUNCTION mppostgres.members(opened mppostgres.grouping, wanted text, subgroup integer DEFAULT NULL)
RETURNS mppostgres.pattern[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    known mppostgres.pattern[] := (opened.part).patterns;
    chosen mppostgres.pattern[] := ARRAY(
        SELECT member FROM unnest(known) member
        WHERE group_label = wanted AND (subgroup IS NULL OR subgroup_label = subgroup));
BEGIN
    IF chosen = '{}' AND subgroup IS NOT NULL THEN
        PERFORM mppostgres.fail('undefined_object', format('group "%s" has no sub-group %s', wanted, subgroup),
            format('Its sub-groups are %s.', mppostgres.listed(ARRAY(
                SELECT subgroup_label::text FROM mppostgres.group_sizes(mppostgres.members(opened, wanted))))));
    ELSIF chosen = '{}' THEN
        PERFORM mppostgres.fail('undefined_object', format('there is no group "%s"', wanted),
            format('The groups are: %s.', mppostgres.listed(ARRAY(SELECT DISTINCT group_label FROM unnest(known) ORDER BY 1))));
    END IF;
    RETURN chosen;
END $$;

-- As members, but with neither a group nor a sub-group it gives all patterns.
CREATE FUNCTION mppostgres.members_or_all(opened mppostgres.grouping, wanted text, subgroup integer DEFAULT NULL)
RETURNS mppostgres.pattern[] LANGUAGE sql RETURN
    CASE WHEN wanted IS NULL AND subgroup IS NULL THEN (opened.part).patterns
         ELSE mppostgres.members(opened, wanted, subgroup) END;

CREATE FUNCTION mppostgres.with_ids(opened mppostgres.grouping, given mppostgres.positions) RETURNS mppostgres.pattern[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids integer[] := mppostgres.whole_numbers('pattern_ids', given);
    unknown text[] := ARRAY(SELECT coalesce(id::text, 'NULL') FROM (
        SELECT unnest(coalesce(nullif(ids, '{}'), '{NULL}'))
        EXCEPT SELECT pattern_id FROM unnest((opened.part).patterns)) missing (id) ORDER BY id);
BEGIN
    IF unknown <> '{}' THEN
        PERFORM mppostgres.fail('undefined_object', format('no pattern has the id %s', mppostgres.listed(unknown)),
            format('The ids are in %s.', (opened.entry).result_table));
    END IF;
    RETURN ARRAY(SELECT member FROM unnest((opened.part).patterns) member WHERE pattern_id IN (SELECT unnest(ids)));
END $$;

-- A NULL sub-group keeps each pattern's own, and a NULL group deletes them.
CREATE FUNCTION mppostgres.relabeled(patterns mppostgres.pattern[], to_group text, to_subgroup integer)
RETURNS mppostgres.pattern[] LANGUAGE sql IMMUTABLE RETURN ARRAY(
    SELECT (pattern_id, to_group, coalesce(to_subgroup, subgroup_label), first_tick, last_tick, length, idx)::mppostgres.pattern
    FROM unnest(patterns));

CREATE FUNCTION mppostgres.free_labels(opened mppostgres.grouping, wanted integer) RETURNS text[]
LANGUAGE sql STABLE RETURN (
    SELECT ARRAY(SELECT mppostgres.letters(number) FROM generate_series(1, cardinality(taken) + wanted) number
                 WHERE mppostgres.letters(number) <> ALL (taken) ORDER BY number LIMIT wanted)
    FROM (SELECT ARRAY(SELECT DISTINCT group_label FROM unnest((opened.part).patterns))) AS _ (taken));

CREATE FUNCTION mppostgres.new_label(opened mppostgres.grouping, name text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF coalesce(btrim(name), '') IN ('', '#') OR length(name) > 63 THEN
        PERFORM mppostgres.fail('invalid_parameter_value', format('a group cannot be named %L', left(name, 70)),
            'Pass 1 to 63 characters. "#" stands for what has no label.');
    ELSIF name IN (SELECT group_label FROM unnest((opened.part).patterns)) THEN
        PERFORM mppostgres.fail('duplicate_object', format('there is already a group "%s"', name),
            'Choose another name, or join the two with mergeGroups.');
    END IF;
    RETURN name;
END $$;

CREATE FUNCTION mppostgres.last_subgroup(patterns mppostgres.pattern[]) RETURNS integer
LANGUAGE sql IMMUTABLE RETURN (SELECT max(subgroup_label) FROM unnest(patterns));

-- The items in their order, once each.
CREATE FUNCTION mppostgres.two_or_more(argument text, items anyarray) RETURNS anyarray
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT count(DISTINCT item) FROM unnest(items) item) < greatest(2, cardinality(items)) THEN
        PERFORM mppostgres.fail('invalid_parameter_value', format('%s is %L', argument, items),
            'Pass two or more, each once. The first takes in the others.');
    END IF;
    RETURN ARRAY(SELECT unnest(items));
END $$;

CREATE FUNCTION mppostgres.undo(opened mppostgres.grouping) RETURNS SETOF mppostgres.group_size
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    edit record;
BEGIN
    EXECUTE format(
        'UPDATE %1$s new SET undone_at = now(), undo = NULL FROM %1$s old WHERE new.edit_id = old.edit_id'
        ' AND old.edit_id = (SELECT max(edit_id) FROM %1$s WHERE sensor = $1 AND undone_at IS NULL)'
        ' RETURNING old.edit_id, old.operation, old.undo::jsonb', mppostgres.side_table(opened.entry, 'mh'))
    INTO edit USING (opened.part).sensor;
    IF edit.edit_id IS NULL THEN
        PERFORM mppostgres.fail('object_not_in_prerequisite_state',
            format('%s has no edit to undo', (opened.entry).result_table), 'editHistory lists those that were made.');
    END IF;
    opened.part := jsonb_populate_record(opened.part, edit.undo -> 'part' || '{"located": null}');
    opened := mppostgres.publish(mppostgres.write_patterns(
        opened, (edit.undo ->> 'changes')::mppostgres.pattern[], (edit.undo ->> 'whole')::boolean));
    RAISE NOTICE 'undid edit %, %', edit.edit_id, edit.operation;
    RETURN QUERY SELECT * FROM mppostgres.group_sizes((opened.part).patterns);
END $$;

CREATE FUNCTION @extschema@.undoEdit(series regclass, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.undo(mppostgres.editing(series, sensor));
END;
COMMENT ON FUNCTION @extschema@.undoEdit IS 'Reverses the latest edit of motif groups that has not been undone';

CREATE TYPE mppostgres.edit AS (
    edit_id integer, operation text, arguments jsonb, patterns integer, edited_at timestamptz, edited_by text,
    undone_at timestamptz, sensor text);

CREATE FUNCTION mppostgres.edits_of(entry mppostgres.group_entry, sensors text[]) RETURNS SETOF mppostgres.edit
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    history regclass := (SELECT relation FROM mppostgres.own_group_side_table
                         WHERE result_table = entry.result_table AND prefix = 'mh' LIMIT 1);
BEGIN
    PERFORM mppostgres.check_owner(entry);
    IF history IS NOT NULL THEN
        RETURN QUERY EXECUTE format(
            'SELECT edit_id, operation, arguments, patterns, edited_at, edited_by, undone_at, nullif(sensor, '''')'
            ' FROM %s WHERE $1 IS NULL OR sensor = ANY ($1) ORDER BY edit_id', history) USING sensors;
    END IF;
END $$;

CREATE FUNCTION @extschema@.editHistory(series regclass, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.edit LANGUAGE sql
BEGIN ATOMIC
    SELECT edits.* FROM mppostgres.find_groups(series) entry,
                        mppostgres.edits_of(entry, mppostgres.check_sensor(entry, editHistory.sensor::text)) edits;
END;
COMMENT ON FUNCTION @extschema@.editHistory IS 'The edits that were made to motif groups, oldest first';
