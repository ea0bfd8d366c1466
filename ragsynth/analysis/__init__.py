"""Computes statistics over scores: means, comparisons, calibration, drift and diagnosis."""
