-- Views made by gamesweep. In this directory: duckdb -init views.sql
CREATE OR REPLACE MACRO gamesweep_denominator(x) AS
  [pow(2, k) FOR k IN range(63) IF x * pow(2, k) = floor(x * pow(2, k))][1];
CREATE OR REPLACE MACRO fraction(x) AS
  (x * gamesweep_denominator(x))::HUGEINT::VARCHAR
  || CASE WHEN x = floor(x) THEN '' ELSE '/' || gamesweep_denominator(x)::HUGEINT::VARCHAR END;
CREATE OR REPLACE VIEW "regions" AS SELECT * FROM read_parquet('tables/regions/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "counts" AS SELECT * FROM read_parquet('tables/counts/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "counts_top" AS SELECT * FROM read_parquet('tables/counts_top/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "strips" AS SELECT * FROM read_parquet('tables/strips/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "twice" AS SELECT * FROM read_parquet('tables/twice/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "minus_partial" AS FROM system.main.query('SELECT NULL::UUID AS "id", NULL::UUID AS "g_id", NULL::VARCHAR AS "value", NULL::BLOB AS "form", NULL::BIGINT AS "birthday", NULL::BIGINT AS "left_options", NULL::BIGINT AS "right_options", NULL::VARCHAR AS "outcome", NULL::DOUBLE AS "left_stop", NULL::DOUBLE AS "right_stop", NULL::DOUBLE AS "mean", NULL::DOUBLE AS "temperature", NULL::BOOLEAN AS "is_number", NULL::BOOLEAN AS "is_all_small" WHERE false');
