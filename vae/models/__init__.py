"""Networks, priors, the model class and its losses."""
