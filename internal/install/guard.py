"""Runs pip with the arguments given, for mcpvet; see install.go for why."""

import copy
import json
import os
import sys

from pip._internal.cli.main import main
from pip._internal.index.package_finder import PackageFinder
from pip._internal.metadata import select_backend
from pip._internal.models.format_control import FormatControl
from pip._vendor.packaging.utils import canonicalize_name

LEFT_OUT = os.environ["MCPVET_LEFT_OUT"].split()
STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.startfile"}


def start_no_program(event, _):
    """pip builds a package, and clones a repository, only in other processes."""
    if event in STARTS:
        raise PermissionError("mcpvet lets pip start no program")


Distribution = select_backend().Distribution
all_dependencies = Distribution.iter_dependencies


def registry_dependencies(self, *args, **options):
    for wanted in all_dependencies(self, *args, **options):
        if wanted.url:
            refusal = {"name": wanted.name, "from": wanted.url, "by": f"{self.canonical_name}@{self.version}"}
            print("\nmcpvet-guard", json.dumps(refusal), flush=True)
        elif canonicalize_name(wanted.name) not in LEFT_OUT:
            yield wanted


find_best = PackageFinder.find_best_candidate
with_sdists = {}


def find_best_wheel(self, project_name, *args, **options):
    """Also says whether pip would have chosen an sdist, had it been allowed to."""
    if self not in with_sdists:
        finder = with_sdists[self] = copy.copy(self)
        finder.format_control = FormatControl()
        finder._all_candidates, finder._best_candidates = {}, {}
    best = find_best(with_sdists[self], project_name, *args, **options).best_candidate
    note = {"project": canonicalize_name(project_name), "wouldBuild": bool(best) and not best.link.is_wheel}
    print("\nmcpvet-guard", json.dumps(note), flush=True)
    return find_best(self, project_name, *args, **options)


PackageFinder.find_best_candidate = find_best_wheel
Distribution.iter_dependencies = registry_dependencies
sys.addaudithook(start_no_program)
sys.exit(main(sys.argv[1:]))
