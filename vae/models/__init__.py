"""The mathematics: the pass, likelihoods, priors, objectives and networks."""
