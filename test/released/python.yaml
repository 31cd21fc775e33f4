# The Python interface of release 0.1.0.
exported:
  CalibrationResult:
    fields: [settings, uncertainty, pairs, residual, held_out, poor_fit, folds, notes, findings, inputs]
    defaults:
      notes: []
      findings: []
      inputs: {}
  CannotFitError:
    bases: [Exception]
  InputError:
    bases: [ValueError, Exception]
  Pose:
    attributes: [shape, position_m, quaternion_xyzw, quaternion_wxyz]
    methods:
      from_quaternion_wxyz:
        positional: [position_m, quaternion_wxyz]
        keyword: [position_m, quaternion_wxyz]
        required: [position_m, quaternion_wxyz]
      from_values:
        positional: [values]
        keyword: [values]
        required: [values]
      from_matrix:
        positional: [matrix, tolerance]
        keyword: [matrix, tolerance]
        required: [matrix]
        defaults: {tolerance: 1.0e-06}
      from_euler:
        positional: [position_m, angles_rad, order]
        keyword: [position_m, angles_rad, order]
        required: [position_m, angles_rad, order]
      from_rotation_vector:
        positional: [position_m, rotation_vector_rad]
        keyword: [position_m, rotation_vector_rad]
        required: [position_m, rotation_vector_rad]
      from_axis_angle:
        positional: [position_m, axis, angle_rad]
        keyword: [position_m, axis, angle_rad]
        required: [position_m, axis, angle_rad]
      concatenate:
        positional: [poses]
        keyword: [poses]
        required: [poses]
      as_values:
        required: []
      as_matrix:
        required: []
      as_euler_rad:
        positional: [order]
        keyword: [order]
        required: [order]
      as_rotation_vector_rad:
        required: []
      as_axis_angle_rad:
        required: []
      __matmul__:
        positional: [other]
        keyword: [other]
        required: [other]
      inverse:
        required: []
      transform_points:
        positional: [points_m]
        keyword: [points_m]
        required: [points_m]
      rotate_vectors:
        positional: [vectors]
        keyword: [vectors]
        required: [vectors]
      slerp:
        positional: [other, fraction]
        keyword: [other, fraction]
        required: [other, fraction]
      distance_m:
        positional: [other]
        keyword: [other]
        required: [other]
      angle_rad:
        positional: [other]
        keyword: [other]
        required: [other]
      __len__:
        required: []
      __getitem__:
        positional: [index]
        keyword: [index]
        required: [index]
    call:
      positional: [position_m, quaternion_xyzw]
      keyword: [position_m, quaternion_xyzw]
      required: []
      defaults:
        position_m: [0, 0, 0]
        quaternion_xyzw: [0, 0, 0, 1]
  Settings:
    attributes: [compared_frame, has_base_body, made_for]
    methods:
      load:
        required: []
        variadic: {variadic positional: true, variadic keyword: true}
      from_values:
        positional: [values]
        keyword: [values]
        required: [values]
      replace:
        required: []
        variadic: {variadic keyword: true}
      as_dict:
        required: []
  VerificationResult:
    fields: [verdict, reasons, samples, position_error_m, orientation_error_rad, judged_position_m,
      judged_orientation_rad, checks, holds, targets, target_distances, settings, fitted, findings,
      notes, inputs]
    defaults:
      findings: []
      notes: []
      inputs: {}
    attributes: [calibration_source, missing_motions]
  calibrate:
    positional: [recording, settings]
    keyword: [recording, settings, mocap, keep, progress]
    required: [recording]
    defaults:
      settings: null
      mocap: null
      keep: []
      progress: null
  verify:
    positional: [recording, settings]
    keyword: [recording, settings, mocap, sync, fit, progress]
    required: [recording]
    defaults: {settings: null, mocap: null, sync: false, fit: false, progress: null}
within_results:
  VerificationResult.samples:
    fields: [total, compared, skipped, judged, coverage]
  VerificationResult.position_error_m:
    fields: [rmse, mean, median, std, p95, max]
    methods:
      of:
        positional: [errors]
        keyword: [errors]
        required: [errors]
  VerificationResult.orientation_error_rad:
    fields: [rmse, mean, median, std, p95, max]
    methods:
      of:
        positional: [errors]
        keyword: [errors]
        required: [errors]
  VerificationResult.judged_position_m:
    fields: [error, tolerance, uncertainty]
    attributes: [outcome]
  VerificationResult.judged_orientation_rad:
    fields: [error, tolerance, uncertainty]
    attributes: [outcome]
  VerificationResult.checks[]:
    fields: [name, outcome, detail, needs]
    defaults: {needs: ''}
  VerificationResult.holds[]:
    fields: [label, start_s, duration_s, stamp_ns, reported, measured, calculated, joints, commanded_joints,
      position_error_m, orientation_error_rad]
  VerificationResult.holds[].reported: Pose
  VerificationResult.holds[].measured: Pose
  VerificationResult.holds[].calculated: Pose
  VerificationResult.targets[]:
    fields: [name, holds, reported, measured, accuracy_m, repeatability_m, unreported_repeatability_m,
      orientation_accuracy_rad, orientation_repeatability_rad]
    attributes: [visits]
  VerificationResult.targets[].reported: Pose
  VerificationResult.targets[].measured: Pose
  VerificationResult.target_distances[]:
    fields: [start, end, reported_m, measured_m]
    attributes: [accuracy_m]
  VerificationResult.settings: Settings
  VerificationResult.findings[]:
    fields: [kind, message, position_before_m, position_after_m, orientation_before_rad, orientation_after_rad,
      settings, joints]
    defaults:
      position_before_m: null
      position_after_m: null
      orientation_before_rad: null
      orientation_after_rad: null
      settings: {}
      joints: {}
  CalibrationResult.settings: Settings
  CalibrationResult.uncertainty:
    fields: [mocap_in_reference, gripper_in_body, mocap_delay_s, mocap_clock_offset_s]
  CalibrationResult.uncertainty.mocap_in_reference:
    fields: [position_m, orientation_rad]
  CalibrationResult.uncertainty.gripper_in_body:
    fields: [position_m, orientation_rad]
  CalibrationResult.residual:
    fields: [position_error_m, orientation_error_rad]
  CalibrationResult.residual.position_error_m:
    fields: [rmse, mean, median, std, p95, max]
    methods:
      of:
        positional: [errors]
        keyword: [errors]
        required: [errors]
  CalibrationResult.residual.orientation_error_rad:
    fields: [rmse, mean, median, std, p95, max]
    methods:
      of:
        positional: [errors]
        keyword: [errors]
        required: [errors]
  CalibrationResult.held_out:
    fields: [position_error_m, orientation_error_rad]
  CalibrationResult.held_out.position_error_m:
    fields: [rmse, mean, median, std, p95, max]
    methods:
      of:
        positional: [errors]
        keyword: [errors]
        required: [errors]
  CalibrationResult.held_out.orientation_error_rad:
    fields: [rmse, mean, median, std, p95, max]
    methods:
      of:
        positional: [errors]
        keyword: [errors]
        required: [errors]
  CalibrationResult.folds[]:
    fields: [settings]
    methods:
      holds_out:
        positional: [stamps_ns]
        keyword: [stamps_ns]
        required: [stamps_ns]
  CalibrationResult.folds[].settings: Settings
