"""Exports and the sampler's recording, a module for each kind."""
