# SPDX-License-Identifier: GPL-2.0
name: rdma-dca
description: Run a command against a software RDMA device, and say why it failed

inputs:
  run:
    description: The command, for bash. It gets DCA_DEVICE, DCA_ADDRESS and DCA_GID_INDEX
    required: true
  fail-on:
    description: Findings that fail the step, of leak, qp-error, unfired-rule and misuse, which turns strict mode on
    default: ''
  timeout:
    description: Seconds after which the command is examined and ended
    default: '1800'
  kernel:
    description: Use a guest with this kernel, such as 6.12, even if the runner's could load the module
    default: ''
  artifact:
    description: The name under which the evidence of a failure is uploaded, unique within a workflow run
    default: rdma-dca-evidence

runs:
  using: composite
  steps:
    - shell: bash
      env:
        DCA_RUN: ${{ inputs.run }}
        DCA_FAIL_ON: ${{ inputs.fail-on }}
        DCA_TIMEOUT: ${{ inputs.timeout }}
        DCA_KERNEL: ${{ inputs.kernel }}
      run: >-
        "$GITHUB_ACTION_PATH/tests/vm/ci-step" --out "$RUNNER_TEMP/rdma-dca-evidence"
        --kernel "$DCA_KERNEL" --fail-on "$DCA_FAIL_ON" --timeout "$DCA_TIMEOUT"
        -- bash -eo pipefail -c "$DCA_RUN"
    - if: failure()
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/rdma-dca-evidence
