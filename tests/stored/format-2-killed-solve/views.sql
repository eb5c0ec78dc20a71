-- Views made by gamesweep. In this directory: duckdb -init views.sql
CREATE OR REPLACE MACRO gamesweep_denominator(x) AS
  [pow(2, k) FOR k IN range(63) IF x * pow(2, k) = floor(x * pow(2, k))][1];
CREATE OR REPLACE MACRO fraction(x) AS
  (x * gamesweep_denominator(x))::HUGEINT::VARCHAR
  || CASE WHEN x = floor(x) THEN '' ELSE '/' || gamesweep_denominator(x)::HUGEINT::VARCHAR END;
CREATE OR REPLACE VIEW "boards_partial" AS FROM system.main.query('SELECT NULL::VARCHAR AS "position", NULL::BIGINT AS "size", NULL::VARCHAR AS "outcome", NULL::VARCHAR AS "left_move", NULL::VARCHAR AS "right_move" WHERE false');
CREATE OR REPLACE VIEW "values_partial" AS FROM system.main.query('SELECT NULL::VARCHAR AS "position", NULL::BIGINT AS "size", NULL::VARCHAR AS "outcome", NULL::BIGINT AS "grundy", NULL::VARCHAR AS "left_move" WHERE false');
CREATE OR REPLACE VIEW "misere_partial" AS FROM system.main.query('SELECT NULL::VARCHAR AS "input", NULL::BIGINT AS "size", NULL::VARCHAR AS "outcome", NULL::VARCHAR AS "left_move", NULL::VARCHAR AS "right_move" WHERE false');
