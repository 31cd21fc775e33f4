"""Mistakes in reading the data: units, axes, orders and clocks."""
