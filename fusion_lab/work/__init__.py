"""Running the core's tasks for an application: on other processes or a cluster, timed, and stopped when asked."""
