"""Starts `hitherto ui`, and asks its GraphQL API what the pages ask."""

import socket
import subprocess
import sys
import time

import psutil
import requests

PATIENCE_SECONDS = 300
LOCATION = "dagster_hitherto.workspace"
REPOSITORY = f'repositoryLocationName: "{LOCATION}", repositoryName: "__repository__"'
GRAPH = """{assetNodes {
    assetKey {path}
    partitionKeys
    assetPartitionStatuses {... on DefaultPartitionStatuses {materializedPartitions}}
    assetChecksOrError {... on AssetChecks {checks {name partitionStatuses {... on AssetCheckDefaultPartitionStatuses {
        failedPartitions executionFailedPartitions skippedPartitions inProgressPartitions
    }}}}}
}}"""
REPORT = """{assetsLatestInfo(assetKeys: [{path: ["shop", "report"]}]) {
    latestRun {id status endTime} latestMaterialization {runId timestamp}
}}"""


def eventually(look):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(2)
    return found


class Ui:
    def __init__(self, shop):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.shop, self.url = shop, f"http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "dagster_hitherto", "ui", str(shop.path), "--port", str(port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def ask(self, query, **variables):
        request = {"query": query, "variables": variables}
        answer = requests.post(f"{self.url}/graphql", json=request, timeout=PATIENCE_SECONDS).json()
        assert "errors" not in answer, answer["errors"]
        (value,) = answer["data"].values()
        return value

    def cutoffs(self):
        return max((node["partitionKeys"] for node in self.ask("{assetNodes {partitionKeys}}")), default=[])

    def backfills(self):
        found = self.ask("{partitionBackfillsOrError {... on PartitionBackfills {results {status}}}}")
        return [backfill["status"] for backfill in found["results"]]

    def faults(self):
        """Each asset and cutoff that is not green, and each check and cutoff that is neither green nor grey."""
        found = set()
        for node in self.ask(GRAPH):
            name, green = node["assetKey"]["path"][-1], node["assetPartitionStatuses"]["materializedPartitions"]
            found |= {(name, key) for key in node["partitionKeys"] if key not in green}
            for check in node["assetChecksOrError"]["checks"]:
                found |= {(check["name"], key) for keys in (check["partitionStatuses"] or {}).values() for key in keys}
        return found if self.shows_report() else found | {("report", None)}

    def shows_report(self):
        """The pages' own rule for an asset without partitions."""
        (report,) = self.ask(REPORT)
        run, made = report["latestRun"], report["latestMaterialization"]
        if not made or made["runId"] == run["id"]:
            return bool(made)
        return run["status"] == "FAILURE" and float(made["timestamp"]) > 1000 * run["endTime"]

    def launch_range(self, first, last):
        job = {"repositoryLocationName": LOCATION, "repositoryName": "__repository__", "jobName": "shop_backtest"}
        ends = {"start": first, "end": last}
        tags = [{"key": f"dagster/asset_partition_range_{end}", "value": key} for end, key in ends.items()]
        parameters = {"selector": job, "executionMetadata": {"tags": tags}}
        return self.run("mutation($it: ExecutionParams!) {launchRun(executionParams: $it)", it=parameters)

    def run(self, mutation, **variables):
        """Sends a mutation that lacks only its fields, and gives the run that it launched, once that has ended."""
        fields = "{... on LaunchRunSuccess {run {id}} ... on Error {message}}}"
        launched = self.ask(mutation + fields, **variables)
        assert "run" in launched, launched
        return self.ended(launched["run"])

    def latest_run(self):
        return self.ask("{runsOrError(limit: 1) {... on Runs {results {id}}}}")["results"][0]

    def ended(self, run):
        def look():
            now = self.ask("query($id: ID!) {runOrError(runId: $id) {... on Run {id status}}}", **run)
            return now["status"] in ("SUCCESS", "FAILURE") and now

        return eventually(look)

    def stop(self):
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE_SECONDS)
        return [each for each in psutil.wait_procs(family, timeout=5)[1] if each.status() != psutil.STATUS_ZOMBIE]
