"""Clients of language and embedding models, hosted or embedded."""
