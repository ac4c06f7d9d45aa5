-- The edits of motif groups that look at the series, and the lists of patterns with their values.

CREATE FUNCTION mppostgres.reshaped(opened mppostgres.grouping, task text, patterns mppostgres.pattern[], inputs jsonb)
RETURNS mppostgres.pattern[] LANGUAGE sql RETURN
    mppostgres.as_patterns(mppostgres.pattern_task(opened, task, mppostgres.as_columns(patterns) || inputs, true));

CREATE FUNCTION mppostgres.reshape(opened mppostgres.grouping, operation text, arguments jsonb, task text, inputs jsonb)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.apply_edit(opened, operation, arguments, mppostgres.reshaped(opened, task,
        mppostgres.members(opened, arguments ->> 'group_label', (arguments ->> 'subgroup_label')::integer), inputs));
END;

CREATE FUNCTION @extschema@.splitGroup(
    series regclass, group_label text, k integer DEFAULT 2, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.reshape(opened, 'splitGroup', jsonb_build_object('group_label', splitGroup.group_label, 'k', k), 'split',
            jsonb_build_object('field', 'group_label', 'labels',
                               splitGroup.group_label || mppostgres.free_labels(opened, mppostgres.group_count(k, 2) - 1))) sizes;
END;
COMMENT ON FUNCTION @extschema@.splitGroup IS 'Splits a group by shape into k groups. The largest keeps the label';

CREATE FUNCTION @extschema@.makeSubgroups(
    series regclass, group_label text, k integer DEFAULT 2, subgroup_label integer DEFAULT NULL,
    sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.last_subgroup(mppostgres.members(opened, makeSubgroups.group_label)) last,
        mppostgres.reshape(opened, 'makeSubgroups',
            jsonb_build_object('group_label', makeSubgroups.group_label, 'k', k, 'subgroup_label', makeSubgroups.subgroup_label), 'split',
            jsonb_build_object('field', 'subgroup_label', 'labels', ARRAY(
                SELECT CASE WHEN makeSubgroups.subgroup_label IS NULL THEN place
                            WHEN place = 1 THEN makeSubgroups.subgroup_label ELSE last + place - 1 END
                FROM generate_series(1, mppostgres.group_count(k, 1)) place))) sizes;
END;
COMMENT ON FUNCTION @extschema@.makeSubgroups IS 'Sorts a group, or one of its sub-groups, by shape into k sub-groups';

CREATE FUNCTION @extschema@.shiftGroup(
    series regclass, group_label text, shift integer, subgroup_label integer DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.reshape(mppostgres.editing(series, sensor), 'shiftGroup',
        jsonb_build_object('group_label', shiftGroup.group_label, 'shift', shift, 'subgroup_label', shiftGroup.subgroup_label),
        'move', jsonb_build_object('shift', mppostgres.at_least(-2147483647, 'shift', shift)));
END;
COMMENT ON FUNCTION @extschema@.shiftGroup IS 'Moves each pattern of a group or a sub-group by so many points; negative is earlier';

CREATE FUNCTION @extschema@.resizeGroup(
    series regclass, group_label text, length integer, subgroup_label integer DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.reshape(mppostgres.editing(series, sensor), 'resizeGroup',
        jsonb_build_object('group_label', resizeGroup.group_label, 'length', resizeGroup.length, 'subgroup_label', resizeGroup.subgroup_label),
        'move', jsonb_build_object('new_length', mppostgres.at_least(3, 'length', resizeGroup.length)));
END;
COMMENT ON FUNCTION @extschema@.resizeGroup IS 'Gives each pattern of a group or a sub-group this length, from the same start';

CREATE FUNCTION @extschema@.realignGroup(
    series regclass, group_label text, subgroup_label integer DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.reshape(mppostgres.editing(series, sensor), 'realignGroup',
        jsonb_build_object('group_label', realignGroup.group_label, 'subgroup_label', realignGroup.subgroup_label), 'realign', '{}');
END;
COMMENT ON FUNCTION @extschema@.realignGroup IS 'Moves each pattern of a group or a sub-group to where it best fits the commonest';

CREATE TYPE mppostgres.labeling AS (patterns integer, sensor text);

CREATE FUNCTION mppostgres.label_new_rows(relation regclass, wanted text, caller_path text)
RETURNS TABLE (patterns integer, sensor text) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry mppostgres.group_entry := mppostgres.find_groups(relation);
    opened mppostgres.grouping;
    labeled jsonb;
BEGIN
    PERFORM mppostgres.lock_groups(entry);
    FOR opened IN SELECT * FROM mppostgres.open_parts(entry, mppostgres.check_sensor(entry, wanted), caller_path) LOOP
        sensor := nullif((opened.part).sensor, '');
        CONTINUE WHEN (opened.part).summary ? 'problem';
        BEGIN
            labeled := mppostgres.pattern_task(opened, 'label', mppostgres.as_columns((opened.part).patterns) || jsonb_build_object(
                'recorded', mppostgres.as_stretches((opened.part).recorded), 'last_id', (opened.part).last_id), true) -> 0;
        EXCEPTION WHEN invalid_parameter_value THEN
            IF sensor IS NULL OR wanted IS NOT NULL THEN
                RAISE;
            END IF;
            RAISE NOTICE 'sensor "%" skipped: %', sensor, SQLERRM;
            CONTINUE;
        END;
        patterns := jsonb_array_length(labeled -> 'patterns');
        -- A job that finds no new rows leaves no history.
        IF NOT (opened.part).recorded @> mppostgres.as_recorded(labeled -> 'recorded') THEN
            PERFORM mppostgres.apply_edit(opened, 'labelPatterns', '{}', mppostgres.as_patterns(labeled -> 'patterns'),
                                          mppostgres.as_recorded(labeled -> 'recorded'));
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE FUNCTION @extschema@.labelPatterns(series regclass, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.labeling LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.label_new_rows(series, labelPatterns.sensor::text, current_setting('search_path'));
END;
COMMENT ON FUNCTION @extschema@.labelPatterns IS 'Finds the existing groups in rows that came later, and says how many patterns it added';

CREATE TYPE mppostgres.shown_pattern AS (
    group_label text, rank integer, pattern_id integer, subgroup_label integer, distance float8, idx integer, length integer,
    starts_at timestamptz, ends_at timestamptz, subsequence float8[], start_key bigint, end_key bigint, sensor text);

CREATE FUNCTION mppostgres.shown_patterns(opened mppostgres.grouping, task text, wanted text, subgroup integer, k integer)
RETURNS SETOF mppostgres.shown_pattern LANGUAGE sql
BEGIN ATOMIC
    SELECT shown.* FROM (SELECT mppostgres.members_or_all(opened, wanted, subgroup) OFFSET 0) AS _ (chosen),
        jsonb_populate_recordset(NULL::mppostgres.shown_pattern, CASE WHEN cardinality(chosen) > 0 THEN mppostgres.pattern_task(
            opened, task, mppostgres.as_columns(chosen) || jsonb_build_object('k', mppostgres.at_least(1, 'k', k)), true) END) shown;
END;

CREATE FUNCTION @extschema@.deviatingPatterns(
    series regclass, group_label text DEFAULT NULL, k integer DEFAULT 3, subgroup_label integer DEFAULT NULL,
    sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.shown_pattern LANGUAGE sql
BEGIN ATOMIC
    SELECT shown.* FROM mppostgres.groups_of(series, deviatingPatterns.sensor) opened,
        mppostgres.shown_patterns(opened, 'deviating', deviatingPatterns.group_label, deviatingPatterns.subgroup_label, k) shown;
END;
COMMENT ON FUNCTION @extschema@.deviatingPatterns IS 'The k patterns of each group that are furthest from its mean shape, with their values';

CREATE FUNCTION @extschema@.samplePatterns(
    series regclass, group_label text DEFAULT NULL, k integer DEFAULT 3, subgroup_label integer DEFAULT NULL,
    sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.shown_pattern LANGUAGE sql
BEGIN ATOMIC
    SELECT shown.* FROM mppostgres.groups_of(series, samplePatterns.sensor) opened,
        mppostgres.shown_patterns(opened, 'sample', samplePatterns.group_label, samplePatterns.subgroup_label, k) shown;
END;
COMMENT ON FUNCTION @extschema@.samplePatterns IS 'k patterns of each group with their values: the most typical, then others at even ranks';
