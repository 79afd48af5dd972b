"""Reading results back from any format that `mine` writes, or from a table in memory."""
