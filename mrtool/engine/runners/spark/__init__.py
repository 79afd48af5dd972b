"""The runner for a Spark cluster. PySpark is imported only when a session is asked for.

Spark schedules the tasks, retries them and moves the shuffle's bytes. Everything inside a task is
the engine's own code, so the results have the same bytes as on one machine.

In the driver, `session` finds or starts a SparkSession (with `jvm`), and `cluster` reads its
settings. `runner` turns each job into an `execution`, which runs as one Spark `action`.
`errors` turns Spark's traces into one line.

On an executor, the functions in `executor` run the tasks. Their sorted runs cross Spark's
`shuffle`, and their events reach the driver through the `journal`.
"""
