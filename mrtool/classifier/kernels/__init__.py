"""The inner loops of learning and predicting."""
