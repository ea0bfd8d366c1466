"""Load, compute, save: where the clients and the store meet the logic."""
