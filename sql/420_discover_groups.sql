-- discoverMotifGroups. Groups that nobody has edited follow the data and the arguments; edited ones are kept.

INSERT INTO mppostgres.kind (name, needs_profile) VALUES ('groups', true);

CREATE TYPE mppostgres.motif_pattern AS (
    pattern_id integer, group_label text, subgroup_label integer, idx integer, length integer, starts_at timestamptz,
    ends_at timestamptz, m integer, start_key bigint, end_key bigint, result text, sensor text);

-- 1 is A, 26 is Z, 27 is AA.
CREATE FUNCTION mppostgres.letters(number integer) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN CASE WHEN number > 26 THEN mppostgres.letters((number - 1) / 26) ELSE '' END || chr(65 + (number - 1) % 26);
END $$;

-- Labels the discovered patterns by a cut of their tree, at the k that was asked for or else at the elbow.
CREATE FUNCTION mppostgres.cut_tree(INOUT part mppostgres.group_part)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    groups integer := least(coalesce(part.asked -> 'k', part.report -> 'count')::integer,
                            jsonb_array_length(part.report -> 'cuts'));
    leaves integer[] := mppostgres.text_array(part.report -> 'leaves');
    labels jsonb := (SELECT jsonb_agg(mppostgres.letters(value::integer + 1))
                     FROM jsonb_array_elements(part.report -> 'cuts' -> (groups - 1)));
BEGIN
    part.patterns := ARRAY(
        SELECT (pattern_id, labels ->> leaves[pattern_id], 1, first_tick, last_tick, length, idx)::mppostgres.pattern
        FROM unnest(part.patterns));
    part.discovered := mppostgres.digest_of(part.patterns);
    part.digest := part.discovered;
END $$;

CREATE FUNCTION mppostgres.groups_for(request jsonb) RETURNS mppostgres.group_entry
LANGUAGE sql STABLE RETURN (
    SELECT entry FROM mppostgres.trusted_groups((request #>> '{source, relation}')::oid) entry
    WHERE series = (request #>> '{source, relation}')::oid AND m = (request ->> 'm')::integer
      AND request -> 'options' IN (options, mppostgres.options_of(entry))
      AND time_type = request #>> '{source, time_type}'
    ORDER BY mppostgres.owns_table(result_table) DESC LIMIT 1);

-- The request's groups. The caller's own are locked or made if it may store; else any that it trusts are read.
CREATE FUNCTION mppostgres.claim_groups(request jsonb, OUT entry mppostgres.group_entry, OUT storing boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    entry := mppostgres.groups_for(request);
    IF mppostgres.owns_table(entry.result_table) THEN
        storing := mppostgres.can_write('{"store": true}'::jsonb || jsonb_strip_nulls(request));
    ELSE
        storing := mppostgres.can_write(request) AND mppostgres.can_create(request);
    END IF;
    IF storing THEN
        storing := mppostgres.lock_result('groups', (request #>> '{source, relation}')::oid, NULL,
                                          (request ->> 'm')::integer, (request -> 'options') - 'channels');
        entry := mppostgres.groups_for(request);
    END IF;
    IF entry.result_table IS NULL OR storing AND NOT mppostgres.owns_table(entry.result_table) THEN
        entry := ROW(NULL, (request #>> '{source, relation}')::oid, request ->> 'm', request -> 'options',
                     mppostgres.text_array(request #> '{source, columns}'), request #>> '{source, time_type}');
        IF storing THEN
            entry.result_table := mppostgres.create_group_table(entry, request ->> 'schema', 'mg');
            INSERT INTO mppostgres.own_groups SELECT entry.*;
        END IF;
    END IF;
EXCEPTION WHEN serialization_failure THEN
    storing := false;  -- another transaction has made them since this one's snapshot
END $$;

-- What a stored part needs: 'mine', 'cut' or 'keep'. A request without `asked` takes the part's own.
CREATE FUNCTION mppostgres.group_action(part mppostgres.group_part, request jsonb, storing boolean) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    asked jsonb := coalesce(request #> '{wanted, asked}', part.asked);
BEGIN
    IF mppostgres.is_edited(part) THEN
        IF request #> '{wanted, replace}' = 'true' OR NOT storing AND NOT part.asked @> asked THEN
            RETURN 'mine';
        ELSIF NOT part.asked @> asked THEN
            PERFORM mppostgres.fail('object_not_in_prerequisite_state',
                format('the groups in %s have been edited', part.result_table),
                'Add replace => true, which undoEdit can reverse, or store => false to look without storing.',
                'Another k or other components would overwrite the edits.');
        END IF;
        RETURN 'keep';
    END IF;
    RETURN CASE WHEN part.fingerprint <> request #>> ARRAY['source', 'survey', part.sensor, 'fingerprint']
                     OR part.asked - 'k' <> asked - 'k' THEN 'mine'
                WHEN part.asked <> asked THEN 'cut' ELSE 'keep' END;
END $$;

-- GAME on the sensors in `asked`, which holds the k and components for each.
CREATE FUNCTION mppostgres.mine_groups(request jsonb, asked jsonb) RETURNS SETOF mppostgres.group_part
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    piece mppostgres.piece;
    part mppostgres.group_part;
BEGIN
    FOR piece IN SELECT * FROM mppostgres.python_pieces(mppostgres.with_inputs(request) || jsonb_build_object(
        'only', ARRAY(SELECT jsonb_object_keys(asked)), 'wanted', asked, 'row_columns', NULL))
    LOOP
        PERFORM mppostgres.checked(piece);
        part.sensor := piece.sensor;
        part.asked := asked -> piece.sensor;
        part.fingerprint := piece.part ->> 'fingerprint';
        part.located := part.fingerprint;
        part.summary := piece.part -> 'summary';
        part.report := piece.part #> '{findings, report, 0}';
        part.recorded := mppostgres.as_recorded(piece.part #> '{state, recorded}');
        part.patterns := mppostgres.as_patterns(piece.part #> '{findings, patterns}');
        part.last_id := cardinality(part.patterns);
        part.edits := 0;
        RETURN NEXT mppostgres.cut_tree(part);
    END LOOP;
END $$;

CREATE FUNCTION mppostgres.replace_part(INOUT opened mppostgres.grouping, part mppostgres.group_part)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF mppostgres.is_edited(opened.part) THEN
        PERFORM mppostgres.record_edit(opened, 'discoverMotifGroups', part.asked || '{"replace": true}',
                                       (opened.part).patterns, true);
    END IF;
    part.result_table := (opened.entry).result_table;
    part.min_gap := (opened.part).min_gap;
    part.cycles := (opened.part).cycles;
    opened.part := part;
    opened := mppostgres.publish(mppostgres.write_patterns(opened, part.patterns, true));
END $$;

-- Kept patterns get their positions in the series as it is now.
CREATE FUNCTION mppostgres.keep_part(INOUT opened mppostgres.grouping, fingerprint text, storing boolean, changed boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part mppostgres.group_part := opened.part;
BEGIN
    IF part.located IS DISTINCT FROM fingerprint AND cardinality(part.patterns) > 0 THEN
        part.patterns := mppostgres.as_patterns(
            mppostgres.pattern_task(opened, 'locate', mppostgres.as_columns(part.patterns), true));
        part.located := fingerprint;
        changed := true;
    END IF;
    IF changed AND NOT storing THEN
        part.cycles := NULL;
    END IF;
    opened.part := part;
    IF changed AND storing THEN
        opened := mppostgres.publish(opened);
    END IF;
END $$;

-- Each sensor's groups, brought up to date. One that the caller may not store has no result_table.
CREATE FUNCTION mppostgres.current_groups(request jsonb) RETURNS SETOF mppostgres.grouping
LANGUAGE plpgsql ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    claim record := mppostgres.claim_groups(request);
    survey jsonb := request #> '{source, survey}';
    unmined jsonb := (SELECT jsonb_object_agg(sensor, coalesce(request #> '{wanted, asked}', '{}'))
                      FROM jsonb_object_keys(survey) sensor);
    summaries jsonb := '{}';
    opened mppostgres.grouping;
    part mppostgres.group_part;
    action text;
BEGIN
    FOR opened IN
        SELECT * FROM mppostgres.open_parts(claim.entry, ARRAY(SELECT jsonb_object_keys(survey)), request ->> 'search_path')
    LOOP
        part := mppostgres.with_digest(opened.part);
        action := mppostgres.group_action(part, request, claim.storing);
        IF action <> 'keep' THEN
            part.asked := coalesce(request #> '{wanted, asked}', part.asked);
        END IF;
        IF action = 'mine' THEN
            unmined := unmined || jsonb_build_object(part.sensor, part.asked);
            CONTINUE;
        ELSIF action = 'keep' THEN
            opened := mppostgres.keep_part((opened.entry, part, opened.search_path), survey #>> ARRAY[part.sensor, 'fingerprint'],
                                           claim.storing, part.digest <> (opened.part).digest);
        ELSIF claim.storing THEN
            opened := mppostgres.replace_part(opened, mppostgres.cut_tree(part));
        ELSE
            part.cycles := NULL;
            opened.part := mppostgres.cut_tree(part);
        END IF;
        unmined := unmined - part.sensor;
        summaries := summaries || jsonb_build_object(part.sensor, CASE
            WHEN NOT mppostgres.is_edited(part) THEN part.summary
            ELSE jsonb_build_object('remarks', ARRAY[format('kept the edited groups in %s', part.result_table) || CASE
                WHEN part.fingerprint <> survey #>> ARRAY[part.sensor, 'fingerprint']
                THEN '; labelPatterns() labels rows that came later' ELSE '' END]) END);
        RETURN NEXT mppostgres.unless_storing(opened, claim.storing);
    END LOOP;

    FOR part IN SELECT * FROM mppostgres.mine_groups(request, unmined) WHERE unmined <> '{}' LOOP
        summaries := summaries || jsonb_build_object(part.sensor, part.summary);
        opened := (claim.entry, part, request ->> 'search_path');
        IF claim.storing THEN
            opened.part := (SELECT mppostgres.with_digest(before.part)
                            FROM mppostgres.open_parts(claim.entry, ARRAY[part.sensor], NULL) before);
            opened := mppostgres.replace_part(opened, part);
        END IF;
        RETURN NEXT mppostgres.unless_storing(opened, claim.storing);
    END LOOP;
    PERFORM mppostgres.report(request, summaries);
END $$;

CREATE FUNCTION mppostgres.with_digest(INOUT part mppostgres.group_part)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    part.digest := mppostgres.digest_of(part.patterns);
END $$;

CREATE FUNCTION mppostgres.unless_storing(INOUT opened mppostgres.grouping, storing boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry mppostgres.group_entry := opened.entry;
BEGIN
    entry.result_table := CASE WHEN storing THEN entry.result_table END;
    opened.entry := entry;
END $$;

-- Stored groups for reading. Those that nobody has edited are discovered anew if their rows have changed.
CREATE FUNCTION mppostgres.current_parts(entry mppostgres.group_entry, sensors text[], caller_path text)
RETURNS SETOF mppostgres.grouping LANGUAGE plpgsql ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    survey jsonb := mppostgres.survey(
        (mppostgres.describe_source(entry.series, mppostgres.options_of(entry), false)).source, sensors, caller_path);
    opened mppostgres.grouping;
    part mppostgres.group_part;
BEGIN
    FOR opened IN SELECT * FROM mppostgres.open_parts(entry, sensors, caller_path) LOOP
        part := opened.part;
        IF part.fingerprint <> survey #>> ARRAY[part.sensor, 'fingerprint'] AND NOT part.summary ? 'problem' THEN
            IF mppostgres.is_edited(mppostgres.with_digest(part)) THEN
                RAISE NOTICE 'kept the edited groups in %; labelPatterns() labels rows that came later', part.result_table;
            ELSE
                opened.part := (SELECT fresh.part FROM mppostgres.current_groups(mppostgres.prepare(jsonb_build_object(
                    'kind', 'groups', 'm', entry.m, 'options', mppostgres.options_of(entry), 'wanted', '{}'::jsonb,
                    'sensors', mppostgres.as_list(nullif(part.sensor, '')), 'search_path', caller_path,
                    'store', mppostgres.owns_table(entry.result_table)), entry.series, NULL)) fresh);
            END IF;
        END IF;
        RETURN NEXT opened;
    END LOOP;
END $$;

-- As mppostgres.groups_of, for what describes the series and not the groups themselves.
CREATE FUNCTION mppostgres.current_groups_of(relation regclass, sensor mppostgres.sensor_id) RETURNS SETOF mppostgres.grouping
LANGUAGE sql ROWS 1
BEGIN ATOMIC
    SELECT opened.* FROM mppostgres.find_groups(relation) entry,
        mppostgres.current_parts(entry, mppostgres.check_sensor(entry, sensor::text), current_setting('search_path')) opened;
END;

-- With m left out, the groups that a series already has come before a new choice, which would hide their edits.
CREATE FUNCTION mppostgres.usual_window(relation regclass, given mppostgres.span, channel text) RETURNS mppostgres.span
LANGUAGE sql STABLE RETURN coalesce(given, (
    SELECT min(m)::mppostgres.span FROM mppostgres.trusted_groups(relation)
    WHERE channel IS NULL OR channel = ANY (source_columns) HAVING min(m) = max(m)));

CREATE FUNCTION mppostgres.group_count(k integer, minimum integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF k > 100 THEN
        PERFORM mppostgres.fail('program_limit_exceeded', format('k is %s, but the tree of groups has 100 leaves', k),
            'Pass k => 100 or less, and split groups further with splitGroup.');
    END IF;
    RETURN mppostgres.at_least(minimum, 'k', k);
END $$;

CREATE FUNCTION @extschema@.discoverMotifGroups(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    components mppostgres.positions DEFAULT NULL, replace boolean DEFAULT false)
RETURNS SETOF mppostgres.motif_pattern LANGUAGE sql
BEGIN ATOMIC
    SELECT pattern_id, group_label, subgroup_label, idx, length,
           mppostgres.time_at(first_tick, time_type), mppostgres.time_at(last_tick, time_type), opened.m,
           mppostgres.key_at(first_tick, time_type), mppostgres.key_at(last_tick, time_type),
           result_table::text, nullif(opened.sensor, '')
    FROM (SELECT (entry).result_table, (entry).time_type, (entry).m, (part).sensor, (part).patterns
          FROM mppostgres.current_groups(
              mppostgres.request('groups', series, mppostgres.usual_window(series, m, channel), sensor,
                  mppostgres.reading(channel, every, max_gap, since, until),
                  jsonb_build_object('window', 'event', 'replace', replace, 'asked', jsonb_build_object(
                      'k', CASE WHEN k IS NOT NULL THEN mppostgres.group_count(k, 1) END,
                      'components', mppostgres.whole_numbers('components', components))),
                  store))) opened,
         unnest(patterns)
    ORDER BY length(opened.sensor), opened.sensor, first_tick, pattern_id;
END;
COMMENT ON FUNCTION @extschema@.discoverMotifGroups IS
    'The shapes that recur in a series, in groups, and where each occurs';

CREATE FUNCTION mppostgres.drop_groups(entry mppostgres.group_entry, discard_edits boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM mppostgres.lock_groups(entry);
    IF discard_edits IS NOT TRUE AND EXISTS (SELECT FROM mppostgres.open_parts(entry, NULL, NULL)
                                             WHERE mppostgres.is_edited(mppostgres.with_digest(part))) THEN
        PERFORM mppostgres.fail('object_not_in_prerequisite_state',
            format('the groups in %s have been edited', entry.result_table), 'Add discard_edits => true.',
            'Edits cannot be computed again, and their history would go with them.');
    END IF;
    EXECUTE format('DROP TABLE %s', array_to_string(entry.result_table || ARRAY(
        SELECT relation FROM mppostgres.own_group_side_table WHERE result_table = entry.result_table), ', '));
    PERFORM mppostgres.purge_groups();
END $$;

CREATE FUNCTION @extschema@.dropMotifGroups(series regclass, discard_edits boolean DEFAULT false) RETURNS void
LANGUAGE sql RETURN mppostgres.drop_groups(mppostgres.find_groups(series), discard_edits);
COMMENT ON FUNCTION @extschema@.dropMotifGroups IS 'Drops a set of motif groups, with its history and its cycles';
