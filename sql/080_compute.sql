-- The one way into Python. It reads the source and returns pieces; PL/pgSQL stores or returns them.

-- Each sensor gives its batches of rows, and then its part. A piece has one of these roles.
CREATE TYPE mppostgres.piece AS (
    sensor text,
    discard text[],     -- stored rows to delete first: array literals of their idx and ticks, or empty for all
    columns text[],     -- a batch of rows: one array literal a stored column
    part jsonb,         -- the fields of mppostgres.result_part
    error jsonb         -- raised from PL/pgSQL, where it has no Python traceback
);

-- Rows reach Python as arrays in their stored form, twice as fast as by each value's send function.
-- As with ticks, the identity function only changes the type.
CREATE FUNCTION mppostgres.bytes_of(anyarray) RETURNS bytea
LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'int8up';

CREATE FUNCTION mppostgres.python_pieces(request jsonb) RETURNS SETOF mppostgres.piece
LANGUAGE plpython3u SET search_path = pg_catalog, pg_temp AS $$
from mppostgres_bridge.compute import pieces
return pieces(request)
$$;

CREATE FUNCTION mppostgres.checked(piece mppostgres.piece) RETURNS mppostgres.piece
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF piece.error IS NOT NULL THEN
        PERFORM mppostgres.fail(piece.error ->> 'code', piece.error ->> 'message',
                                piece.error ->> 'hint', piece.error ->> 'detail');
    END IF;
    RETURN piece;
END $$;
