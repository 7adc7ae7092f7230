"""Other people's code: a trained model to wrap, or a network or a loss for our trainer."""
