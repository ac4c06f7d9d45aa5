-- Which two meters were swapped on 9 November? To use your own readings, create `meters` first.
CREATE TABLE IF NOT EXISTS meters AS
SELECT timestamp '2015-01-01' + hour * interval '1 hour' AS ts,
       CASE WHEN hour >= 7488 AND house IN (3, 7) THEN 10 - house ELSE house END AS meter,
       10 + 3 * sin(2 * pi() * hour / 24) + 2 * sin(2 * pi() * hour * house / 168) + random() AS kwh
FROM generate_series(1, 8) AS house, generate_series(0, 8759) AS hour;

SELECT registerSeries('meters', 'meters', id_column => 'meter');

SELECT rank, sensor, other_sensor, round(score::numeric, 3) AS score, round(swap_score::numeric, 3) AS swap_score
FROM rankMeterSwaps('ts_meters', '2015-11-09', '1 week');
