"""Requests per second from many clients, with one worker and with two: `python -m tests.benchmarks.throughput`.

The clients are bare sockets on one event loop, so that they take as little of the machine as they can. The table
shows what they did take.
"""

import argparse
import asyncio
import re
import statistics
import time
from dataclasses import dataclass

import uvloop

from tests.server import running_server
from tests.web.wire import head, json_rows, scored_rows

# Rows in a request, and clients that each send the next as soon as they have an answer.
LOADS = ((300, 32), (20_000, 32), (1_000_000, 8))
COLUMNS = (
    "rows",
    "clients",
    "workers",
    "requests/s",
    "against one",
    "median ms",
    "99% ms",
    "server cores",
    "client cores",
)


@dataclass(frozen=True)
class Run:
    latencies: list[float]
    seconds: float
    server_cpu: float
    client_cpu: float

    @property
    def rate(self):
        return len(self.latencies) / self.seconds


async def client(server, request, until, latencies):
    loop = asyncio.get_running_loop()
    while time.perf_counter() < until:
        # A connection stays with the worker that accepted it. New ones go to whichever is free, which evens them out.
        reader, writer = await asyncio.open_connection(*server.address, limit=2**20)
        renew_at = loop.time() + 0.5
        while loop.time() < renew_at and (began := time.perf_counter()) < until:
            writer.write(request)
            reply = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", reply)[1]))
            assert reply.startswith(b"HTTP/1.1 200"), body
            latencies.append(time.perf_counter() - began)
        writer.close()
        await writer.wait_closed()


async def measure(server, request, clients, seconds):
    def clocks():
        return time.perf_counter(), sum(sum(each.cpu_times()[:2]) for each in server.family()), time.process_time()

    latencies, before = [], clocks()
    await asyncio.gather(*(client(server, request, before[0] + seconds, latencies) for _ in range(clients)))
    return Run(latencies, *(end - start for end, start in zip(clocks(), before, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="for each line of the table")
    seconds = parser.parse_args().seconds
    print("| " + " | ".join(COLUMNS) + " |\n" + "|---:" * len(COLUMNS) + "|")
    patient = {"ROCSERVE_QUEUE_SECONDS": 60}  # On a slow machine a wait shows as latency, instead of ending the run.
    with running_server("--workers", 1, env=patient) as one, running_server("--workers", 2, env=patient) as two:
        for rows, clients in LOADS:
            body = json_rows(*scored_rows(rows))
            request, runs = head(len(body)) + body, []
            for workers, server in enumerate((one, two), start=1):
                uvloop.run(measure(server, request, clients, seconds / 5))  # Warms up.
                runs.append(run := uvloop.run(measure(server, request, clients, seconds)))
                percentiles = statistics.quantiles(run.latencies, n=100, method="inclusive")
                print(
                    f"| {rows:,} | {clients} | {workers} | {run.rate:,.{0 if run.rate >= 100 else 1}f} "
                    f"| {run.rate / runs[0].rate:.2f}x | {percentiles[49] * 1000:.0f} | {percentiles[98] * 1000:.0f} "
                    f"| {run.server_cpu / run.seconds:.2f} | {run.client_cpu / run.seconds:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
