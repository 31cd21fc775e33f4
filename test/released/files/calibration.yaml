# Made by nino-verify calibrate 0.1.0.
# CALIBRATED  held-out rmse 0.35 mm and 0.088 deg, from 718 pairs of poses
# Poses are x, y, z in metres, then the quaternion x, y, z, w.
/**:
  ros__parameters:
    mocap_in_reference: [0.1000304, 0.1999734, -2.44e-05, -1.15593e-05, -1.32728e-05, -6.9103e-06, 0.9999999998]
    gripper_in_body: [-1.86e-05, 1.41e-05, 1.36e-05, 1.53201e-05, 1.50512e-05, 1.16236e-05, 0.9999999997]
    mocap_delay_s: -1.1e-05
    position_uncertainty_m: 0.00054
    orientation_uncertainty_deg: 0.135
    calibration_source: "fitted"
    calibrated_for: ["reference_frame=world", "gripper_frame=r_gripper", "mocap_axes=x,y,z", "mocap_quaternion_order=xyzw", "mocap_inverted=none", "mocap_body=/mocap/gripper/pose", "mocap_base_body="]
