"""The app: everything that knows of Streamlit or Starlette."""
