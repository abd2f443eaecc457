"""libuhd reports a late capture only when `recv` times out. This compares host times, so it is not
for a busy host."""

from itertools import pairwise
from statistics import median

import simulated

LATE_EVERY = 40  # bursts: more than the link needs to start
MOST_EXTRA = 0.2  # s


def test_late_capture_is_repeated_and_costs_little():
    run = simulated.run(frames=24, lead=0.04, late_every=LATE_EVERY)
    assert run.status == 0, run.errors
    assert not any("late" in frame["fault_names"] for frame in run.frames), "one was not repeated"

    # A capture costs the time from its command to the next one's.
    costs = {"rx ok": [], "rx late": []}
    for (start, kind), (end, _) in pairwise(event for event in run.events if event[1] in costs):
        costs[kind].append(end - start)
    assert costs["rx late"], "no capture was late"
    good, late = median(costs["rx ok"]), costs["rx late"]
    print(
        f"\n{len(costs['rx ok'])} good captures: median {good:.3f} s; "
        f"{len(late)} late ones: median {median(late):.3f} s, longest {max(late):.3f} s",
        end=" ",
    )
    extra = max(late) - good
    assert extra < MOST_EXTRA, f"a late capture cost {extra:.3f} s more than a good one"
