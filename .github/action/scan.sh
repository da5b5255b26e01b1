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
# SARIF from the checkout or an earlier step must not pass for this scan's. mcpvet refuses to replace any other
# file, or one in a folder that a link in the checkout leads to.
linked=false
for ((folder_end = ${#PWD} + 1; folder_end < ${#sarif}; folder_end++)); do
	if [ "${sarif:folder_end:1}" = / ] && [ -L "${sarif:0:folder_end}" ]; then linked=true; fi
done
if ! $linked && { [ -L "$sarif" ] || grep -qs '"runs"' "$sarif"; }; then rm -f "$sarif"; fi

args=(-format=text "-sarif-out=$sarif")

# each_line PREFIX TEXT adds an argument for each line that is not blank.
each_line() {
	local line
	while read -r line; do
		line=${line%$'\r'}
		if [ -n "$line" ]; then args+=("$1$line"); fi
	done <<<"$2"
}

# has_commit ID fetches a commit if the checkout lacks it, and fails if it cannot.
has_commit() {
	local depth=--no-tags
	if [ "$(git rev-parse --is-shallow-repository 2>/dev/null)" = true ]; then depth=--depth=1; fi
	git cat-file -e "$1^{commit}" 2>/dev/null || git fetch --quiet --no-recurse-submodules "$depth" origin "$1" 2>/dev/null
}

# The checkout of a pull request is a merge. Its first parent can be newer than the base that the event names.
base=${PULL_REQUEST_BASE:-}
if [ -n "$base" ] && [[ ${GITHUB_REF:-} == refs/pull/*/merge ]] && [ "$(git rev-parse HEAD 2>/dev/null)" = "${GITHUB_SHA:-}" ]; then
	base=$(git cat-file commit HEAD | awk '/^$/ { done = 1 } !done && $1 == "parent" { print $2; done = 1 }')
fi

# A target or a baseline can also be given among the further arguments.
further=$'\n'$(printf '%s' "${INPUT_ARGS:-}" | tr -d ' \t\r' | sed 's/^--\(.\)/-\1/; s/=.*//')$'\n'
has_flag() {
	local name
	for name; do if [[ $further == *$'\n'-$name$'\n'* ]]; then return 0; fi; done
	return 1
}

since=${INPUT_SINCE:-}
config=${INPUT_CONFIG:-}
if [ -z "${INPUT_COMMAND:-}${INPUT_URL:-}${INPUT_STATIC:-}$config${INPUT_SOURCE:-}${INPUT_PACKAGE:-}${INPUT_SKILL:-}${INPUT_IMAGE:-}" ] &&
	! has_flag - command url http sse static config discover source package skill image shadow-dir; then
	config=.
	if [ -z "$since${INPUT_DIFF:-}" ] && ! has_flag since diff baseline list; then
		since=$base
		# A new branch has no earlier commit, and a forced push may have removed it. All is then scanned.
		if [ -z "$since" ] && [[ ${PUSH_BASE:-} == *[1-9a-f]* ]] && has_commit "$PUSH_BASE"; then since=$PUSH_BASE; fi
	fi
fi
if [[ $since =~ ^[0-9a-f]{40,64}$ ]]; then has_commit "$since" || true; fi # otherwise mcpvet says what to fetch
if [ -n "$config" ] && [ "${INPUT_FETCH:-}" != true ] && ! has_flag allow-remote-network allow-local-execution fetch; then
	args+=(-config-only)
fi

# in_base PATH prints a file as the base has it.
in_base() {
	case $1 in
	/*) git cat-file blob "$base:${1#"$(git rev-parse --show-toplevel)"/}" ;;
	*) git cat-file blob "$base:./$1" ;;
	esac 2>/dev/null
}

# in_checkout PATH fails for a file that no pull request can have written.
in_checkout() { git ls-files --error-unmatch -- "$1" >/dev/null 2>&1; }

# A pull request must not excuse itself. With -since, mcpvet reads the policy from that revision.
policy=${INPUT_POLICY:-}
notes=()
if [ -n "$base" ] && [ -z "$since" ] && [ -n "$policy" ] && in_checkout "$policy"; then
	if ! has_commit "$base"; then
		echo "::error title=mcpvet::The policy is read from the base, which could not be fetched. Give actions/checkout fetch-depth: 2."
		exit 1
	fi
	in_base "$policy" >"$scratch/policy.json" || echo '{}' >"$scratch/policy.json"
	if ! cmp -s "$policy" "$scratch/policy.json"; then notes+=("This pull request edits the policy. The scan used that of the base."); fi
	policy=$scratch/policy.json
fi
if [ -n "$base" ] && [ -n "${INPUT_DIFF:-}" ] && in_checkout "$INPUT_DIFF"; then
	if ! has_commit "$base"; then
		notes+=("The base could not be fetched, so it is not known whether this pull request edits the baseline.")
	elif ! git diff --quiet --no-ext-diff --no-textconv "$base" HEAD -- "$INPUT_DIFF"; then
		notes+=("This pull request edits the baseline, and so approves its own changes. Review that file.")
	fi
fi

if [ -n "${INPUT_COMMAND:-}" ]; then args+=("-command=$INPUT_COMMAND"); fi
each_line -url= "${INPUT_URL:-}"
each_line -static= "${INPUT_STATIC:-}"
each_line -config= "$config"
each_line -since= "$since"
each_line -source= "${INPUT_SOURCE:-}"
each_line -package= "${INPUT_PACKAGE:-}"
each_line -skill= "${INPUT_SKILL:-}"
each_line -diff= "${INPUT_DIFF:-}"
each_line -policy= "$policy"
each_line -fail-on= "${INPUT_FAIL_ON:-}"
each_line -timeout= "${INPUT_TIMEOUT:-}"
each_line -env= "${INPUT_ENV:-}"
each_line -fetch= "${INPUT_FETCH:-}"
each_line -sandbox-network= "${INPUT_SANDBOX_NETWORK:-}"
each_line -sandbox-read= "${INPUT_SANDBOX_READ:-}"
each_line -unconfined= "${INPUT_UNCONFINED:-}"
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
	for note in ${notes[@]+"${notes[@]}"}; do printf '**%s**\n\n' "$note"; done
	LC_ALL=C awk '
		(size += length($0) + 5) > 900000 { print "\nThe report is too long for this page; the log has all of it."; exit }
		{ print "    " $0 }
	' "$scratch/report"
	echo
} >>"$GITHUB_STEP_SUMMARY"

for note in ${notes[@]+"${notes[@]}"}; do echo "::warning title=mcpvet::$note"; done
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
if [ "$code" != 1 ] && [ -f "$sarif" ]; then echo "sarif-file=$sarif" >>"$GITHUB_OUTPUT"; fi
if [ "$code" != 0 ]; then echo "::error title=mcpvet::Exit code $code: $outcome. See the job summary."; fi
exit "$code"
