"""How far the judged error can be from the robot's true one, and why."""
