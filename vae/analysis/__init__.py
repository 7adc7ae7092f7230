"""Questions to ask a trained model about its latent space."""
