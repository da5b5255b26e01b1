name: mcpvet
description: Review what a pull request makes coding agents do, or scan an MCP server. With no input, it gates the repository.
branding:
  icon: shield
  color: blue

inputs:
  command:
    description: Start this stdio server in the sandbox; an npx or uvx command is fetched first. Shell-style quoting, but no shell. Give at most one target; the default is the repository.
  url:
    description: Scan the remote server at this URL.
  static:
    description: Scan this saved JSON file or folder.
  config:
    description: Scan these client configuration files or project folders, one a line. A folder's hooks, settings and skills are scanned too.
  source:
    description: Scan this source tree.
  package:
    description: Scan this package, such as npm:NAME@VERSION.
  skill:
    description: Scan this skill, folder of skills or plugins, or archive of either.
  since:
    description: The git revision to compare the repository with. With no target and no diff, it is the base of the pull request or push.
  diff:
    description: The committed baseline to compare with.
  policy:
    description: The policy file. On a pull request, it is read from the base.
  fail-on:
    description: The lowest severity that fails the job (critical, high, medium, low or none). By default the policy's, or high.
  timeout:
    description: The time allowed for one server, such as 90s.
  headers:
    description: "HTTP headers for a URL, one a line, as in 'Authorization: Bearer TOKEN'."
  oauth-client-id:
    description: Sign in to a URL as this client, with the client-credentials grant.
  oauth-client-secret:
    description: That client's secret. Take it from the repository's secrets.
  oauth-issuer:
    description: The only authorization server that may be given the secret.
  oauth-scope:
    description: The scopes to ask for, in place of those that the server wants.
  fetch:
    description: With 'true', install the package that an npx or uvx command names, read its code, and list it in the sandbox.
    default: 'false'
  sandbox-network:
    description: With 'true', let the confined server use the network. The runner's files stay closed.
    default: 'false'
  sandbox-read:
    description: Further files or folders that the confined server may read, one a line.
  unconfined:
    description: With 'true', run the command with the job's rights and no sandbox. Runners for macOS and Windows need it.
    default: 'false'
  origin:
    description: The name that the report gives to the machine or repository.
  verbose:
    description: With 'true', show every finding in full in the log and the job summary.
    default: 'false'
  env:
    description: Variables for a command, one a line. NAME passes on the value that the step has; NAME=value sets one.
  args:
    description: Further arguments for mcpvet, one a line, such as -allow-remote-network.
  sarif-file:
    description: Where to write SARIF.
    default: mcpvet.sarif
  working-directory:
    description: The folder that the paths above start from.
    default: .

outputs:
  exit-code:
    description: 0 for a pass, 1 for no scan, 2 for findings, 3 for an incomplete scan.
    value: ${{ steps.scan.outputs.exit-code }}
  sarif-file:
    description: The path of the SARIF file. Empty if there was no scan.
    value: ${{ steps.scan.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    # The job's own Go settings are meant for its code, not for this build.
    - name: Build mcpvet
      shell: bash
      run: |
        unset GOOS GOARCH GOFLAGS
        CGO_ENABLED=0 GOWORK=off go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/mcpvet-action/" .

    # Inputs reach the script only as variables: an expression in "run" would be pasted into its source.
    - name: Scan
      id: scan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_STATIC: ${{ inputs.static }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_PACKAGE: ${{ inputs.package }}
        INPUT_SKILL: ${{ inputs.skill }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_HEADERS: ${{ inputs.headers }}
        INPUT_OAUTH_CLIENT_ID: ${{ inputs.oauth-client-id }}
        INPUT_OAUTH_CLIENT_SECRET: ${{ inputs.oauth-client-secret }}
        INPUT_OAUTH_ISSUER: ${{ inputs.oauth-issuer }}
        INPUT_OAUTH_SCOPE: ${{ inputs.oauth-scope }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_SANDBOX_NETWORK: ${{ inputs.sandbox-network }}
        INPUT_SANDBOX_READ: ${{ inputs.sandbox-read }}
        INPUT_UNCONFINED: ${{ inputs.unconfined }}
        INPUT_ORIGIN: ${{ inputs.origin }}
        INPUT_VERBOSE: ${{ inputs.verbose }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        PUSH_BASE: ${{ github.event.before }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/scan.sh"
