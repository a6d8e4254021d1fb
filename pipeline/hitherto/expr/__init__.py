"""The evaluation of the expression language."""
