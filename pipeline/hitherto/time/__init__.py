"""The time rules: when a row happens, when it is known, and until when the data is complete."""
