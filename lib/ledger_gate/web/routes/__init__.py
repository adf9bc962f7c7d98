"""The routes, thin over the functions of each feature."""
