"""What a project's run found, as plain data."""
