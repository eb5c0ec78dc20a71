//! The names that a sweep's tables and queries cannot have, since they would hide DuckDB's own.
//!
//! DuckDB keeps views, table functions and scalar functions apart. So a view can hide only a view,
//! and a table macro only a table function: neither can hide `sum` or `fraction`.

use anyhow::{Result, bail};

use crate::Query;

/// The prefixes of the views that DuckDB itself selects from, as for `SHOW TABLES` or completion.
const SYSTEM_NAMES: [&str; 5] =
    ["duckdb_", "pragma_", "sqlite_", "sql_auto_complete", "shell_history"];

/// The table functions through which DuckDB reads files, tables and Python's objects, or makes
/// rows. It calls some unasked, as `parquet_scan` for `FROM 'rows.parquet'`.
const TABLE_FUNCTIONS: &str = "\
    arrow_scan arrow_scan_dumb generate_series glob histogram_values json_each \
    json_execute_serialized_sql json_tree pandas_scan parquet_bloom_probe parquet_file_metadata \
    parquet_full_metadata parquet_kv_metadata parquet_metadata parquet_page_index parquet_scan \
    parquet_schema python_map_function query query_table range read_blob read_csv read_csv_auto \
    read_duckdb read_json read_json_auto read_json_objects read_json_objects_auto read_ndjson \
    read_ndjson_auto read_ndjson_objects read_parquet read_single_csv_file read_single_json_file \
    read_single_parquet_file read_text read_xlsx repeat repeat_row seq_scan sniff_csv unnest";

/// Fails if a view of this name could hide one of DuckDB's own.
pub fn check_view_name(name: &str) -> Result<()> {
    let lower = name.to_lowercase();
    if let Some(start) = SYSTEM_NAMES.iter().find(|start| lower.starts_with(*start)) {
        bail!("names that start with `{start}` are DuckDB's own");
    }
    Ok(())
}

/// Whether a query is a macro that would take the place of one of DuckDB's table functions.
pub(super) fn hides_a_function(query: &Query) -> bool {
    let is_its_name = |function: &str| function.eq_ignore_ascii_case(&query.name);
    !query.parameters.is_empty() && TABLE_FUNCTIONS.split(' ').any(is_its_name)
}

/// Fails if a query's view or macro could hide one of DuckDB's own.
pub fn check_query_name(query: &Query) -> Result<()> {
    if hides_a_function(query) {
        bail!("a macro of this name would replace DuckDB's own function: choose another name");
    }
    check_view_name(&query.name)
}
