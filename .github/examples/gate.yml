# Copy to .github/workflows/agent-gate.yml. Replace OWNER and COMMIT with where you keep mcpvet and the commit that you reviewed.
# To let a wanted change through, a reviewer adds the label "agent-change-approved". It holds until the next push.
name: Agent gate

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: read

jobs:
  mcpvet:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # the merge and its base
          persist-credentials: false

      - uses: OWNER/mcpvet@COMMIT
        with:
          # Only the run that the label starts is lenient, so the label approves the commit that the reviewer saw.
          fail-on: ${{ github.event.label.name == 'agent-change-approved' && 'critical' || '' }}
