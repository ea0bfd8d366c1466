"""The commands: `build` and `evaluate` as their stages, the runner, and the small ones."""
