"""How the server runs: its settings, its background jobs, and what it needs of Streamlit's internals."""
