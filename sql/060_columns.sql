-- Which columns of a relation are its time, its sensor and its values.

-- The columns that the caller may read, with domains resolved.
CREATE FUNCTION mppostgres.columns_of(relation regclass)
RETURNS TABLE (attnum smallint, name text, base_type regtype, role text, is_serial boolean, is_key boolean)
LANGUAGE plpgsql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH RECURSIVE typed (attnum, name, type, is_serial) AS (
        SELECT attnum, attname::text, atttypid,
               attidentity <> '' OR EXISTS (
                   SELECT FROM pg_attrdef
                   WHERE adrelid = attrelid AND adnum = attnum AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%')
        FROM pg_attribute
        WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped
          AND has_column_privilege(attrelid, attnum, 'SELECT')
        UNION ALL
        SELECT attnum, name, typbasetype, is_serial FROM typed JOIN pg_type ON oid = type AND typtype = 'd')
    SELECT attnum, name, type::regtype,
           CASE WHEN type = ANY ('{timestamptz, timestamp, date}'::regtype[]) THEN 'time'
                WHEN type = ANY ('{int2, int4, int8}'::regtype[]) THEN 'integer'
                WHEN type = ANY ('{float4, float8, numeric, money, bool}'::regtype[]) THEN 'number'
                WHEN typcategory = 'S' THEN 'text'
                WHEN typcategory IN ('E', 'I') OR type = ANY ('{uuid, macaddr}'::regtype[]) THEN 'label'
                ELSE 'other' END,
           is_serial,
           EXISTS (SELECT FROM pg_index
                   WHERE indrelid = relation AND indisprimary AND indnkeyatts = 1 AND indkey[0] = attnum)
    FROM typed JOIN pg_type ON oid = type AND typtype <> 'd'
    ORDER BY attnum;
END $$;

CREATE FUNCTION mppostgres.time_type_of(relation regclass, time_column text) RETURNS text
LANGUAGE sql STABLE RETURN (
    SELECT typname::text FROM mppostgres.columns_of(relation) JOIN pg_type ON oid = base_type WHERE name = time_column);

CREATE FUNCTION mppostgres.name_of(relation regclass) RETURNS text
LANGUAGE sql STABLE RETURN (SELECT relname::text FROM pg_class WHERE oid = relation);

CREATE FUNCTION mppostgres.series_name(relation regclass) RETURNS text
LANGUAGE sql STABLE RETURN regexp_replace(mppostgres.name_of(relation), '^ts_(?=.)', '');

CREATE FUNCTION mppostgres.listed(names text[]) RETURNS text
LANGUAGE sql STABLE RETURN array_to_string(names[:12], ', ') || CASE WHEN cardinality(names) > 12 THEN ', ...' ELSE '' END;

-- The call that registers these columns of the series' source, under a new name.
CREATE FUNCTION mppostgres.register_hint(series regclass, time_column text, value_columns text[], id_column text)
RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp RETURN format('SELECT registerSeries(%s);', concat_ws(', ',
    quote_literal(mppostgres.series_name(series) || CASE WHEN id_column IS NULL THEN '_series'
                                                         WHEN cardinality(value_columns) > 1 THEN '_fleet'
                                                         ELSE '_' || value_columns[1] || '_fleet' END),
    quote_literal(mppostgres.source_of(series)), 'time_column => ' || quote_literal(time_column),
    'value_columns => ' || quote_literal(value_columns), 'id_column => ' || quote_literal(id_column)));

-- The column's own spelling. Case may differ, since CREATE TABLE folds names that are not quoted.
CREATE FUNCTION mppostgres.find_column(relation regclass, given text, roles text[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    match record;
BEGIN
    SELECT *, count(*) OVER () AS spellings INTO match
    FROM mppostgres.columns_of(relation) WHERE lower(name) = lower(given) ORDER BY name = given DESC;
    IF NOT FOUND OR match.name <> given AND match.spellings > 1 THEN
        PERFORM mppostgres.fail('undefined_column',
            format('"%s" has no column "%s" that you may read', mppostgres.name_of(relation), given),
            format('Choose from: %s.', mppostgres.listed(ARRAY(SELECT name FROM mppostgres.columns_of(relation)))));
    ELSIF match.role <> ALL (roles) THEN
        PERFORM mppostgres.fail('datatype_mismatch',
            format('column "%s" of "%s" has type %s, which cannot be %s', match.name, mppostgres.name_of(relation),
                   match.base_type,
                   CASE WHEN 'text' = ANY (roles) THEN 'a sensor id'
                        WHEN 'time' = ANY (roles) THEN 'the time or order' ELSE 'mined' END),
            format('Mine a view that converts it: %s.', format(
                CASE WHEN 'text' = ANY (roles) THEN '%I::text'
                     WHEN 'time' <> ALL (roles) THEN '%I::float8'
                     WHEN match.role = 'number' THEN 'to_timestamp(%I)' ELSE '%I::timestamptz' END, match.name)));
    END IF;
    RETURN match.name;
END $$;

-- Of several integer columns, those that could be an order: no value twice in the first rows.
CREATE FUNCTION mppostgres.unrepeated(relation regclass, candidates text[]) RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text[];
BEGIN
    EXECUTE (SELECT format('SELECT array_remove(ARRAY[%s], NULL) FROM (SELECT %s FROM %s LIMIT 10000) sample',
                 string_agg(format('CASE WHEN count(DISTINCT %I) >= 0.9 * count(*) THEN %1$L END', name), ', '),
                 string_agg(quote_ident(name), ', '), relation)
             FROM unnest(candidates) name)
    INTO names;
    RETURN names;
END $$;

-- The column by whose ranges a hypertable or a partitioned table is split, if it is one.
CREATE FUNCTION mppostgres.partition_column(relation regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb') AND mppostgres.relkind_of(relation) = 'r' THEN
        RETURN (SELECT column_name FROM timescaledb_information.dimensions
                WHERE format('%I.%I', hypertable_schema, hypertable_name) = relation::text AND dimension_number = 1);
    END IF;
    RETURN (SELECT attname FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
            WHERE partrelid = relation AND partstrat = 'r');
END $$;

CREATE FUNCTION mppostgres.infer_time_column(relation regclass, taken text[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    time_names CONSTANT text := '^(t|ts|time|timestamp|datetime|date|epoch|tick|i|idx|index|pos|position|seq|sample)$';
    class integer;
    candidates text[];
    mistyped text;
BEGIN
    SELECT CASE WHEN role = 'time' THEN 1 WHEN name ~* time_names THEN 2 WHEN is_serial OR is_key THEN 3 ELSE 4 END,
           array_agg(name ORDER BY attnum)
    INTO class, candidates
    FROM mppostgres.columns_of(relation) WHERE role IN ('time', 'integer') AND name <> ALL (taken)
    GROUP BY 1 ORDER BY 1 LIMIT 1;

    IF cardinality(candidates) > 1 AND mppostgres.partition_column(relation) = ANY (candidates) THEN
        candidates := ARRAY[mppostgres.partition_column(relation)];
    ELSIF class = 4 AND cardinality(candidates) > 1 THEN
        candidates := coalesce(nullif(mppostgres.unrepeated(relation, candidates), '{}'), candidates);
    END IF;
    -- Times kept as text or as fractions are still the order: an integer beside them may be a key, which would
    -- hide their gaps, or even the reading. A column "t" can also be a temperature.
    SELECT name INTO mistyped FROM mppostgres.columns_of(relation)
    WHERE name ~* time_names AND name <> ALL (taken)
      AND (class IS NULL OR role = 'text' AND class > 2
           OR role = 'number' AND class > 2 AND CASE WHEN name ~* '^(ts|time.*|date.*|epoch)$' THEN true
                                                     WHEN class = 4 THEN mppostgres.unrepeated(relation, candidates) = '{}' END);

    IF mistyped IS NOT NULL THEN
        RETURN mppostgres.find_column(relation, mistyped, '{time, integer}');
    ELSIF candidates IS NULL OR (SELECT count(*) FROM mppostgres.columns_of(relation)) = 1 AND class > 1 THEN
        PERFORM mppostgres.fail('undefined_column',
            format('series "%s" has no time column and no integer order', mppostgres.name_of(relation)),
            format('If the rows were loaded in order: ALTER TABLE %s ADD COLUMN id bigserial;', relation),
            'The rows of a table have no order of their own.');
    ELSIF cardinality(candidates) > 1 THEN
        PERFORM mppostgres.fail('ambiguous_column',
            format('series "%s" has %s columns that could be its time or order: %s',
                   mppostgres.name_of(relation), cardinality(candidates), mppostgres.listed(candidates)),
            mppostgres.register_hint(relation, candidates[1], NULL, NULL));
    END IF;
    RETURN candidates[1];
END $$;

CREATE FUNCTION mppostgres.infer_value_columns(relation regclass, taken text[], skip_keys boolean) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text[] := ARRAY(
        SELECT name FROM mppostgres.columns_of(relation)
        WHERE role IN ('integer', 'number') AND name <> ALL (taken)
          AND NOT (skip_keys AND role = 'integer' AND (is_serial OR is_key)));
    textual text;
BEGIN
    -- A view has no keys, so there the name must tell.
    IF skip_keys AND cardinality(names) > 1 THEN
        names := array_remove(names, 'id');
    END IF;
    IF names = '{}' THEN
        SELECT name INTO textual FROM mppostgres.columns_of(relation)
        WHERE role = 'text' AND name <> ALL (taken) ORDER BY name ~* 'val' DESC, attnum DESC;
        PERFORM mppostgres.fail('datatype_mismatch',
            format('series "%s" has no numeric column to mine', mppostgres.name_of(relation)),
            CASE WHEN textual IS NULL THEN 'Mine a relation with a time column and a numeric or boolean column.'
                 ELSE format('If "%s" holds numbers, mine a view that casts it: %1$I::float8.', textual) END,
            format('Its columns are: %s.', mppostgres.listed(ARRAY(
                SELECT name || ' ' || base_type::text FROM mppostgres.columns_of(relation)))));
    END IF;
    RETURN names;
END $$;

-- The three roles, from the names given (each may be NULL) and from the relation for the rest.
CREATE FUNCTION mppostgres.choose_columns(
    relation regclass, INOUT time_column text, INOUT id_column text, INOUT value_columns text[], skip_keys boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF mppostgres.relkind_of(relation) IN ('r', 'p', 'v', 'm', 'f') IS NOT TRUE THEN
        PERFORM mppostgres.fail('wrong_object_type',
            format('series %s is not a table or a view', coalesce(relation::text, 'NULL')),
            'Pass the name of a table, view or hypertable.');
    ELSIF NOT mppostgres.may_read(relation) THEN
        PERFORM mppostgres.fail('insufficient_privilege',
            format('permission denied for series "%s"', mppostgres.name_of(relation)),
            'Ask for SELECT on it, and on the table that it reads if it is a registered series.');
    END IF;

    IF id_column IS NOT NULL THEN
        id_column := mppostgres.find_column(relation, id_column, '{integer, number, text, label, time}');
    END IF;
    value_columns := nullif(ARRAY(
        SELECT mppostgres.find_column(relation, given, '{integer, number}') AS name
        FROM unnest(value_columns) WITH ORDINALITY AS _ (given, place) GROUP BY name ORDER BY min(place)), '{}');
    time_column := CASE
        WHEN time_column IS NULL
        THEN mppostgres.infer_time_column(relation, array_remove(value_columns || id_column, NULL))
        ELSE mppostgres.find_column(relation, time_column, '{time, integer}') END;
    IF value_columns IS NULL THEN
        value_columns := mppostgres.infer_value_columns(
            relation, array_remove(ARRAY[time_column, id_column], NULL), skip_keys);
    END IF;
    IF time_column = ANY (value_columns || id_column) OR id_column = ANY (value_columns) THEN
        PERFORM mppostgres.fail('duplicate_column',
            format('column "%s" is named for two roles', CASE WHEN id_column = ANY (value_columns || time_column)
                                                              THEN id_column ELSE time_column END),
            'Name different columns for the time, the sensor and the values.');
    END IF;
END $$;
