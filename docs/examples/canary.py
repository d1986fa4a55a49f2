"""A canary release from end to end: three toy replicas count their traffic, and a gate adds the counts and polls.

    python canary.py http://127.0.0.1:8000 good

It exits with 0 if the canary is promoted, 3 if it is stopped, and 4 if the time runs out. docs/monitoring.md explains.
"""

import argparse
import json
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.request import Request, urlopen

import numpy as np

from rocserve import bin_scores

# How far apart each model puts the classes. These make ROC AUCs of 0.89, 0.90 and 0.83.
SEPARATIONS = {"stable": 1.73, "good": 1.81, "bad": 1.35}
CANARY_SHARE = 0.1
PAYMENTS_AN_HOUR = 4_000
MOST_HOURS = 100


class Replica(HTTPServer):
    """A stand-in for a model server. It keeps no rows: only a count for each arm, label and edge."""

    def __init__(self, canary, seed):
        super().__init__(("127.0.0.1", 0), CountsPage)
        self.canary, self.random, self.counts = canary, np.random.default_rng(seed), Counter()
        Thread(target=self.serve_forever, daemon=True).start()

    def serve_an_hour(self):
        is_canary = self.random.random(PAYMENTS_AN_HOUR) < CANARY_SHARE
        fraud = self.random.random(PAYMENTS_AN_HOUR) < 0.05
        separation = np.where(is_canary, SEPARATIONS[self.canary], SEPARATIONS["stable"])
        scores = 1 / (1 + np.exp(2 - self.random.normal(separation * fraud)))
        arms = np.where(is_canary, "canary", "stable")
        self.counts.update(zip(arms.tolist(), fraud.tolist(), bin_scores(scores).tolist(), strict=True))


class CountsPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(list(self.server.counts.items())).encode())

    def log_message(self, *_):
        pass


def fetch(request):
    with urlopen(request, timeout=60) as response:
        return json.load(response)


def poll(service, replicas):
    """The comparison on all traffic so far. `replicas` are the addresses of their counts."""
    total = Counter()
    for replica in replicas:
        total.update({tuple(cell): count for cell, count in fetch(replica)})
    arms, labels, edges = zip(*total, strict=True)
    counts = {"arms": arms, "labels": labels, "scores": edges, "counts": list(total.values()), "binned": True}
    gate = {"baseline": "stable", "margin": 0.02, "decide_on": ["auc"], "sequential": True, "max_points": 0}
    return fetch(
        Request(f"{service}/compare", json.dumps(counts | gate).encode(), {"Content-Type": "application/json"})
    )


def main(service, canary):
    replicas = [Replica(canary, seed) for seed in range(3)]
    for hour in range(1, MOST_HOURS + 1):
        for replica in replicas:
            replica.serve_an_hour()
        answer = poll(service, [f"http://127.0.0.1:{replica.server_port}/counts" for replica in replicas])
        if answer["verdict"] != "inconclusive":
            change, is_worse = answer["comparisons"][0]["auc"], answer["verdict"] == "worse"
            print(f"Hour {hour}, {answer['data']['rows']:,} payments: {'stopped' if is_worse else 'promoted'}.")
            print("The ROC AUC differs by {value:+.3f} [{low:+.3f}, {high:+.3f}].".format(**change))
            return 3 if is_worse else 0
    print(f"Still inconclusive after {MOST_HOURS} hours.")
    return 4


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("service", help="the address of a running rocserve")
    parser.add_argument("canary", choices=["good", "bad"])
    sys.exit(main(**vars(parser.parse_args())))
