"""Starts a run and waits for its result with plain requests, using only the standard library.

    python3 examples/python/wait.py "What is the heading of https://example.com?"
"""

import json
import os
import sys
import urllib.error
import urllib.request
import uuid

SERVER = os.environ.get("PORTHOLE_SERVER", "http://127.0.0.1:7380")
HEADERS = {"Authorization": "Bearer " + os.environ.get("PORTHOLE_TOKEN", ""), "Content-Type": "application/json"}


def call(path: str, body: object = None) -> dict:
    data = None if body is None else json.dumps(body).encode()
    try:
        with urllib.request.urlopen(urllib.request.Request(SERVER + path, data, HEADERS)) as response:
            return json.load(response)
    except urllib.error.HTTPError as refusal:
        sys.exit(json.load(refusal)["error"]["message"])
    except urllib.error.URLError as failure:
        sys.exit(f"No service answers at {SERVER}; start porthole serve ({failure.reason})")


# With a key, a request that is sent again attaches to the run that it started.
run = call("/operator/runs?wait=30", {"task": sys.argv[1], "idempotency_key": str(uuid.uuid4())})
while not run.get("done"):
    run = call(f"/operator/runs/{run['run_id']}?wait=30")

print(run["final_result"])
sys.exit(0 if run["success"] else run.get("errors") or 1)
