# Copy to .github/workflows/mcpvet.yml. Replace OWNER and COMMIT with where you keep mcpvet and the commit that you reviewed.
name: MCP servers

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * *" # a server can change while the repository does not

permissions:
  contents: read

jobs:
  mcpvet:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: OWNER/mcpvet@COMMIT
        with:
          command: npx -y @modelcontextprotocol/server-filesystem .
          timeout: 2m
          diff: mcp/filesystem.baseline.json

      - name: Upload to code scanning, also when the scan failed the job
        if: ${{ !cancelled() && hashFiles('mcpvet.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: mcpvet.sarif
          category: mcpvet
