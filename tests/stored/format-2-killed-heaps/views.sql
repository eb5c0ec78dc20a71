-- Views made by gamesweep. In this directory: duckdb -init views.sql
CREATE OR REPLACE MACRO gamesweep_denominator(x) AS
  [pow(2, k) FOR k IN range(63) IF x * pow(2, k) = floor(x * pow(2, k))][1];
CREATE OR REPLACE MACRO fraction(x) AS
  (x * gamesweep_denominator(x))::HUGEINT::VARCHAR
  || CASE WHEN x = floor(x) THEN '' ELSE '/' || gamesweep_denominator(x)::HUGEINT::VARCHAR END;
CREATE OR REPLACE VIEW "long_partial" AS FROM system.main.query('SELECT NULL::VARCHAR AS "rules", NULL::BIGINT AS "heaps", NULL::BIGINT AS "preperiod", NULL::BIGINT AS "period", NULL::BIGINT AS "outcome_preperiod", NULL::BIGINT AS "outcome_period", NULL::BIGINT AS "largest", NULL::BIGINT AS "largest_at", NULL::BIGINT AS "largest_move" WHERE false');
