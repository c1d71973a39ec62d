"""Prints the rate of a copy within the GPU, counting the bytes read and written. It is timed as the workloads are."""

import json
import statistics
import sys

from device import xp
from harness import Prepared
from run import timings

source = xp.sin(xp.arange(2**27, dtype=xp.float64))
target = xp.empty_like(source)
# By the driver, and by a kernel.
copies = [lambda: xp.copyto(target, source), lambda: xp.negative(source, out=target)]
seconds = min(statistics.median(timings(Prepared(lambda: None, copy, dict), float(sys.argv[1]))) for copy in copies)
print(json.dumps({"gb_per_s": 2 * source.nbytes / seconds / 1e9}))
