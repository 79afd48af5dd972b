"""The JobTracker, the TaskTrackers, the file system and the tasks."""
