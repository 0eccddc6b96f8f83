"""Comparisons of entrofit with its Python peers."""
