-- Each building's three most unusual weeks. To use your own readings, create `campus` first.
-- These are in local time, so one hour of March is absent and one of October comes twice.
CREATE TABLE IF NOT EXISTS campus AS
SELECT ts, 40 + 60 * open + 5 * random() AS office, 10 + 30 * open + 5 * random() AS classroom,
       90 + 20 * open + 5 * random() AS laboratory
FROM generate_series(timestamptz '2013-01-01 00:00+01', '2013-12-31 23:00+01', '1 hour') AS instant,
     timezone('Europe/Zurich', instant) AS ts,
     LATERAL (SELECT (extract(isodow FROM ts) <= 5 AND extract(hour FROM ts) BETWEEN 8 AND 17
                      AND ts::date NOT IN ('2013-04-01', '2013-08-01', '2013-12-24', '2013-12-25', '2013-12-26'))::int
              AS open) AS calendar;

SELECT building, rank, starts_at::timestamp, ends_at::timestamp, round(distance::numeric, 4) AS distance
FROM unnest(ARRAY['office', 'classroom', 'laboratory']) AS building,
     discoverDiscords('campus', '1 week', 3, channel => building);
