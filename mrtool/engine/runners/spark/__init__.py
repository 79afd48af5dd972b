"""The runner for a Spark cluster. PySpark is imported only when a session is asked for."""
