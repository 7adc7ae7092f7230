"""Other people's networks: a trained model to wrap, or a network or a loss for our trainer."""
