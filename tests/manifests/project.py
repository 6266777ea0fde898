"""A folder with a manifest, and ways to build it."""

import json
import time
from pathlib import Path

from harness import convert, graphkiln, start


def manifest_of(models):
    tables = (
        "".join(f"{key} = {json.dumps(value, default=str)}\n" for key, value in model.items())
        for model in models
    )
    return "".join(f"[[model]]\n{table}" for table in tables)


class Project:
    def __init__(self, folder, *models):
        self.folder, self.models = folder, models
        self.cache = folder / "cache"
        self.manifest = folder / "kiln.toml"
        self.manifest.write_text(manifest_of(models))

    def arguments(self, *flags):
        return ["build", self.manifest, "--cache-dir", self.cache, "--json", *map(str, flags)]

    def build(self, *flags, expect=0, **options):
        """Returns each model's entry by its output."""
        done = graphkiln(*self.arguments(*flags), expect=expect, **options)
        return {model["output"]: model for model in json.loads(done.stdout)["models"]}

    def statuses(self, *flags, **options):
        return [model["status"] for model in self.build(*flags, **options).values()]

    def start(self, *flags):
        return start(*self.arguments(*flags))

    def assert_as_lone_conversions(self, *outputs):
        for model in self.models:
            if not outputs or model["output"] in outputs:
                written = (self.folder / model["output"]).read_bytes()
                assert written == self._lone_conversion(dict(model)), model["output"]

    def _lone_conversion(self, model):
        source, _ = self.folder / model.pop("source"), model.pop("output")
        if "calibration" in model:
            model["calibration"] = self.folder / model["calibration"]
        flags = [
            f"--{key}" if value is True else f"--{key}={value}" for key, value in model.items()
        ]
        return convert(source, self.folder / "lone.tflite", *flags).read_bytes()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def hung_processes(folder):
    """The ids of the worker that the plugin `hang` has stopped, and of its child."""
    marker = folder / "started"
    line = wait_for(lambda: marker.exists() and marker.read_text())
    return [int(word) for word in line.split()]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True
