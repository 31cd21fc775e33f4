# The launch arguments of release 0.1.0. Each setting is one too, with an empty default.
demo.launch.py:
  settings: [Settings, SimSettings]
  arguments: {config: '', calibration: '', rqt: 'false', rviz: 'false', aggregator: 'true', record: 'false'}
lab.launch.py:
  settings: [Settings]
  arguments: {driver_package: '', driver_launch: '', driver_args: '', mocap_package: '', mocap_launch: '',
    mocap_args: '', config: '', calibration: '', rqt: 'false', rviz: 'false', aggregator: 'true',
    record: 'false', state_publisher: 'true', use_sim_time: 'false'}
replay.launch.py:
  settings: [Settings]
  arguments: {bag: '', config: '', calibration: '', rqt: 'false', rviz: 'false', aggregator: 'true'}
