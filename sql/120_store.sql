-- Writes a computed result in place, with DELETE and INSERT, so that readers see the old one until the commit.

CREATE FUNCTION mppostgres.enter_series(source jsonb) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    series regclass := (source ->> 'relation')::oid;
    whole boolean := source ->> 'sensors' IS NULL AND NOT source -> 'grid' ?| '{since, until}';
BEGIN
    IF mppostgres.has_turn(concat('series ', series::oid, current_user))
       OR current_setting('transaction_isolation') <> 'read committed'
          AND NOT EXISTS (SELECT FROM mppostgres.own_series WHERE relation = series) THEN
        INSERT INTO mppostgres.own_series AS entry
        SELECT series, current_user, (source ->> 'dimension')::integer,
               CASE WHEN whole THEN coalesce(sum((value ->> 'rows')::bigint), 0) END, clock_timestamp()
        FROM jsonb_each(source -> 'survey')
        ON CONFLICT (relation, counted_by) DO UPDATE
        SET dimension = excluded.dimension, length = excluded.length, counted_at = excluded.counted_at WHERE whole;
    END IF;
END $$;

-- discard is as in a piece, and NULL sensors means every sensor. The table has just been read, so its index is cheap.
CREATE FUNCTION mppostgres.delete_rows(result regclass, request jsonb, sensors text[], discard text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET random_page_cost = 0.1 SET jit = off AS $$
BEGIN
    EXECUTE format('DELETE FROM %s WHERE %s AND %s', result,
        mppostgres.sensor_filter_sql('sensor', request #>> '{source, id_type}'),
        CASE WHEN discard = '{}' THEN 'true' ELSE format('(idx, ts) IN (SELECT idx, %s FROM unnest($2, $3) _ (idx, tick))',
                                                         mppostgres.from_ticks_sql('tick', request #>> '{source, time_type}')) END)
    USING sensors, discard[1]::integer[], discard[2]::bigint[];
END $$;

CREATE FUNCTION mppostgres.forget_sensors(result regclass, request jsonb, sensors text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM mppostgres.delete_rows(result, request, sensors, '{}');
    DELETE FROM mppostgres.own_part WHERE result_table = result AND (sensors IS NULL OR sensor = ANY (sensors));
END $$;

CREATE FUNCTION mppostgres.save_part(result regclass, request jsonb, piece mppostgres.piece) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM mppostgres.own_part WHERE result_table = result AND sensor = piece.sensor;
    INSERT INTO mppostgres.own_part
    SELECT result, piece.sensor, piece.part ->> 'fingerprint', algorithm, (piece.part ->> 'row_count')::bigint,
           piece.part -> 'covers', piece.part -> 'summary', piece.part -> 'findings', piece.part -> 'state'
    FROM mppostgres.kind WHERE name = request ->> 'kind';
END $$;

-- Where the source's types have changed, the table's follow. One that lacks a column has become its owner's own.
CREATE FUNCTION mppostgres.retype_or_release(result regclass, request jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    changes text;
    reshaped boolean;
BEGIN
    SELECT string_agg(format('ALTER %I TYPE %s USING NULL', name, stored_type), ', '), bool_or(missing OR stored_type IS NULL)
    INTO changes, reshaped
    FROM mppostgres.mismatched_columns(result, request);
    IF reshaped THEN
        DELETE FROM mppostgres.own_part WHERE result_table = result;
        DELETE FROM mppostgres.own_result WHERE result_table = result;
        RAISE NOTICE '% no longer has the columns of a result, and is left as it is', result;
        RETURN NULL;
    END IF;
    PERFORM mppostgres.forget_sensors(result, request, NULL);
    EXECUTE format('ALTER TABLE %s %s', result, changes);
    RETURN result;
END $$;

-- The caller's table for this request, emptied of what cannot be built on; NULL if there is none yet.
CREATE FUNCTION mppostgres.table_to_refresh(request jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result regclass := mppostgres.own_table(request);
    -- Python holds the rows of a changed profile to their checksum.
    checked_anyway boolean := request ->> 'kind' = 'profile' AND mppostgres.stale_sensors(request, result) = '{""}';
BEGIN
    IF result IS NULL OR NOT mppostgres.hold(result) THEN
        RETURN NULL;
    ELSIF NOT mppostgres.has_row_columns(result, request) THEN
        RETURN mppostgres.retype_or_release(result, request);
    ELSIF request ? 'rows' AND NOT checked_anyway AND NOT mppostgres.has_all_rows(result) OR EXISTS (
        SELECT FROM mppostgres.own_result
        WHERE result_table = result AND source_columns <> mppostgres.text_array(request #> '{source, columns}')
        UNION ALL
        SELECT FROM mppostgres.own_part JOIN mppostgres.kind ON name = request ->> 'kind'
        WHERE result_table = result AND own_part.algorithm <> kind.algorithm)
    THEN
        PERFORM mppostgres.forget_sensors(result, request, NULL);
    END IF;
    RETURN result;
END $$;

CREATE FUNCTION mppostgres.store(request jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
    result regclass := mppostgres.table_to_refresh(request);
    is_new boolean := result IS NULL;
    stale text[] := mppostgres.stale_sensors(request, result);
    written text[] := '{}';
    piece mppostgres.piece;
    insert_sql text := format('(%s) %s', (SELECT string_agg(quote_ident(name), ', ') FROM mppostgres.row_columns(request)
                                          WHERE stored_type IS NOT NULL), mppostgres.piece_rows_sql(request));
    brief jsonb := request #- '{source, survey}';
BEGIN
    -- Python has finished by the first piece, so no lock on the table is held while it computes.
    FOR piece IN
        SELECT * FROM mppostgres.python_pieces(mppostgres.with_inputs(request) || jsonb_build_object('only', stale, 'storing', true))
        WHERE request #> '{source, survey}' ?| stale
    LOOP
        PERFORM mppostgres.checked(piece) WHERE piece.error IS NOT NULL;
        IF result IS NULL THEN
            result := mppostgres.create_result(request);
        END IF;
        IF piece.columns IS NOT NULL THEN
            EXECUTE format('INSERT INTO %s %s', result, insert_sql) USING piece.sensor, piece.columns;
        ELSIF piece.part IS NOT NULL THEN
            PERFORM mppostgres.save_part(result, brief, piece);
            written := array_append(written, piece.sensor);
        ELSIF NOT is_new THEN
            PERFORM mppostgres.delete_rows(result, brief, ARRAY[piece.sensor], piece.discard);
        END IF;
    END LOOP;

    stale := ARRAY(SELECT unnest(stale) EXCEPT SELECT unnest(written));
    IF result IS NULL THEN
        RETURN NULL;
    ELSIF is_new THEN
        PERFORM mppostgres.index_result(result, request);
    ELSIF stale <> '{}' THEN
        PERFORM mppostgres.forget_sensors(result, request, stale);
    END IF;
    PERFORM mppostgres.revoke_from_non_readers(result, mppostgres.sources_of(request), is_new);
    UPDATE mppostgres.own_result
    SET source_columns = mppostgres.text_array(request #> '{source, columns}'),
        other_columns = coalesce(mppostgres.text_array(request #> '{other, columns}'), '{}'),
        all_sensors = all_sensors OR request #>> '{source, sensors}' IS NULL,
        computed_at = clock_timestamp(), checked_at = clock_timestamp(), last_error = NULL
    WHERE result_table = result;
    PERFORM mppostgres.enter_series(request -> 'source'), mppostgres.enter_series(request -> 'other'), mppostgres.purge();
    RETURN result;
END $$;
