-- Handing one sensor's patterns to Python, and taking its answer back.

INSERT INTO mppostgres.kind (name) VALUES ('patterns');

-- Runs a task of mppostgres_bridge.kinds.patterns, and gives its findings. Only one that `reads` sees the series.
CREATE FUNCTION mppostgres.pattern_task(opened mppostgres.grouping, task text, inputs jsonb, reads boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry mppostgres.group_entry := opened.entry;
    options jsonb := mppostgres.options_of(entry);
    request jsonb := jsonb_build_object(
        'kind', 'patterns', 'm', entry.m, 'options', options, 'search_path', opened.search_path,
        'sensors', mppostgres.as_list(nullif((opened.part).sensor, '')), 'version', mppostgres.version());
BEGIN
    IF reads THEN
        request := mppostgres.prepare(request, entry.series, NULL);
    ELSE
        request := request || jsonb_build_object('source',
            (mppostgres.describe_source(entry.series, options, false)).source || '{"survey": {}, "sensors": null}');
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
