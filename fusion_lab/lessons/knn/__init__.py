"""The lesson on nearest neighbours."""
