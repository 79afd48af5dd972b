"""Hadoop itself: the JobTracker, the TaskTrackers, HDFS, and the jobs and tasks that they run.

A job has map and reduce tasks, and a task has one or more attempts. At a TaskTracker's heartbeat,
the JobTracker learns which attempts have ended, and launches new ones in the free slots. Start with
`jobtracker` for when and where an attempt runs, and with `tasks` for how long it takes.
"""
