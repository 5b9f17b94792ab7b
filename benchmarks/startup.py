"""What `import cymedoids` adds to `import numpy`, in fresh processes with cached bytecode."""

import os
import statistics
import subprocess
import sys
import tempfile

from harness import duration, header, row

PROGRAM = """
from time import perf_counter as now
start = now()
import numpy
middle = now()
import cymedoids
end = now()
cymedoids.kmedoids([0, 1, 9], 2)
print(middle - start, end - middle, now() - end)
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        env = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        runs = [
            subprocess.check_output([sys.executable, "-c", PROGRAM], env=env) for _ in range(16)
        ]
    header("`import numpy`", "Then `import cymedoids`", "Then a first tiny fit")
    columns = zip(*(map(float, run.split()) for run in runs[1:]), strict=True)
    row(*(duration(statistics.median(column)) for column in columns))
