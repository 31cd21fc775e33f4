# What nino-verify board prints, measured and placed with care.
kind: "charuco"
columns: 5
rows: 5
square_m: 0.018
marker_m: 0.0126
dictionary: "DICT_4X4_50"
origin_m: [0.0, -0.06]
placed_within_m: 0.0005
placed_within_deg: 0.15
line_m: 0.14
measured_x_m: 0.14
measured_y_m: 0.14
