"""How long until the next event? Learns from intervals that have not ended, and predicts a whole survival curve."""
