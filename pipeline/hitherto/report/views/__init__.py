"""What the report and the terminal show differently for each kind."""
