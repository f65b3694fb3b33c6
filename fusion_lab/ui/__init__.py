"""The Streamlit shell, each visitor's state, background jobs and shared widgets."""
