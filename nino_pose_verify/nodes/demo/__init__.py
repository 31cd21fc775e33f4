"""The demo's processes, in a DDS domain of their own."""
