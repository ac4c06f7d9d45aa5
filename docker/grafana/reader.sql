-- Grafana's role reads every table, and so sees every stored result. It writes nothing.
\getenv password READER_PASSWORD
CREATE ROLE grafana LOGIN PASSWORD :'password' IN ROLE pg_read_all_data;
ALTER ROLE grafana SET default_transaction_read_only = on;
