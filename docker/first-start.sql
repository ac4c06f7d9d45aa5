-- Runs once, in the new cluster's first database.
CREATE EXTENSION IF NOT EXISTS timescaledb;
CREATE EXTENSION mppostgres CASCADE;
