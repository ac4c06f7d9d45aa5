-- When did the crusher run, and for what share of the time? To use your own signal, create `crusher` first.
-- This one starts 8 times in 3 minutes, and runs for 40% of them.
CREATE TABLE IF NOT EXISTS crusher AS
SELECT timestamptz '2025-01-01 08:00+00' + i * interval '750 microseconds' AS ts,
       (i % 30000 BETWEEN 9000 AND 20999)::int * (sin(i / 3.0) + 0.5 * sin(i / 1.1)) + random() - 0.5 AS acceleration
FROM generate_series(0, 239999) AS i;

SELECT state, starts_at, duration, round(on_share::numeric, 3) AS on_share, round(on_off_ratio::numeric, 3) AS ratio
FROM discoverOnOffPeriods('crusher');
