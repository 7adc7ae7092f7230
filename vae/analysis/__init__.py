"""What is worked out from a trained model, and its figures."""
