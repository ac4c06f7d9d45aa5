-- What the caller may see and own. Every function runs with the caller's rights.
-- What each call runs several times is PL/pgSQL, which keeps its plans; a SQL function plans again in every query.

CREATE FUNCTION mppostgres.owner_of(relation regclass) RETURNS regrole
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (SELECT relowner::regrole FROM pg_class WHERE oid = relation);
END $$;

CREATE FUNCTION mppostgres.relkind_of(relation regclass) RETURNS "char"
LANGUAGE sql STABLE RETURN (SELECT relkind FROM pg_class WHERE oid = relation);

CREATE FUNCTION mppostgres.caller() RETURNS regrole
LANGUAGE sql STABLE RETURN quote_ident(current_user)::regrole;

-- The relation and all that it reads through views. as_caller: the caller's own rights are checked there.
CREATE FUNCTION mppostgres.read_through(series regclass)
RETURNS TABLE (relation regclass, attnum smallint, as_caller boolean)
LANGUAGE plpgsql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (relation, attnum, as_caller) AS (
        SELECT series, 0::smallint, true
        UNION
        SELECT used.refobjid::regclass, used.refobjsubid::smallint,
               EXISTS (SELECT FROM pg_options_to_table(view.reloptions)
                       WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::boolean END)
        FROM reached
        JOIN pg_class view ON view.oid = reached.relation AND view.relkind = 'v'
        JOIN pg_rewrite rule ON rule.ev_class = view.oid AND rule.ev_type = '1'
        JOIN pg_depend used ON used.classid = 'pg_rewrite'::regclass AND used.objid = rule.oid
                           AND used.refclassid = 'pg_class'::regclass AND used.refobjid <> view.oid)
    SELECT * FROM reached;
END $$;

CREATE FUNCTION mppostgres.under_row_security(series regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM mppostgres.read_through(series) WHERE row_security_active(relation::oid));
END $$;

-- False for a relation that has been dropped.
CREATE FUNCTION mppostgres.may_read(series regclass, column_names text[] DEFAULT '{}') RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN coalesce(
        (SELECT has_schema_privilege(relnamespace, 'USAGE') FROM pg_class WHERE oid = series)
        AND (SELECT bool_and(CASE WHEN attnum = 0 THEN has_any_column_privilege(relation::oid, 'SELECT')
                                  ELSE has_column_privilege(relation::oid, attnum, 'SELECT') END)
             FROM mppostgres.read_through(series) WHERE as_caller)
        AND (has_table_privilege(series::oid, 'SELECT')
             OR column_names <@ ARRAY(
                 SELECT attname::text FROM pg_attribute
                 WHERE attrelid = series AND has_column_privilege(attrelid, attnum, 'SELECT'))),
        false);
END $$;
