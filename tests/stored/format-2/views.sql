-- Views made by gamesweep. In this directory: duckdb -init views.sql
CREATE OR REPLACE MACRO gamesweep_denominator(x) AS
  [pow(2, k) FOR k IN range(63) IF x * pow(2, k) = floor(x * pow(2, k))][1];
CREATE OR REPLACE MACRO fraction(x) AS
  (x * gamesweep_denominator(x))::HUGEINT::VARCHAR
  || CASE WHEN x = floor(x) THEN '' ELSE '/' || gamesweep_denominator(x)::HUGEINT::VARCHAR END;
CREATE OR REPLACE VIEW "day2" AS SELECT * FROM read_parquet('tables/day2/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "small" AS SELECT * FROM read_parquet('tables/small/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "drawn" AS SELECT * FROM read_parquet('tables/drawn/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "drawn_top" AS SELECT * FROM read_parquet('tables/drawn_top/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "typical" AS SELECT * FROM read_parquet('tables/typical/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "day4" AS SELECT * FROM read_parquet('tables/day4/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "twice" AS SELECT * FROM read_parquet('tables/twice/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "both" AS SELECT * FROM read_parquet('tables/both/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "listed" AS SELECT * FROM read_parquet('tables/listed/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "switches" AS SELECT * FROM read_parquet('tables/switches/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "regions" AS SELECT * FROM read_parquet('tables/regions/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "counts" AS SELECT * FROM read_parquet('tables/counts/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "pins" AS SELECT * FROM read_parquet('tables/pins/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "minus" AS SELECT * FROM read_parquet('tables/minus/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "hot" AS SELECT * FROM read_parquet('tables/hot/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "hot_records" AS SELECT * FROM read_parquet('tables/hot_records/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "wins" AS SELECT * FROM read_parquet('tables/wins/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "periods" AS SELECT * FROM read_parquet('tables/periods/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "periods_values" AS SELECT * FROM read_parquet('tables/periods_values/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "boards" AS SELECT * FROM read_parquet('tables/boards/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "misere" AS SELECT * FROM read_parquet('tables/misere/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "merged" AS SELECT * FROM read_parquet('tables/merged/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "merged_classes" AS SELECT * FROM read_parquet('tables/merged_classes/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "day3" AS SELECT * FROM read_parquet('tables/day3/*.parquet', hive_partitioning = false);
-- A mistaken query must not stop the rest. Only the shell sees this command.
/* /* */
.bail off
-- */
SET VARIABLE gamesweep_installs = current_setting('autoinstall_known_extensions');
SET autoinstall_known_extensions = false;
CREATE OR REPLACE VIEW "hottest" AS FROM system.main.query('SELECT max(temperature) AS temperature FROM regions');
CREATE OR REPLACE MACRO "hotter"("t") AS TABLE
SELECT position FROM regions WHERE temperature > t;
SET autoinstall_known_extensions = getvariable('gamesweep_installs');
RESET VARIABLE gamesweep_installs;
