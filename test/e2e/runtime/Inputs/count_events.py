"""usage: count_events.py TRACE. Counts a trace's processes and phases, and lists the kernels that it names."""

import json
import sys
from pathlib import Path

events = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["traceEvents"]
names = [event["name"] for event in events]
processes = {event["pid"] for event in events}
print(f"{len(processes)} processes: {names.count('compile')} compile, {names.count('kernel')} kernel")
print(json.dumps(sorted({event["name"] for event in events if "grid" in event["args"]})))
