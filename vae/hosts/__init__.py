"""Where the lab is shown: the Streamlit app and the notebook. A host only carries it."""
