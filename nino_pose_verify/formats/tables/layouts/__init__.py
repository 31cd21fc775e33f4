"""What the columns mean, a module for each kind of table."""
