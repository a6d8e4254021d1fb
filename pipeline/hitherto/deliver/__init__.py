"""What leaves a run for other systems: predictions to a SQL table, and failures to a webhook."""
