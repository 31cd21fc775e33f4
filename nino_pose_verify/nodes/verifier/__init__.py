"""pose_verifier: the topics and services around a `live.verification`."""
