"""From a comparison to pass, fail or inconclusive."""
