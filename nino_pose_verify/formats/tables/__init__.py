"""Text tables of poses and joints."""
