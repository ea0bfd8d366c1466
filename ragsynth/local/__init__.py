"""The embedded models: all that needs torch, with its rules for English and Japanese."""
