"""Writers: results as text, Parquet or a table to read."""
