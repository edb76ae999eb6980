"""How work is started: definitions, jobs, schedules, sensors and the command line."""
