"""Boards, pictures in files and in messages, and the recordings that have them."""
