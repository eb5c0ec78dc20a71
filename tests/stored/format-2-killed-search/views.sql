-- Views made by gamesweep. In this directory: duckdb -init views.sql
CREATE OR REPLACE MACRO gamesweep_denominator(x) AS
  [pow(2, k) FOR k IN range(63) IF x * pow(2, k) = floor(x * pow(2, k))][1];
CREATE OR REPLACE MACRO fraction(x) AS
  (x * gamesweep_denominator(x))::HUGEINT::VARCHAR
  || CASE WHEN x = floor(x) THEN '' ELSE '/' || gamesweep_denominator(x)::HUGEINT::VARCHAR END;
CREATE OR REPLACE VIEW "hot_partial" AS FROM system.main.query('SELECT NULL::UUID AS "id", NULL::VARCHAR AS "position", NULL::BIGINT AS "size", NULL::DOUBLE AS "score", NULL::BIGINT AS "round", NULL::VARCHAR AS "value", NULL::BLOB AS "form", NULL::BIGINT AS "birthday", NULL::BIGINT AS "left_options", NULL::BIGINT AS "right_options", NULL::VARCHAR AS "outcome", NULL::DOUBLE AS "left_stop", NULL::DOUBLE AS "right_stop", NULL::DOUBLE AS "mean", NULL::DOUBLE AS "temperature", NULL::BOOLEAN AS "is_number", NULL::BOOLEAN AS "is_all_small" WHERE false');
CREATE OR REPLACE VIEW "hot_records_partial" AS FROM system.main.query('SELECT NULL::BIGINT AS "round", NULL::BIGINT AS "size", NULL::DOUBLE AS "score", NULL::VARCHAR AS "position" WHERE false');
