-- The private schema, the administrator's settings, and the one way to raise an error.

-- Names in this script resolve to built-in objects only. Public objects name @extschema@.
SET LOCAL search_path = pg_catalog, pg_temp;

CREATE SCHEMA mppostgres;
GRANT USAGE ON SCHEMA mppostgres TO PUBLIC;
COMMENT ON SCHEMA mppostgres IS 'Directories, dashboard views and internals of mppostgres';

CREATE FUNCTION mppostgres.version() RETURNS text
LANGUAGE sql IMMUTABLE RETURN '@version@';

-- A table, because any role can set a custom setting.
CREATE TABLE mppostgres.setting_override (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    threads integer CHECK (threads BETWEEN 1 AND 1024),
    max_memory_mb integer NOT NULL CHECK (max_memory_mb > 0),
    max_pairs float8 NOT NULL CHECK (max_pairs > 0),
    scheduler text
);
-- The row appears at the first UPDATE of the view, so that a restore does not meet one of ours.
SELECT pg_extension_config_dump('mppostgres.setting_override', '');

CREATE VIEW mppostgres.settings AS
SELECT threads, coalesce(max_memory_mb, 8192) AS max_memory_mb, coalesce(max_pairs, 1e15) AS max_pairs, scheduler
FROM (VALUES (true)) AS one (only_row) LEFT JOIN mppostgres.setting_override USING (only_row);
GRANT SELECT ON mppostgres.settings TO PUBLIC;
COMMENT ON VIEW mppostgres.settings IS 'Threads and limits for each call. An administrator changes them with UPDATE';

CREATE FUNCTION mppostgres.save_settings() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM mppostgres.setting_override;
    INSERT INTO mppostgres.setting_override SELECT true, NEW.*;
    RETURN NEW;
END $$;

CREATE TRIGGER save INSTEAD OF UPDATE ON mppostgres.settings
FOR EACH ROW EXECUTE FUNCTION mppostgres.save_settings();

CREATE FUNCTION mppostgres.fail(code text, message text, hint text, detail text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- RAISE takes no NULL option.
    IF hint IS NOT NULL AND detail IS NOT NULL THEN
        RAISE USING ERRCODE = code, MESSAGE = message, DETAIL = detail, HINT = hint;
    ELSIF hint IS NOT NULL THEN
        RAISE USING ERRCODE = code, MESSAGE = message, HINT = hint;
    ELSIF detail IS NOT NULL THEN
        RAISE USING ERRCODE = code, MESSAGE = message, DETAIL = detail;
    END IF;
    RAISE USING ERRCODE = code, MESSAGE = message;
END $$;

CREATE FUNCTION mppostgres.at_least(minimum integer, argument text, given bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF given IS NULL OR given < minimum THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('%s is %s, but must be at least %s', argument, coalesce(given::text, 'NULL'), minimum),
            format('Pass %s => %s or more, or leave it out.', argument, minimum));
    END IF;
    RETURN given;
END $$;
