-- Views made by gamesweep. In this directory: duckdb -init views.sql
CREATE OR REPLACE MACRO gamesweep_denominator(x) AS
  [pow(2, k) FOR k IN range(63) IF x * pow(2, k) = floor(x * pow(2, k))][1];
CREATE OR REPLACE MACRO fraction(x) AS
  (x * gamesweep_denominator(x))::HUGEINT::VARCHAR
  || CASE WHEN x = floor(x) THEN '' ELSE '/' || gamesweep_denominator(x)::HUGEINT::VARCHAR END;
CREATE OR REPLACE VIEW "switches" AS SELECT * FROM read_parquet('tables/switches/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "halves" AS SELECT * FROM read_parquet('tables/halves/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "fine" AS SELECT * FROM read_parquet('tables/fine/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "stars" AS SELECT * FROM read_parquet('tables/stars/*.parquet', hive_partitioning = false);
