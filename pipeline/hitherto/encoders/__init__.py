"""The steps that are fitted on each model's training rows, and turn features into a model's matrix."""
