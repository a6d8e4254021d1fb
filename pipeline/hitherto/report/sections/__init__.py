"""Each function here summarises `Results` into a section, or into None where it has nothing to show."""
