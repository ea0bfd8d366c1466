"""ragsynth beside ragas and deepeval, on one mock server.

The peers live in an environment of their own, made from requirements.txt. The modules that it
imports (the peers' drivers, `jobs` and `workload`) must not import ragsynth.
"""
