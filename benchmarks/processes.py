"""What a whole process costs, by the operating system's own accounting."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HITHERTO = Path(sys.executable).with_name("hitherto")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float

    def __str__(self):
        return f"{self.seconds:8.1f} s {self.cpu_seconds:8.1f} CPU s {self.peak_gb:6.2f} GB"


def cost_of(*command):
    start = time.perf_counter()
    environment = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} ended with {os.waitstatus_to_exitcode(status)}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9)
