# The commands of release 0.1.0. Each also has the setting_flags that its settings name.
console_scripts: [nino-verify, nino_sim, pose_sampler, pose_verifier]
commands:
  verify:
    positional:
    - {name: INPUT, takes: +, default: null}
    required: []
    required_positionals: 1
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --mocap: {takes: 1, default: null}
      --sync: {takes: 0, default: false}
      --fit: {takes: 0, default: false}
      --out: {takes: 1, default: null}
      --json: {takes: 0, default: false}
      --config:
        takes: 1
        default: []
        repeats: true
    settings: [Settings]
  calibrate:
    positional:
    - {name: INPUT, takes: 1, default: null}
    required: []
    required_positionals: 1
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --mocap: {takes: 1, default: null}
      --keep:
        takes: 1
        default: []
        repeats: true
      --out: {takes: 1, default: null}
      --json: {takes: 0, default: false}
      --config:
        takes: 1
        default: []
        repeats: true
    settings: [Settings]
  doctor:
    positional:
    - {name: INPUT, takes: '?', default: null}
    required: []
    required_positionals: 0
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --mocap: {takes: 1, default: null}
      --duration-s: {takes: 1, default: null}
      --out: {takes: 1, default: null}
      --json: {takes: 0, default: false}
      --config:
        takes: 1
        default: []
        repeats: true
    settings: [Settings]
  sample:
    positional:
    - {name: INPUT, takes: 1, default: null}
    required: [--out]
    required_positionals: 1
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --out: {takes: 1, default: null}
      --json: {takes: 0, default: false}
      --config:
        takes: 1
        default: []
        repeats: true
    settings: [Settings]
  convert:
    positional:
    - {name: FILE, takes: 1, default: null}
    required: [--out]
    required_positionals: 1
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --out: {takes: 1, default: null}
      --format:
        takes: 1
        default: poses
        choices: [poses, tum]
      --json: {takes: 0, default: false}
      --config:
        takes: 1
        default: []
        repeats: true
    settings: [Settings]
  fk:
    positional:
    - {name: MODEL, takes: '?', default: null}
    required: []
    required_positionals: 0
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --frame: {takes: 1, default: null}
      --in: {takes: 1, default: null}
      --station: {takes: 7, default: null}
      --links: {takes: 0, default: false}
      --json: {takes: 0, default: false}
      --posture:
        takes: +
        default: []
      --config:
        takes: 1
        default: []
        repeats: true
    settings: [Settings]
  plan:
    positional:
    - {name: MODEL, takes: '?', default: null}
    required: [--out]
    required_positionals: 0
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --joints: {takes: +, default: null}
      --out: {takes: 1, default: null}
      --visits: {takes: 1, default: 5}
      --max-joint-speed-deg-per-s: {takes: 1, default: 30}
      --object-pose: {takes: 7, default: null}
      --grasp-pose: {takes: 7, default: null}
      --place-pose: {takes: 7, default: null}
      --send: {takes: 1, default: null}
      --posture:
        takes: +
        default: []
      --config:
        takes: 1
        default: []
        repeats: true
    settings: [Settings]
  simulate:
    positional: []
    required: [--out]
    required_positionals: 0
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --out: {takes: 1, default: null}
      --mocap-table: {takes: 0, default: false}
      --config:
        takes: 1
        default: []
        repeats: true
    settings: [SimSettings]
  demo:
    positional: []
    required: []
    required_positionals: 0
    flags:
      -h: {takes: 0, default: ==SUPPRESS==}
      --help: {takes: 0, default: ==SUPPRESS==}
      --fault: {takes: 1, default: null}
      --out: {takes: 1, default: null}
      --duration-s: {takes: 1, default: null}
    settings: []
setting_flags:
  Settings:
    --reference-frame: {takes: 1, default: null}
    --fallback-reference-frame: {takes: 1, default: null}
    --reference-frame-grace-s: {takes: 1, default: null}
    --gripper-frame: {takes: 1, default: null}
    --sample-rate-hz: {takes: 1, default: null}
    --pose-convention: {takes: 1, default: null}
    --gaze-frame: {takes: 1, default: null}
    --gaze-frame-convention: {takes: 1, default: null}
    --jump-m: {takes: 1, default: null}
    --jump-deg: {takes: 1, default: null}
    --max-tf-gap-s: {takes: 1, default: null}
    --tf-backend: {takes: 1, default: null}
    --pose-topic: {takes: 1, default: null}
    --robot-model: {takes: 1, default: null}
    --dh-convention: {takes: 1, default: null}
    --tool-in-gripper: {takes: 7, default: null}
    --joint-states-topic: {takes: 1, default: null}
    --joint-commands-topic: {takes: 1, default: null}
    --joint-units: {takes: 1, default: null}
    --mocap-topic: {takes: 1, default: null}
    --mocap-frame: {takes: 1, default: null}
    --mocap-origin-frame: {takes: 1, default: null}
    --mocap-body: {takes: 1, default: null}
    --mocap-base-body: {takes: 1, default: null}
    --mocap-base-topic: {takes: 1, default: null}
    --max-gap-s: {takes: 1, default: null}
    --mocap-clock-offset-s: {takes: 1, default: null}
    --mocap-units: {takes: 1, default: null}
    --mocap-axes: {takes: 1, default: null}
    --mocap-quaternion-order: {takes: 1, default: null}
    --mocap-inverted: {takes: 1, default: null}
    --pose-body: {takes: 1, default: null}
    --pose-units: {takes: 1, default: null}
    --time-units: {takes: 1, default: null}
    --angle-units: {takes: 1, default: null}
    --euler-order: {takes: 1, default: null}
    --mocap-in-reference: {takes: 7, default: null}
    --gripper-in-body: {takes: 7, default: null}
    --mocap-delay-s: {takes: 1, default: null}
    --position-uncertainty-m: {takes: 1, default: null}
    --orientation-uncertainty-deg: {takes: 1, default: null}
    --calibration-source: {takes: 1, default: null}
    --calibrated-for: {takes: +, default: null}
    --position-tolerance-m: {takes: 1, default: null}
    --orientation-tolerance-deg: {takes: 1, default: null}
    --judged-statistic: {takes: 1, default: null}
    --judged-samples: {takes: 1, default: null}
    --min-coverage: {takes: 1, default: null}
    --output-dir: {takes: 1, default: null}
    --test-conditions: {takes: 1, default: null}
    --mesh-resource: {takes: 1, default: null}
    --mesh-yaw-offset-deg: {takes: 1, default: null}
  SimSettings:
    --seed: {takes: 1, default: null}
    --duration-s: {takes: 1, default: null}
    --start-stamp-s: {takes: 1, default: null}
    --motion: {takes: 1, default: null}
    --trajectory: {takes: 1, default: null}
    --fault: {takes: +, default: null}
    --true-model: {takes: 1, default: null}
    --true-gripper-link: {takes: 1, default: null}
    --moving-joints: {takes: +, default: null}
    --tf-rate-hz: {takes: 1, default: null}
    --feedback-jitter-s: {takes: 1, default: null}
    --feedback-step-deg: {takes: 1, default: null}
    --sway-m: {takes: 1, default: null}
    --position-bias-m: {takes: +, default: null}
    --mocap-rate-hz: {takes: 1, default: null}
    --position-noise-m: {takes: 1, default: null}
    --orientation-noise-deg: {takes: 1, default: null}
    --true-mocap-in-reference: {takes: 7, default: null}
    --true-gripper-in-body: {takes: 7, default: null}
    --true-mocap-delay-s: {takes: 1, default: null}
    --occlusions-s: {takes: +, default: null}
    --lost-marker: {takes: 1, default: null}
    --outlier-share: {takes: 1, default: null}
    --marker-bodies: {takes: 1, default: null}
    --mocap-output: {takes: 1, default: null}
