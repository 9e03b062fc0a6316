"""An ordinary user on the rig's edge, with a folder of their own on HDFS."""

import json
import uuid
from contextlib import contextmanager
from itertools import pairwise

from support import rig_settings as site
from support.commands import COMMAND, finish
from support.hosts import make_folder
from support.rig import USER

# Bash reads $BASH_ENV before the launcher of a task's Python, so this needs no Python on the workers.
_GATE = """
if [[ $0 == *pydoop-jobs.sh ]] && ! mkdir "{gate}/passed-$HOSTNAME" 2>/dev/null; then
    : >"{gate}/held-$HOSTNAME"
    until [[ -e {gate}/open ]]; do sleep 0.2; done
fi
"""


class RigClient:
    def __init__(self, rig):
        self.rig = rig
        self._name = f"test-{uuid.uuid4().hex[:8]}"
        self.folder = f"/user/{USER}/{self._name}"
        self._summary = f"/home/{USER}/{self._name}.json"
        rig.webhdfs("PUT", self.folder, "op=MKDIRS")

    def start(self, *arguments):
        command = [*COMMAND, *arguments, "--summary", self._summary]
        return self.rig.hosts["edge"].start(USER, *command, env=self.rig.environment)

    def run(self, *arguments):
        return finish(self.start(*arguments), timeout=600)

    def summary(self):
        """Of the last run."""
        return json.loads(self.rig.hosts["edge"].file(self._summary).read_text())

    def put(self, content, holders=site.WORKERS * 2, replicas=2):
        """One file, with a block for each of `holders`. A block's first replica is on that worker."""
        path = f"{self.folder}/in.log"
        borders = [len(content) * number // len(holders) for number in range(len(holders) + 1)]
        parts = [path, *(f"{path}.{number}" for number in range(1, len(holders)))]
        query = f"op=CREATE&user.name={USER}&namenoderpcaddress={site.NAME_SERVICE}&replication={replicas}"
        for part, holder, (start, end) in zip(parts, holders, pairwise(borders), strict=True):
            address = f"{holder}:{site.DATANODE_WEB}/webhdfs/v1{part}?{query}"
            self.rig.http(address, "--upload-file", "-", body=content[start:end])
        if parts[1:]:
            self.rig.webhdfs("POST", path, f"op=CONCAT&sources={','.join(parts[1:])}")
        return path

    def get(self, path, target):
        """Copies a folder of HDFS to this machine."""
        target.mkdir()
        for entry in json.loads(self.rig.webhdfs("GET", path, "op=LISTSTATUS"))["FileStatuses"]["FileStatus"]:
            name = entry["pathSuffix"]
            if entry["type"] == "DIRECTORY":
                self.get(f"{path}/{name}", target / name)
            else:
                (target / name).write_bytes(self.rig.webhdfs("GET", f"{path}/{name}", "op=OPEN"))
        return target

    def application(self, name):
        return self.rig.yarn(f"ws/v1/cluster/apps/{name}")["app"]

    @contextmanager
    def held_run(self, *arguments):
        """Gives a run in which each worker has finished one map, and its other maps wait until afterwards."""
        gate = site.SHARED / self._name
        marks = self.rig.shared_file(gate)
        make_folder(marks, "yarn")
        (marks / "gate.sh").write_text(_GATE.format(gate=gate))
        (marks / "gate.sh").chmod(0o644)
        flags = [f"-Dmapreduce.map.env=BASH_ENV={gate}/gate.sh", "-Dmapreduce.map.speculative=false"]
        run = HeldRun(self.rig, self.start(*arguments, *flags), marks)
        try:
            self.rig.wait_for("the first maps", run.is_held)
            yield run
        except BaseException:
            run.process.kill()
            raise
        finally:
            (marks / "open").touch()


class HeldRun:
    def __init__(self, rig, process, marks):
        self._rig, self.process, self._marks = rig, process, marks
        self.master_host = None

    def workers(self, mark="held"):
        return {path.name.partition("-")[2] for path in self._marks.glob(f"{mark}-*")}

    def is_held(self):
        assert self.process.poll() is None, finish(self.process)
        if len(self.workers()) < 2:  # so that one of them is not the application master's
            return False
        [application] = self._rig.yarn("ws/v1/cluster/apps?states=RUNNING")["apps"]["app"]
        self.master_host = application["amHostHttpAddress"].partition(":")[0]
        [job] = self._rig.yarn(f"proxy/{application['id']}/ws/v1/mapreduce/jobs")["jobs"]["job"]
        return job["mapsCompleted"] == len(self.workers("passed"))
