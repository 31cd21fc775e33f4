"""Robot models: URDF, xacro and DH tables."""
