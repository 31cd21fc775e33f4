"""The robot's side: its reported poses and its joints."""
