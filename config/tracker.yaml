# Copy this file, take the # off what you want to change, and pass it as params_file:=PATH or to
# `sparse-tracker run --params-file PATH`. docs/parameters.md lists every parameter.
# Leave the rest out: a value given here overrides the preset's.
/**:
  ros__parameters:
    lost_timeout: 30.0
    # algorithm: sparse_cf
    # initial_roi: "200,120,80,160"
    # target_height: 1.7
    # osf:
    #   estimate_shape: false
