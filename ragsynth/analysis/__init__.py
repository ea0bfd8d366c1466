"""Statistics over scores: means, comparisons, calibration, drift and diagnosis."""
