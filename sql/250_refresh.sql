-- Bringing the caller's stored results up to date, unattended.

-- Reading a view, or a table under row-level security, runs code that its owner can change at any time.
CREATE FUNCTION mppostgres.check_trusted(series regclass) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text := series::text;
BEGIN
    -- Queries go by name, so the relation is locked before its owner can put another in its place.
    IF mppostgres.relkind_of(series) IN ('r', 'p') AND mppostgres.hold(series)
       AND to_regclass(name) IS DISTINCT FROM series THEN
        PERFORM mppostgres.fail('object_in_use', format('%s was renamed during the refresh', name), 'Refresh it again.');
    END IF;
    PERFORM mppostgres.fail('insufficient_privilege',
        format('"%s" belongs to role %s, and reading it could run that role''s code', relname, relowner::regrole),
        'Let its owner refresh it, or mine a view of your own.')
    FROM mppostgres.read_through(series) JOIN pg_class ON oid = relation
    WHERE (relkind IN ('v', 'f') OR row_security_active(oid)) AND NOT pg_has_role(relowner, current_user, 'MEMBER');
END $$;

CREATE FUNCTION mppostgres.refresh_result(result regclass, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    entry mppostgres.own_result := (SELECT e FROM mppostgres.own_result e WHERE result_table = result);
    request jsonb;
    failure text;
BEGIN
    PERFORM mppostgres.lock_result(entry.kind, entry.series, entry.other_series, entry.m, entry.options);
    IF mppostgres.owner_of(result) IS NULL THEN
        RETURN;  -- dropped meanwhile
    END IF;
    BEGIN
        PERFORM mppostgres.check_trusted(entry.series), mppostgres.check_trusted(entry.other_series);
        request := mppostgres.prepare(jsonb_build_object(
            'kind', entry.kind, 'm', entry.m, 'wanted', '{}'::jsonb, 'store', true, 'rows', true,
            'options', entry.options || CASE WHEN (SELECT multichannel FROM mppostgres.kind WHERE name = entry.kind) THEN '{}'
                ELSE mppostgres.stored_channel('channels', entry.series, entry.source_columns)
                     || mppostgres.stored_channel('other_channels', entry.other_series, entry.other_columns) END,
            'refresh', result::oid::bigint, 'search_path', caller_path,
            'schema', (SELECT nspname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE pg_class.oid = result),
            'sensors', CASE WHEN NOT entry.all_sensors
                            THEN ARRAY(SELECT sensor FROM mppostgres.own_part WHERE result_table = result) END),
            entry.series, entry.other_series);
        -- The series' own defaults may have changed, and with them the canonical options.
        UPDATE mppostgres.own_result SET options = request -> 'options'
        WHERE result_table = result AND options <> request -> 'options';
        IF mppostgres.stored_result(request) IS NULL THEN
            failure := 'the result cannot be stored any more: its source is under row-level security';
        END IF;
    EXCEPTION WHEN OTHERS THEN
        failure := SQLERRM;
    END;
    IF failure IS NOT NULL THEN
        RAISE WARNING 'could not refresh %: %', result, failure;
    END IF;
    UPDATE mppostgres.own_result
    SET last_error = failure, checked_at = CASE WHEN failure IS NULL THEN clock_timestamp() ELSE checked_at END
    WHERE result_table = result;
END $$;

CREATE FUNCTION mppostgres.results_to_refresh(only_series regclass) RETURNS regclass[]
LANGUAGE sql STABLE RETURN ARRAY(
    SELECT result_table FROM mppostgres.own_result
    WHERE mppostgres.owner_of(result_table) = mppostgres.caller()
      AND mppostgres.is_lasting(series) AND mppostgres.is_lasting(other_series) IS NOT FALSE
      AND (only_series IS NULL OR only_series IN (series, other_series))
    ORDER BY kind <> 'profile', checked_at);

-- A procedure that commits cannot pin its search_path, so every name here is qualified.
CREATE PROCEDURE @extschema@.refreshProfiles(series regclass DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    result pg_catalog.regclass;
BEGIN
    FOREACH result IN ARRAY mppostgres.results_to_refresh(series) LOOP
        PERFORM mppostgres.refresh_result(result, pg_catalog.current_setting('search_path'));
        COMMIT;
    END LOOP;
    PERFORM mppostgres.purge();
END $$;
COMMENT ON PROCEDURE @extschema@.refreshProfiles IS
    'Brings your stored results up to date, for one series or all, and commits each. Failures go to mppostgres.status';
