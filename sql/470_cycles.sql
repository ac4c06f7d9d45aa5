-- Cycles of symbols, in one signal and across several.

CREATE TYPE mppostgres.cycle AS (
    rank integer, cycle_id integer, starts_at timestamptz, ends_at timestamptz, symbols text[], occurrences integer,
    edit_distance integer, nn_cycle_id integer, deviates boolean, is_complete boolean, m integer,
    start_key bigint, end_key bigint, sensor text);

-- The stored cycles if they were split by this min_gap; else new ones, stored if the groups are.
CREATE FUNCTION mppostgres.current_cycles(opened mppostgres.grouping, min_gap jsonb) RETURNS mppostgres.found_cycle[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part mppostgres.group_part := opened.part;
BEGIN
    IF part.cycles IS NOT NULL AND part.min_gap IS NOT DISTINCT FROM min_gap THEN
        RETURN part.cycles;
    END IF;
    part.min_gap := min_gap;
    part.cycles := '{}';
    opened.part := part;
    part.cycles := CASE WHEN (opened.entry).result_table IS NULL THEN mppostgres.cycles_of(opened)
                        ELSE ((mppostgres.publish(opened)).part).cycles END;
    IF cardinality(part.cycles) = 1 THEN
        RAISE NOTICE 'no long gap parts these % patterns, so they are one cycle', cardinality(part.patterns)
        USING HINT = 'Pass an m of about one step of a cycle, or a min_gap; or drop the groups that stand for its rest.';
    END IF;
    RETURN part.cycles;
END $$;

CREATE FUNCTION mppostgres.read_gap(given text, time_type text) RETURNS jsonb
LANGUAGE sql STRICT RETURN (
    SELECT jsonb_object_agg(key, mppostgres.at_least(1, 'min_gap', value::bigint))
    FROM jsonb_each_text(mppostgres.read_span('min_gap', given, time_type)));

CREATE FUNCTION @extschema@.discoverCycles(
    series regclass, m mppostgres.span DEFAULT NULL, min_gap mppostgres.span DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL)
RETURNS SETOF mppostgres.cycle LANGUAGE sql
BEGIN ATOMIC
    SELECT rank, cycle_id, mppostgres.time_at(first_tick, (entry).time_type), mppostgres.time_at(last_tick, (entry).time_type),
           symbols, occurrences, edit_distance, nn_cycle_id, deviates, is_complete, (entry).m,
           mppostgres.key_at(first_tick, (entry).time_type), mppostgres.key_at(last_tick, (entry).time_type),
           nullif((part).sensor, '')
    FROM mppostgres.current_groups(mppostgres.request('groups', series, mppostgres.usual_window(series, m, channel), sensor,
             mppostgres.reading(channel, every, max_gap, since, until), '{"window": "step"}', store)) opened,
         unnest(mppostgres.current_cycles(opened, mppostgres.read_gap(min_gap::text, (entry).time_type)))
    ORDER BY 1, 7 DESC, 14;
END;
COMMENT ON FUNCTION @extschema@.discoverCycles IS 'The cycles of a process as words of group labels, the most unusual first';

-- Every set of groups of these series or tables, a signal for each sensor, in the order given.
CREATE FUNCTION mppostgres.signals_of(relations regclass[], wanted text, caller_path text)
RETURNS TABLE (place integer, signal text, opened mppostgres.grouping)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entries mppostgres.group_entry[] := ARRAY(
        SELECT entry FROM (
            SELECT DISTINCT ON (result_table) entry, given
            FROM unnest(relations) WITH ORDINALITY AS _ (relation, given), mppostgres.sets_of(relation) entry
            ORDER BY result_table, given) sets
        ORDER BY given, (entry).result_table::text);
BEGIN
    IF (SELECT count(DISTINCT mppostgres.is_calendar(time_type)) FROM unnest(entries)) <> 1 THEN
        PERFORM mppostgres.fail('invalid_parameter_value', 'the series are none, or have no common order',
            'Pass series that are all ordered by time, or all by an integer.');
    END IF;
    RETURN QUERY
    SELECT row_number() OVER (ORDER BY given, turn)::integer,
           mppostgres.name_of((found.entry).result_table) || coalesce(':' || nullif((found.part).sensor, ''), ''),
           (found.entry, found.part, found.search_path)::mppostgres.grouping
    FROM generate_subscripts(entries, 1) given,
         mppostgres.current_parts(entries[given], mppostgres.check_sensor(entries[given], wanted), caller_path)
             WITH ORDINALITY AS found (entry, part, search_path, turn);
END $$;

-- Ticks that compare between series, whether or not their times have a zone.
CREATE FUNCTION mppostgres.common_tick(tick bigint, time_type text) RETURNS bigint
LANGUAGE sql STABLE RETURN coalesce(mppostgres.ticks(mppostgres.time_at(tick, time_type)), tick);

CREATE TYPE mppostgres.aligned_symbol AS (
    starts_at timestamptz, ends_at timestamptz, signal text, symbol text, symbols text[], start_key bigint, end_key bigint);

CREATE FUNCTION @extschema@.alignSymbols(series regclass[], sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.aligned_symbol LANGUAGE sql
BEGIN ATOMIC
    WITH signals AS MATERIALIZED (
        SELECT place, signal, ((opened).entry).time_type, ((opened).part).patterns
        FROM mppostgres.signals_of(series, sensor::text, current_setting('search_path'))),
    marks AS MATERIALIZED (
        SELECT place, signal, time_type, pattern_id, group_label, first_tick, last_tick FROM signals, unnest(patterns)),
    -- Each signal's patterns, at their starts, in one order with the middles of every signal's.
    events AS (
        SELECT *, count(*) FILTER (WHERE NOT asks) OVER (PARTITION BY track ORDER BY tick, asks, pattern_id) AS begun
        FROM (SELECT place AS track, mppostgres.common_tick(first_tick, time_type) AS tick, false AS asks, * FROM marks
              UNION ALL
              SELECT track, mppostgres.common_tick(first_tick + (last_tick - first_tick) / 2, time_type), true, marks.*
              FROM marks, (SELECT place FROM signals) AS _ (track)) merged),
    answered AS (
        SELECT *, CASE WHEN begun > 0 AND first_value(mppostgres.common_tick(last_tick, time_type)) OVER since_start >= tick
                       THEN first_value(group_label) OVER since_start ELSE '#' END AS symbol
        FROM events WINDOW since_start AS (PARTITION BY track, begun ORDER BY asks))
    SELECT mppostgres.time_at(first_tick, time_type), mppostgres.time_at(last_tick, time_type), signal, group_label,
           array_agg(symbol ORDER BY track), mppostgres.key_at(first_tick, time_type), mppostgres.key_at(last_tick, time_type)
    FROM answered WHERE asks GROUP BY place, pattern_id, signal, time_type, group_label, first_tick, last_tick
    ORDER BY 1, 6, place;
END;
COMMENT ON FUNCTION @extschema@.alignSymbols IS 'The patterns of several signals in order of time, each with every signal''s symbol at its middle';

CREATE TYPE mppostgres.shared_deviation AS (
    rank integer, starts_at timestamptz, ends_at timestamptz, signal_count integer, signals text[], cycle_ids integer[],
    edit_distances integer[], start_key bigint, end_key bigint);

-- The stored cycles are used while they match the patterns.
CREATE FUNCTION mppostgres.latest_cycles(opened mppostgres.grouping) RETURNS mppostgres.found_cycle[]
LANGUAGE sql RETURN coalesce(
    CASE WHEN (opened.part).digest = mppostgres.digest_of((opened.part).patterns) THEN (opened.part).cycles END,
    mppostgres.cycles_of(opened));

CREATE FUNCTION @extschema@.compareCycles(series regclass[], sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.shared_deviation LANGUAGE sql
BEGIN ATOMIC
    WITH deviating AS (
        SELECT place, signal, cycle_id, edit_distance, mppostgres.is_calendar(time_type) AS calendar,
               int8range(mppostgres.common_tick(first_tick, time_type), mppostgres.common_tick(last_tick, time_type), '[]') AS ticks
        FROM mppostgres.signals_of(series, sensor::text, current_setting('search_path')),
             LATERAL (SELECT ((opened).entry).time_type) typed, unnest(mppostgres.latest_cycles(opened))
        WHERE deviates)
    SELECT row_number() OVER (ORDER BY count(DISTINCT place) DESC, sum(edit_distance) DESC, episode)::integer,
           CASE WHEN calendar THEN mppostgres.timestamptz_at(lower(episode)) END,
           CASE WHEN calendar THEN mppostgres.timestamptz_at(upper(episode) - 1) END,
           count(DISTINCT place)::integer, array_agg(signal ORDER BY place, cycle_id),
           array_agg(cycle_id ORDER BY place, cycle_id), array_agg(edit_distance ORDER BY place, cycle_id),
           CASE WHEN NOT calendar THEN lower(episode) END, CASE WHEN NOT calendar THEN upper(episode) - 1 END
    FROM unnest((SELECT range_agg(ticks) FROM deviating)) episode JOIN deviating ON ticks <@ episode
    GROUP BY episode, calendar HAVING count(DISTINCT place) > 1 ORDER BY 1;
END;
COMMENT ON FUNCTION @extschema@.compareCycles IS 'The times at which cycles deviate in more than one signal';
