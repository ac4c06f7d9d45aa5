-- Registering series, and dropping what is stored for them.

CREATE FUNCTION mppostgres.view_name(name text) RETURNS text
LANGUAGE sql STABLE RETURN mppostgres.fit_name('ts_' || name,
    CASE WHEN octet_length('ts_' || name) > 63 THEN mppostgres.short_hash(name) ELSE '' END);

-- relation is a series or a result table. An interval names the results that were asked for by it. Returns how many.
CREATE FUNCTION mppostgres.drop_results(relation regclass, span jsonb) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry record;
    dropped integer := 0;
BEGIN
    FOR entry IN
        SELECT * FROM mppostgres.own_result
        WHERE result_table = relation
           OR relation IN (series, other_series) AND (span IS NULL OR to_jsonb(m) = span -> 'count' OR EXISTS (
                  SELECT FROM jsonb_object_keys(windows) asked WHERE split_part(asked, '[', 1) = span ->> 'ticks'))
        ORDER BY kind = 'profile', kind, m, options  -- the order in which calls take the locks
    LOOP
        -- Waiting here, rather than for the table, lets dashboards read on while a refresh finishes.
        PERFORM mppostgres.lock_result(entry.kind, entry.series, entry.other_series, entry.m, entry.options);
        CONTINUE WHEN mppostgres.owner_of(entry.result_table) IS NULL;
        EXECUTE format('DROP TABLE %s', entry.result_table);
        dropped := dropped + 1;
    END LOOP;
    PERFORM mppostgres.purge();
    RETURN dropped;
END $$;

CREATE FUNCTION mppostgres.unregister(series regclass, given text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM mppostgres.readable_series WHERE relation = series
                   UNION ALL SELECT FROM mppostgres.registration_of(series)) THEN
        PERFORM mppostgres.fail('undefined_object', format('series "%s" is not in the directory', given),
            'SELECT name, relation FROM mppostgres.tsd; lists those that are.');
    END IF;
    PERFORM mppostgres.drop_results(series, NULL);
    DELETE FROM mppostgres.own_series WHERE relation = series;
    IF EXISTS (SELECT FROM mppostgres.registration_of(series)) THEN
        EXECUTE format('DROP VIEW %s', series);
        PERFORM mppostgres.purge();
    END IF;
END $$;

-- Makes the view, or changes one that the caller registered on the same source.
CREATE FUNCTION mppostgres.make_view(qualified text, source regclass, column_names text[]) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    existing regclass := to_regclass(qualified);
    kept text[] := ARRAY(SELECT name FROM mppostgres.columns_of(existing));
BEGIN
    IF existing IS NOT NULL THEN
        IF existing = source OR mppostgres.source_of(existing) <> source
           OR NOT EXISTS (SELECT FROM mppostgres.own_registration WHERE relation = existing) THEN
            PERFORM mppostgres.fail('duplicate_table', format('relation "%s" already exists', mppostgres.name_of(existing)),
                'Choose another name, or if it is a series of yours, call unregisterSeries first.');
        ELSIF column_names[:cardinality(kept)] <> kept THEN
            PERFORM mppostgres.unregister(existing, qualified);
        END IF;
    END IF;
    EXECUTE format('CREATE OR REPLACE VIEW %s WITH (security_invoker) AS SELECT %s FROM %s', qualified,
                   (SELECT string_agg(quote_ident(name), ', ') FROM unnest(column_names) name), source);
    -- Harmless: the view checks each reader's own rights on the source.
    EXECUTE format('GRANT SELECT ON %s TO PUBLIC', qualified);
    RETURN qualified::regclass;
END $$;

CREATE FUNCTION mppostgres.register(
    name text, source regclass, time_column text, value_columns text[], id_column text, defaults jsonb,
    caller_schema text, caller_path text)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chosen record := mppostgres.choose_columns(source, time_column, id_column, value_columns, true);
    time_type text := mppostgres.time_type_of(source, chosen.time_column);
    view regclass;
    described jsonb;
BEGIN
    IF coalesce(name, '') = '' THEN
        PERFORM mppostgres.fail('invalid_name', 'the series has no name', 'Pass one, such as ''acoustic''.');
    ELSIF caller_schema IS NULL THEN
        PERFORM mppostgres.fail('invalid_schema_name', 'no schema has been selected to create in',
            'Put a schema of yours on the search_path.');
    END IF;
    defaults := mppostgres.read_options(defaults, time_type);
    PERFORM mppostgres.check_grid(defaults, time_type);

    view := mppostgres.make_view(
        format('%I.%I', CASE WHEN mppostgres.is_lasting(source) THEN caller_schema ELSE 'pg_temp' END,
               mppostgres.view_name(name)),
        source, array_remove(ARRAY[chosen.time_column, chosen.id_column], NULL) || chosen.value_columns);
    DELETE FROM mppostgres.own_registration WHERE relation = view;
    INSERT INTO mppostgres.own_registration VALUES (view, chosen.id_column IS NOT NULL, defaults);
    IF NOT mppostgres.under_row_security(view) THEN
        described := (mppostgres.describe_source(view, '{}', true)).source;
        PERFORM mppostgres.enter_series(
            described || jsonb_build_object('survey', coalesce(mppostgres.survey(described, NULL, caller_path), '{}')));
    END IF;
    RETURN view;
END $$;

CREATE FUNCTION @extschema@.registerSeries(
    name text, source regclass, time_column text DEFAULT NULL, value_columns text[] DEFAULT NULL,
    id_column text DEFAULT NULL, every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    min_value float8 DEFAULT NULL, max_value float8 DEFAULT NULL)
RETURNS regclass LANGUAGE sql RETURN mppostgres.register(
    name, source, time_column, value_columns, id_column,
    jsonb_build_object('every', every, 'max_gap', max_gap, 'min_value', min_value, 'max_value', max_value),
    current_schema(), current_setting('search_path'));
COMMENT ON FUNCTION @extschema@.registerSeries IS
    'Names the columns and the grid of a series once, and returns its view, ts_<name>';

CREATE FUNCTION @extschema@.unregisterSeries(name text) RETURNS void
LANGUAGE sql RETURN mppostgres.unregister(
    coalesce((SELECT relation FROM mppostgres.registration_of(to_regclass(quote_ident(mppostgres.view_name(name))))),
             to_regclass(quote_ident(name)),
             CASE WHEN name ~ '^([[:alnum:]_]+|"[^"]+")([.]([[:alnum:]_]+|"[^"]+"))?$' THEN to_regclass(name) END,
             to_regclass(quote_ident(mppostgres.view_name(name)))),
    name);
COMMENT ON FUNCTION @extschema@.unregisterSeries IS
    'Removes a series from the directory, with its ts_ view and your stored results. Its data and motif groups stay';

CREATE FUNCTION @extschema@.dropProfile(series regclass, m mppostgres.span DEFAULT NULL) RETURNS integer
LANGUAGE sql RETURN mppostgres.drop_results(series, mppostgres.read_span('m', m::text, 'timestamptz'));
COMMENT ON FUNCTION @extschema@.dropProfile IS
    'Drops your stored results for a series, at one m or all, or the one result table named. Returns how many';
