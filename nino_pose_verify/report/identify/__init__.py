"""An identification for people and programs, and the files of the corrected robot."""
