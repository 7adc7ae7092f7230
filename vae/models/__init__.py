"""The mathematics: the pass, kinds of latent, likelihoods, priors, objectives and networks."""
