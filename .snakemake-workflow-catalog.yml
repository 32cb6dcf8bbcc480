usage:
  mandatory-flags:
    desc: Neural jobs run one at a time on each GPU, or on the CPU where there is none.
    flags: --resources gpu=1
  software-stack-deployment:
    conda: true
  report: true
