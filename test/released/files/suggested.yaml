# Suggested by nino-verify. Give this file last, after your own settings.
# Finding (units): Mocap positions are in metres but are read as millimetres, a factor of 1000.
/**:
  ros__parameters:
    mocap_units: "m"
