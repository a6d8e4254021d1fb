"""Split, tune, blend, refit and explain: the one way in which every kind's models are fitted. See `fit.py`."""
