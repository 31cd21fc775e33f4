"""Tables whose columns are known by their headings."""
