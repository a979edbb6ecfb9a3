"""Training and inference of both models at both sizes, on whatever device JAX finds."""

import os
import subprocess
import sys
import time

PARTS = (
    "compact_speed",
    "ucdt_speed tracking --rounds 3",
    "ucdt_speed training --rounds 2",
    "courtnet_speed inference --rounds 3",
    "courtnet_speed training --rounds 2",
)

began = time.monotonic()
# A process for each, so that each has all the memory; and JAX must leave PyTorch some of a GPU's.
environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
failed = []
for part in PARTS:
    print(f"\n{part}", flush=True)
    command = [sys.executable, "-m", *f"benchmarks.{part}".split()]
    if subprocess.run(command, env=environment, check=False).returncode:
        failed.append(part)
print(f"\nall parts took {time.monotonic() - began:.0f} s")
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
