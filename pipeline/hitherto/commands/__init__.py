"""What `hitherto plan` and `hitherto explain` show. Each drives a runner, and words its answer as the report does."""
