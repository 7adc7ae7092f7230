"""The baseline for the live path: Streamlit's own slider and image, on the same model."""

import streamlit as st
import torch

import vae

model = st.cache_resource(vae.load)("mnist")
z = torch.zeros(1, model.latents)
z[0, model.summary.ranking()[0]] = st.slider("Latent", -3.0, 3.0, 0.0)
st.image(model.decode(z)[0, 0].numpy(), width=336)
