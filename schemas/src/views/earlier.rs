//! How `views.sql` is worded in runs that were stored by an earlier build of this version.

use super::{FRACTION, GO_ON_AFTER_ERRORS};

const EARLIER_FRACTION: &str = "\
CREATE OR REPLACE MACRO gamesweep_denominator(x) AS
  [pow(2, k) FOR k IN range(63) IF x * pow(2, k) = floor(x * pow(2, k))][1];
CREATE OR REPLACE MACRO fraction(x) AS
  (x * gamesweep_denominator(x))::HUGEINT::VARCHAR
  || CASE WHEN x = floor(x) THEN '' ELSE '/' || gamesweep_denominator(x)::HUGEINT::VARCHAR END;
";

/// The views of a complete run, as they were worded then. Its queries are worded as they are now.
pub fn in_earlier_wording(sql: &str) -> String {
    let (ours, queries) = sql.split_at(sql.find(GO_ON_AFTER_ERRORS).unwrap_or(sql.len()));
    let ours = ours
        .replace(FRACTION, EARLIER_FRACTION)
        .replace("system.main.read_parquet(", "read_parquet(")
        .replace("/part*.parquet'", "/*.parquet'");
    ours + queries
}
