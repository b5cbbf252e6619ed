"""A simulated site: users who differ, come back for days, click, and now and then spend a lot."""

import numpy as np

from experiments.observations import Events

DAY = 86_400_000
START = 1_770_000_000_000


def event(user, kind, time, name=None, **more):
    return {"id": name or f"{kind} {time}", "user": user, "type": kind, "time": time.isoformat(), **more}


def simulated_events(seed, users, days, shares=(0.5, 0.5), lift=0.0):
    """After a week of earlier data. `lift` raises the last arm's chance of a click, and so of a purchase."""
    rng = np.random.default_rng(seed)
    arms, entered = rng.choice(len(shares), users, p=shares), rng.integers(days * DAY, size=users)
    keenness, appetite = rng.gamma(1.0, 0.5, users), rng.beta(1, 7, users)
    visitors = np.arange(users).repeat(rng.poisson(keenness * (days + 7)))
    times = rng.integers(-7 * DAY, days * DAY, len(visitors))
    visitors, times = np.concatenate([np.arange(users), visitors]), np.concatenate([entered, times])
    is_in = times >= entered[visitors]
    clicks = rng.random(len(times)) < appetite[visitors] * (
        1 + lift * (is_in & (arms[visitors] == len(shares) - 1))
    )
    buys = clicks & (rng.random(len(times)) < 0.15)
    rows = [np.ones(len(times), bool), clicks, buys, buys]
    kinds = np.arange(4, dtype=np.int8).repeat([chosen.sum() for chosen in rows])
    places = np.concatenate([np.flatnonzero(chosen) for chosen in rows])
    shown = np.where((kinds == 0) & is_in[places], arms[visitors[places]], -1).astype(np.int8)
    return Events(
        visitors[places],
        kinds,
        shown,
        START + times[places],
        (kinds == 3) * rng.lognormal(2, 1.2, len(kinds)),
    )


def daily_signals(events, design, days, metrics):
    """By metric: whether a sequential interval ever left zero out, and whether a p was ever below .05."""
    from analysis.inversion.limits import critical_z
    from analysis.online import results
    from analysis.online.columns import FromEvents

    users, signals = FromEvents(events, design, START + days * DAY), {}
    for metric in metrics:
        looks = (results.compare(users, design, metric, START + day * DAY) for day in range(1, days + 1))
        sequential = naive = False
        for look in filter(None, looks):
            for key in (arm.key for arm in design.arms[1:] if look.pair(arm.key)):
                limit = look.sequential_limit(key, 0.05 / (len(design.arms) - 1)) or np.inf
                sequential |= abs(look.pair(key, is_sequential=True).z or 0) > limit
                naive |= abs(look.pair(key).z or 0) > critical_z()
        signals[metric] = sequential, naive
    return signals
