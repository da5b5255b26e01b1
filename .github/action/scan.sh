#!/usr/bin/env bash
# The scan step of action.yml. It keeps to bash 3.2, which macOS runners have.
set -euo pipefail

scratch=$(mktemp -d "$RUNNER_TEMP/mcpvet.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

sarif=${INPUT_SARIF_FILE:-mcpvet.sarif}
case $sarif in
*$'\n'* | *$'\r'*)
	echo "::error::sarif-file must be one line"
	exit 1
	;;
/* | ?:*) ;;
*) sarif=$(pwd -W 2>/dev/null || pwd)/$sarif ;; # -W gives a Windows path in Git Bash
esac
mkdir -p "$(dirname "$sarif")"
rm -f "$sarif" # a file from the checkout or an earlier step must not pass for this scan's

args=(-format=text "-sarif-out=$sarif")

# each_line PREFIX TEXT adds an argument for each line that is not blank.
each_line() {
	local line
	while read -r line; do
		line=${line%$'\r'}
		if [ -n "$line" ]; then args+=("$1$line"); fi
	done <<<"$2"
}

if [ -n "${INPUT_COMMAND:-}" ]; then args+=("-command=$INPUT_COMMAND"); fi
each_line -url= "${INPUT_URL:-}"
each_line -static= "${INPUT_STATIC:-}"
each_line -config= "${INPUT_CONFIG:-}"
each_line -source= "${INPUT_SOURCE:-}"
each_line -package= "${INPUT_PACKAGE:-}"
each_line -skill= "${INPUT_SKILL:-}"
each_line -diff= "${INPUT_DIFF:-}"
each_line -policy= "${INPUT_POLICY:-}"
each_line -fail-on= "${INPUT_FAIL_ON:-}"
each_line -timeout= "${INPUT_TIMEOUT:-}"
each_line -env= "${INPUT_ENV:-}"
each_line -fetch= "${INPUT_FETCH:-}"
each_line -origin= "${INPUT_ORIGIN:-}"
each_line -verbose= "${INPUT_VERBOSE:-}"
if [ -n "${INPUT_OAUTH_CLIENT_ID:-}" ]; then
	args+=(-oauth-grant=client-credentials "-oauth-client-id=$INPUT_OAUTH_CLIENT_ID")
	export MCPVET_OAUTH_CLIENT_SECRET=${INPUT_OAUTH_CLIENT_SECRET:-${MCPVET_OAUTH_CLIENT_SECRET:-}}
fi
each_line -oauth-issuer= "${INPUT_OAUTH_ISSUER:-}"
each_line -oauth-scope= "${INPUT_OAUTH_SCOPE:-}"
if [ -n "${INPUT_HEADERS:-}" ]; then
	printf '%s\n' "$INPUT_HEADERS" >"$scratch/headers" # out of the process list
	args+=("-header=@$scratch/headers")
fi
each_line "" "${INPUT_ARGS:-}"

code=0
"$RUNNER_TEMP/mcpvet-action/mcpvet" "${args[@]}" >"$scratch/report" 2>&1 </dev/null || code=$?
cat "$scratch/report"

case $code in
0) outcome="passed" ;;
2) outcome="findings need a look" ;;
3) outcome="the scan is incomplete" ;;
*) outcome="there was no scan" ;;
esac

# Unlike a fence, an indented block cannot be closed by the text in it. GitHub takes 1 MiB from a step.
{
	printf '### mcpvet: %s\n\n' "$outcome"
	LC_ALL=C awk '
		(size += length($0) + 5) > 900000 { print "\nThe report is too long for this page; the log has all of it."; exit }
		{ print "    " $0 }
	' "$scratch/report"
	echo
} >>"$GITHUB_STEP_SUMMARY"

echo "exit-code=$code" >>"$GITHUB_OUTPUT"
if [ -f "$sarif" ]; then echo "sarif-file=$sarif" >>"$GITHUB_OUTPUT"; fi
if [ "$code" != 0 ]; then echo "::error title=mcpvet::Exit code $code: $outcome. See the job summary."; fi
exit "$code"
